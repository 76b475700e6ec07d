import { z } from "zod";
import { defineOperation } from "../define.ts";

export const cleanOperations = {
  run_clean: defineOperation({
    description:
      "USE WHEN old runs hold too much disk. It deletes finished runs with their logs and branches, but never an " +
      "app's latest build, a run that is going or waiting, or one behind a deploy. DO NOT USE WHEN a run should stop: use run_cancel.",
    input: z.object({
      olderThanDays: z.number().min(0).default(0).describe("Keep runs that ended more recently than this"),
      stopped: z.boolean().default(false).describe("Also delete builds that stopped part way and could be resumed"),
      dryRun: z.boolean().default(false).describe("Only show what would be deleted"),
    }),
    output: z.object({
      dryRun: z.boolean(),
      removed: z.array(z.object({ id: z.string(), app: z.string(), bytes: z.number() })),
      freedBytes: z.number(),
      kept: z.array(z.object({ id: z.string(), why: z.string() })),
    }),
    caller: "anyone",
    readOnly: false,
    destructive: true,
    async run(request, { settings, signal }) {
      const { cleanRuns } = await import("../../workflows/app-state/clean.ts");
      return cleanRuns(settings, request, signal);
    },
  }),
};
