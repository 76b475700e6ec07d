import { z } from "zod";
import { defineOperation } from "../define.ts";
import { checkSchema } from "./check-schema.ts";

export const doctorOperations = {
  doctor: defineOperation({
    description:
      "USE WHEN a build cannot start, or before the first one: it checks Node, git, workerd, the browser, the model " +
      "settings, the Cloudflare login and the folders. DO NOT USE WHEN a run has stopped: run_status gives its cause.",
    input: z.object({}),
    output: z.object({ ok: z.boolean(), checks: z.array(checkSchema) }),
    caller: "anyone",
    readOnly: true,
    destructive: false,
    async run(_input, { settings }) {
      const { runChecks } = await import("./checks.ts");
      const checks = await runChecks(settings);
      return { ok: checks.every(({ status }) => status !== "fail"), checks };
    },
  }),
};
