import { z } from "zod";
import type { Journal } from "../../domain/journal.ts";
import { evalResultSchema } from "../../evals/result.ts";
import { defineOperation } from "../define.ts";
import { capInputs } from "../schemas.ts";

export const evalOperations = {
  eval_run: defineOperation({
    description:
      "USE WHEN a rubric, prompt or model has changed and you need numbers for what that did to the factory. " +
      "DO NOT USE WHEN you want to prove one app: use app_verify.",
    input: z.object({
      quick: z.boolean().default(false).describe("Leave out the recorded builds"),
      model: z.string().min(1).optional().describe("Measure this model live. Without it, no model is called"),
      resume: z.string().min(1).optional().describe("The run id of a live eval that stopped part way, to go on with"),
      visions: z.array(z.string().min(1)).optional().describe("Visions for that model to build"),
      out: z.string().min(1).optional().describe("The folder for eval.json and junit.xml"),
      updateBaseline: z.boolean().default(false).describe("Keep these results as the baseline"),
      ...capInputs,
    }),
    output: evalResultSchema,
    caller: "anyone",
    readOnly: false,
    destructive: false,
    async run(request, { settings, signal, observer }) {
      const { runEvals } = await import("../../evals/run-evals.ts");
      let stopObserving: (() => void) | undefined;
      const onRun = (journal: Journal): void => {
        stopObserving?.();
        stopObserving = observer.driving?.(journal);
      };
      return runEvals(settings, { ...request, onRun }, signal).finally(() => stopObserving?.());
    },
  }),
};
