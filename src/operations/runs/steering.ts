import { z } from "zod";
import { FactoryError } from "../../domain/errors.ts";
import type { RunStatus } from "../../domain/events.ts";
import { closingOnError, type RunRecord, resumeWords } from "../../domain/journal.ts";
import { openQuestions } from "../../domain/questions.ts";
import { withModel } from "../../domain/settings.ts";
import { requestCancel } from "../../store/runs/cancel.ts";
import { followRun, liveStatus, readRun } from "../../store/runs/runs.ts";
import { lostApp, restoreApp } from "../../workflows/app-state/lost-app.ts";
import { requestHasLapsed } from "../../workflows/deploy/lapse.ts";
import { defineOperation } from "../define.ts";
import { detach } from "../driving/detach.ts";
import { drive } from "../driving/drive.ts";
import { capInputs, detachInput, dryRunInput, latestRunInput, MAX_WAIT_SECONDS, runIdInput } from "../schemas.ts";
import { runView, runViewSchema } from "../views/run-view.ts";
import { poll } from "./polling.ts";
import { takeJournal } from "./take-journal.ts";

const FINISHED: readonly RunStatus[] = ["ready", "deployed", "done", "rejected"];

const modelInput = z
  .string()
  .min(1)
  .optional()
  .describe("For every role: relay (you answer its turns, with no key), PROVIDER/MODEL or replay:FILE");
const keptBrowserInput = z.boolean().optional().describe("False waives the checks that need a browser");

function canResume(record: RunRecord): boolean {
  const { run } = record;
  if (run.status === "needs_approval") return requestHasLapsed(record);
  return run.status === "needs_answer" ? openQuestions(run).length === 0 : !FINISHED.includes(run.status);
}

const resumedElsewhere = (record: RunRecord): FactoryError =>
  new FactoryError("input", {
    code: "run_is_an_eval",
    message: `Run ${record.id} is an eval, which ends in a table of results and not in an app.`,
    hint: `Go on with it by \`workerwright ${resumeWords(record).join(" ")}\`.`,
  });

const canCancel = ({ run }: RunRecord): boolean => !FINISHED.includes(run.status) && run.status !== "cancelled";

export const steeringOperations = {
  run_start: defineOperation({
    description:
      "USE WHEN you have a vision file and want an app built from it, or an existing app changed to match it. " +
      "DO NOT USE WHEN a run has only stopped part way: use run_resume.",
    input: z.object({
      vision: z.string().min(1).describe("The path of the vision file"),
      specs: z.array(z.string().min(1)).default([]).describe("Paths of further files that the app must follow"),
      files: z.array(z.string().min(1)).default([]).describe("Paths of a logo, font or picture for the app to serve"),
      name: z.string().min(1).optional().describe("The app's name. Taken from the vision's file name when left out"),
      model: modelInput,
      ...capInputs,
      seed: z.string().min(1).max(64).optional().describe("Only to repeat an earlier run's test values"),
      planOnly: z.boolean().default(false).describe("Stop once there is a plan"),
      browser: z.boolean().default(true).describe("False waives the checks that need a browser"),
      deploy: z.enum(["staging", "production"]).optional(),
      detach: detachInput,
    }),
    output: runViewSchema,
    caller: "anyone",
    readOnly: false,
    destructive: false,
    async run(input, context) {
      if (input.detach) return detach("run_start", input, context);
      const { startBuild } = await import("../../workflows/engine/start.ts");
      const { model, detach: _, ...options } = input;
      return drive(startBuild(withModel(context.settings, model), options), context);
    },
  }),

  run_resume: defineOperation({
    description:
      "USE WHEN a run is planned, stuck, unavailable, interrupted or cancelled and should go on. A finished run is " +
      "only reported, and its app restored if the folder is gone. DO NOT USE WHEN an accepted task must be done again: use run_rewind.",
    input: z.object({
      runId: latestRunInput,
      hint: z.string().trim().min(1).optional().describe("Advice for the stuck tasks"),
      model: modelInput,
      ...capInputs,
      browser: keptBrowserInput,
      dryRun: dryRunInput("Only show the run that would go on. A deploy run goes on deploying"),
      detach: detachInput,
    }),
    output: runViewSchema,
    caller: "anyone",
    readOnly: false,
    destructive: true,
    async run(input, context) {
      const { runId, detach: detached, dryRun, ...changes } = input;
      const record = readRun(context.settings, runId);
      if (!dryRun && lostApp(record)) {
        const finished = await takeJournal(record.id, context);
        await restoreApp(finished).finally(finished.close);
      }
      if (dryRun || !canResume(record)) return runView(record, context.settings);
      if (record.run.started.kind === "eval") throw resumedElsewhere(record);
      if (detached) return detach("run_resume", { ...input, runId: record.id }, context);

      const { reopenRun } = await import("../../workflows/engine/steer.ts");
      const journal = await takeJournal(record.id, context);
      if (!canResume(journal)) {
        // Its driver finished between the read and the lock.
        journal.close();
        return runView(journal, context.settings);
      }
      closingOnError(journal, () => reopenRun(journal, context.settings, changes));
      return drive(journal, context);
    },
  }),

  run_answer: defineOperation({
    description:
      "USE WHEN a run needs an answer to one of its questions. The run goes on once none is open. " +
      "DO NOT USE WHEN a model's turn is waiting: use turn_answer.",
    input: z.object({
      runId: runIdInput,
      question: z.string().min(1).describe("The question's id, like Q1"),
      text: z.string().describe("An option's number, counted from 1, or the answer in words"),
      browser: keptBrowserInput,
      detach: detachInput,
    }),
    output: runViewSchema,
    caller: "human",
    readOnly: false,
    destructive: false,
    async run(input, context) {
      if (input.detach) return detach("run_answer", input, context);
      const { answerQuestion, reopenRun } = await import("../../workflows/engine/steer.ts");
      const journal = await takeJournal(input.runId, context);
      closingOnError(journal, () => answerQuestion(journal, input.question, input.text));
      if (openQuestions(journal.run).length > 0) {
        journal.close();
        return runView(journal, context.settings);
      }
      closingOnError(journal, () => reopenRun(journal, context.settings, { browser: input.browser }));
      return drive(journal, context);
    },
  }),

  run_rewind: defineOperation({
    description:
      "USE WHEN a task should be built again: it branches a new run from just before that task and leaves the " +
      "first run whole. DO NOT USE WHEN a run only needs to go on: use run_resume.",
    input: z.object({ runId: runIdInput, task: z.string().min(1), browser: keptBrowserInput, detach: detachInput }),
    output: runViewSchema,
    caller: "anyone",
    readOnly: false,
    destructive: false,
    async run(input, context) {
      if (input.detach) return detach("run_rewind", input, context);
      const { startRewind } = await import("../../workflows/engine/start.ts");
      const { reopenRun } = await import("../../workflows/engine/steer.ts");
      const { runId, task, browser } = input;
      const journal = startRewind(context.settings, runId, task);
      if (browser !== undefined) closingOnError(journal, () => reopenRun(journal, context.settings, { browser }));
      return drive(journal, context);
    },
  }),

  run_cancel: defineOperation({
    description:
      "USE WHEN a run should stop and spend no more, whichever process drives it. " +
      "DO NOT USE WHEN you only want to know where it stands: use run_status.",
    input: z.object({ runId: latestRunInput, dryRun: dryRunInput("Only show the run that would be stopped") }),
    output: runViewSchema,
    caller: "anyone",
    readOnly: false,
    destructive: true,
    async run({ runId, dryRun }, context) {
      const { settings, signal } = context;
      const { record, refresh } = followRun(settings, runId);
      if (dryRun) return runView(record, settings);
      if (liveStatus(record) === "running") {
        requestCancel(record);
        const stopped = (): true | undefined => {
          const driven = liveStatus(record) === "running";
          refresh();
          return driven ? undefined : true;
        };
        if (!(await poll(stopped, MAX_WAIT_SECONDS * 1000, signal))) {
          throw new FactoryError("unavailable", {
            code: "cancel_pending",
            message: `Run ${record.id} has been asked to stop, and has not stopped yet.`,
            hint: `It stops as soon as it can. See whether it has with: workerwright status ${record.id}`,
          });
        }
      }
      if (!canCancel(record)) return runView(record, settings);

      const journal = await takeJournal(record.id, context);
      try {
        if (canCancel(journal)) journal.append({ type: "run.stopped", status: "cancelled" });
      } finally {
        journal.close();
      }
      return runView(journal, settings);
    },
  }),
};
