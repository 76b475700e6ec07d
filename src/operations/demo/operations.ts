import { join } from "node:path";
import { z } from "zod";
import { packagePath } from "../../domain/package-root.ts";
import { withModel } from "../../domain/settings.ts";
import { defineOperation } from "../define.ts";
import { drive } from "../driving/drive.ts";
import { type RunView, runViewSchema } from "../views/run-view.ts";

export const demoOperations = {
  demo_run: defineOperation({
    description:
      "USE WHEN a person wants to see a whole build with no model or key. It replays recorded answers through the " +
      "real gates. DO NOT USE WHEN there is a vision to build: use run_start.",
    input: z.object({
      name: z.string().min(1).default("shortlinks"),
      browser: z.boolean().default(true).describe("False waives the checks that need a browser"),
    }),
    output: runViewSchema,
    caller: "human",
    readOnly: false,
    destructive: false,
    async run({ name, browser }, context) {
      const [{ planDemo }, { startBuild }, { startChange }, { undoChange }] = await Promise.all([
        import("./plan.ts"),
        import("../../workflows/engine/start.ts"),
        import("../../workflows/change/start.ts"),
        import("../../workflows/change/undo.ts"),
      ]);
      const { app, undo, earlier, last, note } = await planDemo(context.settings, name);
      if (note) context.observer.note?.(note);
      if (undo) await undoChange({ ...context.settings, cwd: packagePath() }, join(context.settings.out, app));

      const replay = ({ vision, recording, change }: typeof last): Promise<RunView> => {
        // Started from the package's own folder, so that the user's policy.md and rubrics cannot turn the replay aside.
        const settings = withModel({ ...context.settings, cwd: packagePath() }, `replay:${recording}`);
        const journal = change
          ? startChange(settings, { ...change, app, planOnly: false, browser })
          : startBuild(settings, { vision, specs: [], name: app, planOnly: false, browser });
        return drive(journal, { ...context, settings });
      };
      for (const version of earlier) {
        const run = await replay(version);
        if (run.status !== "ready") return run;
      }
      return replay(last);
    },
  }),
};
