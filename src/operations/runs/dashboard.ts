import { hash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { FactoryError } from "../../domain/errors.ts";
import { APP_NAME } from "../../rules/vision/app-name.ts";
import { writeWhole, writingTo } from "../../store/files/disk.ts";
import { callOperation, defineOperation } from "../define.ts";
import { latestRunInput } from "../schemas.ts";
import { evidenceSchema, scenarioEvidence } from "../views/evidence-view.ts";
import { runViewSchema } from "../views/run-view.ts";
import { recordFor } from "./records.ts";
import { steeringOperations } from "./steering.ts";

const { run_start } = steeringOperations;

export const dashboardOperations = {
  run_evidence: defineOperation({
    description:
      "USE WHEN a person wants to see the requests, responses and screenshots behind requirements. " +
      "DO NOT USE WHEN their states are enough: use run_report.",
    input: z.object({
      runId: latestRunInput,
      requirements: z.array(z.string()).optional().describe("Every scenario when left out"),
    }),
    output: z.object({ scenarios: z.array(evidenceSchema) }),
    caller: "human",
    readOnly: true,
    destructive: false,
    run: ({ runId, requirements }, context) => ({
      scenarios: scenarioEvidence(recordFor(context, runId), requirements),
    }),
  }),

  run_start_pasted: defineOperation({
    description:
      "USE WHEN you have a vision as text and want an app built from it. DO NOT USE WHEN it is in a file: use run_start.",
    input: run_start.input.omit({ vision: true, specs: true, files: true }).extend({
      text: z.string().trim().min(1, "describe the app").describe("What the app should do, in plain sentences"),
      name: z.string().regex(APP_NAME, "use up to 40 lower-case letters, digits and dashes, starting with a letter"),
      change: z.boolean().default(false).describe("Change the app of that name, if there is one"),
    }),
    output: runViewSchema,
    caller: "anyone",
    readOnly: false,
    destructive: false,
    async run({ text, change, ...start }, context) {
      const { home, out } = context.settings;
      const { hasAppSpec } = await import("../../store/app/spec.ts");
      if (!change && hasAppSpec(join(out, start.name))) {
        throw new FactoryError("input", {
          code: "app_exists",
          message: `There is already an app named ${start.name}.`,
          hint: "Choose another name, or say that this vision changes that app.",
        });
      }
      const folder = join(home, "visions");
      const vision = join(folder, `${start.name}-${hash("sha256", text).slice(0, 8)}.md`);
      writingTo(folder, () => mkdirSync(folder, { recursive: true }));
      writeWhole(vision, `${text}\n`);
      return callOperation(run_start, { ...start, vision }, context);
    },
  }),
};
