import { noopLogger } from "@mastra/core/logger";
import { getCurrentSpan } from "@mastra/core/observability/context-storage";
import { createStep, createWorkflow } from "@mastra/core/workflows";
import { z } from "zod";
import { mendGoal } from "../../agents/prompts/mend.ts";
import { endedAttempts, isDispute } from "../../rules/work/budgets.ts";
import { mendOf } from "../../rules/work/defects.ts";
import { nextBuilderMove, nextMendMove } from "../../rules/work/diagnosis.ts";
import { taskNote } from "../../rules/work/task-note.ts";
import { commitCode, currentApp } from "../app-state/branch.ts";
import { required } from "../app-state/spec-of.ts";
import { withChanges } from "../app-state/trees.ts";
import { checkTime, park } from "../engine/attempts.ts";
import type { Session } from "../engine/session.ts";
import { contextFor, sessionIn } from "../engine/steps.ts";
import { attemptJob } from "./attempt.ts";
import { settleBlocker } from "./exits.ts";
import type { Job } from "./job.ts";

function accept(session: Session, job: Job): Promise<void> {
  const { journal, repo } = session;
  const work = required(journal.run.work.get(job.id), "attempt");
  return session.exclusively(async () => {
    const note = taskNote(work);
    const parent = journal.run.tip;
    const commit = await commitCode(
      session,
      withChanges(currentApp(session).tree, work.files),
      `Build ${job.id}\n\n${note}`,
    );
    const diff = journal.put(await repo.diff(parent, commit));
    journal.append({
      type: "task.accepted",
      task: job.id,
      owner: job.owner,
      changes: { ...work.files },
      commit,
      diff,
      note,
    });
  });
}

/** A job of its own, so that a mend that goes wrong leaves the accepted files as they are. */
async function mendDefects(session: Session, job: Job): Promise<void> {
  const mend = mendOf(session.journal, job.id);
  if (!mend) return;
  const goal = `${job.goal}\n${mendGoal(mend.defects)} If none is real, call check and finish with no change.`;
  await runJob(session, { ...job, ...mend.job, goal, focus: () => [], mayWriteNothing: true });
}

const lastAttempt = ({ journal }: Session, job: Job) => endedAttempts(journal.run.work.get(job.id)).at(-1);
const hasPassed = (session: Session, job: Job): boolean => lastAttempt(session, job)?.ended?.outcome === "accepted";

/** Has the last attempt's blocker ruled on, makes the next attempt, or parks the job. */
async function advance(session: Session, job: Job): Promise<void> {
  if (hasPassed(session, job)) return;
  const work = session.journal.run.work.get(job.id);
  const last = lastAttempt(session, job);
  const move = job.kind === "mend" ? nextMendMove(job.id, work) : nextBuilderMove(job.id, work);
  if (move.kind === "park") return park(session, job.id, move.cause);
  if (last && isDispute(last) && !last.ruling) return settleBlocker(session, job, last, runJob);
  checkTime(session);
  await attemptJob(session, job, move);
}

const io = { inputSchema: z.unknown(), outputSchema: z.unknown() };

/** Takes a job from wherever the log says it stands to accepted (true) or parked (false). */
export async function runJob(session: Session, job: Job): Promise<boolean> {
  const work = () => session.journal.run.work.get(job.id);
  if (!work()?.accepted && !work()?.parked) await runJobWorkflow(session, job);
  if (!work()?.accepted) return false;
  await mendDefects(session, job);
  return true;
}

/** A workflow nested in the step that called for it, made here because jobs are known only once the run is under way. */
async function runJobWorkflow(session: Session, job: Job): Promise<void> {
  const work = () => session.journal.run.work.get(job.id);
  // Mastra hands back only a plain copy of what a step threw.
  let thrown: { error: unknown } | undefined;
  const step = (id: string, body: (session: Session, job: Job) => Promise<void>) =>
    createStep({
      id,
      ...io,
      async execute({ requestContext }) {
        await body(sessionIn(requestContext), job).catch((error: unknown) => {
          thrown = { error };
          throw error;
        });
        const cause = work()?.parked?.cause;
        if (cause) throw new Error(`${cause.code}: ${cause.message}`);
        const { attempt, outcome, findings } = lastAttempt(session, job)?.ended ?? {};
        return { attempt, outcome, findings };
      },
    });
  const workflow = createWorkflow({ id: job.id, ...io })
    .dountil(step("attempt", advance), async () => hasPassed(session, job))
    .then(step("accept", accept))
    .commit();
  workflow.__setLogger(noopLogger);

  const result = await (await workflow.createRun()).start({
    inputData: { kind: job.kind, role: job.role, goal: job.goal },
    requestContext: contextFor(session),
    tracingContext: { currentSpan: getCurrentSpan() },
  });
  if (thrown) throw thrown.error;
  if (result.status === "failed" && !work()?.parked)
    throw new Error(`The workflow of ${job.id} failed: ${result.error.message}`);
}
