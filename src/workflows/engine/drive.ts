import { rmSync } from "node:fs";
import { join } from "node:path";
import type { AnyWorkflow } from "@mastra/core/workflows";
import { createConverse } from "../../agents/converse.ts";
import { createJudge } from "../../agents/judge.ts";
import type { Journal } from "../../domain/journal.ts";
import type { Settings } from "../../domain/settings.ts";
import { openProver } from "../../proof/prover.ts";
import type { CommandListener } from "../../store/processes/commands.ts";
import { diagnostics } from "../../store/processes/diagnostics.ts";
import { openProofMemory } from "../../store/proofs/memory.ts";
import { openRunRepo } from "../app-state/run-repo.ts";
import { scratchDir } from "../app-state/trees.ts";
import { showUnfinished } from "../stages/publish.ts";
import { isBuilt } from "./build.ts";
import { createMastra } from "./mastra.ts";
import { type Outcome, outcomeOf, type Session } from "./session.ts";
import { contextFor } from "./steps.ts";

/** The run stopped over the app's folder, so it must not write there. */
const FOLDER_FAULTS: unknown[] = ["hand_edit_clash", "app_moved_on", "generated_file_edited"];

async function openSession(
  journal: Journal,
  settings: Settings,
  outer: AbortSignal,
): Promise<Session & AsyncDisposable> {
  const ended = new AbortController();
  const signal = AbortSignal.any([outer, ended.signal]);
  const onCommand: CommandListener = (ran) => void journal.append(ran);
  const repo = await openRunRepo(journal, onCommand);
  const converse = createConverse({ journal, settings, signal });
  const { run } = journal;
  const remembering = {
    memory: openProofMemory(settings, run.started.appDir),
    run: journal.id,
    // Only a change takes an earlier run's word. A deploy proves everything anew, even in the run that built the app.
    trusts: (other: string) => !isBuilt(run) && (other === journal.id || run.sorted !== undefined),
    renames: () => run.sorted?.renames ?? [],
  };
  const prover = openProver({
    env: settings.env,
    browser: run.settings.browser,
    onCommand,
    signal,
    remembering: run.started.kind === "build" ? remembering : undefined,
  });
  const background: Promise<unknown>[] = [];
  let queue: Promise<unknown> = Promise.resolve();
  return {
    journal,
    settings,
    signal,
    converse,
    judge: createJudge({ journal, converse, settings }),
    prover,
    repo,
    onCommand,
    diagnose: (error) => diagnostics(settings).error({ err: error, run: journal.id }, "a step threw"),
    // Whoever needs the result asks for it again, and meets the error then.
    inBackground: (work) => void background.push(work.catch(() => {})),
    exclusively(work) {
      const result = queue.then(work);
      queue = result.catch(() => {});
      return result;
    },
    async [Symbol.asyncDispose]() {
      ended.abort();
      await Promise.all([...background, prover.close()]);
    },
  };
}

/** Resumes the workflow where it is suspended. Otherwise starts it over: its steps skip what the log shows done. */
async function runWorkflow(workflow: AnyWorkflow, session: Session): Promise<void> {
  const runId = session.journal.id;
  const suspended = (await workflow.getWorkflowRunById(runId))?.status === "suspended";
  if (!suspended) await workflow.deleteWorkflowRunById(runId);
  const run = await workflow.createRun({ runId });
  const requestContext = contextFor(session);
  const result = await (suspended
    ? run.resume({ resumeData: {}, requestContext })
    : run.start({ inputData: { runId }, requestContext }));
  // A stage that fails says why in the session. Any other failure is the engine's.
  if (result.status === "failed" && !session.outcome)
    throw new Error(`The ${workflow.id} workflow failed: ${result.error.message}`);
}

async function openMastra(journal: Journal, settings: Settings): Promise<ReturnType<typeof createMastra>> {
  const database = join(journal.dir, "workflow.db");
  // Only a pause is worth keeping. After a crash the file may be damaged, or leased to a process that is gone.
  const paused = journal.events.findLast(({ type }) =>
    ["run.stopped", "stage.entered", "deploy.expired"].includes(type),
  );
  if (paused?.type !== "run.stopped" || !paused.status.startsWith("needs_")) {
    for (const suffix of ["", "-wal", "-shm"]) rmSync(database + suffix, { force: true });
  }
  const tracing = settings.env.OTEL_EXPORTER_OTLP_ENDPOINT ? await import("../traces/otlp.ts") : undefined;
  return createMastra(database, tracing?.otlpObservability(settings, journal));
}

async function drive(session: Session & AsyncDisposable): Promise<Outcome> {
  const { journal } = session;
  const { run } = journal;
  let mastra: ReturnType<typeof createMastra> | undefined;
  try {
    mastra = await openMastra(journal, session.settings);
    if (run.started.kind === "build" && !isBuilt(run)) await runWorkflow(mastra.getWorkflow("build"), session);
    if (session.outcome?.status === "stuck" && !FOLDER_FAULTS.includes(session.outcome.cause?.code))
      await showUnfinished(session);
    if (run.settings.deploy && !session.outcome) await runWorkflow(mastra.getWorkflow("deploy"), session);
    return session.outcome ?? { status: "ready" };
  } finally {
    // Mastra goes last, so that the spans of work in the background are sent too.
    await Promise.resolve(session[Symbol.asyncDispose]()).finally(() => mastra?.shutdown());
  }
}

/** Takes a run from wherever its log stands until it stops, and logs why it did. */
export async function driveRun(journal: Journal, settings: Settings, signal: AbortSignal): Promise<void> {
  let outcome: Outcome;
  try {
    outcome = await drive(await openSession(journal, settings, signal));
    rmSync(scratchDir(journal), { recursive: true, force: true });
  } catch (error) {
    diagnostics(settings).error({ err: error, run: journal.id }, "the driver threw");
    outcome = outcomeOf(error, signal);
  }
  journal.append({ type: "run.stopped", ...outcome });
}
