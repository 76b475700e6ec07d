import { mendGoal } from "../../agents/prompts/mend.ts";
import type { Work } from "../../domain/run.ts";
import { endedAttempts, isDispute } from "../../rules/work/budgets.ts";
import { mendOf } from "../../rules/work/defects.ts";
import { nextBuilderMove, nextMendMove } from "../../rules/work/diagnosis.ts";
import { taskNote } from "../../rules/work/task-note.ts";
import { commitCode, currentApp } from "../app-state/branch.ts";
import { withChanges } from "../app-state/trees.ts";
import { checkTime, park } from "../engine/attempts.ts";
import type { Session } from "../engine/session.ts";
import { attemptJob } from "./attempt.ts";
import { settleBlocker } from "./exits.ts";
import type { Job } from "./job.ts";

function accept(session: Session, job: Job, work: Work): Promise<void> {
  const { journal, repo } = session;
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

/** Takes a job from wherever the log says it stands to accepted (true) or parked (false). */
export async function runJob(session: Session, job: Job): Promise<boolean> {
  for (;;) {
    const work = session.journal.run.work.get(job.id);
    if (work?.accepted) {
      await mendDefects(session, job);
      return true;
    }
    if (work?.parked) return false;
    const last = endedAttempts(work).at(-1);
    const move = job.kind === "mend" ? nextMendMove(job.id, work) : nextBuilderMove(job.id, work);
    if (work && last?.ended?.outcome === "accepted") await accept(session, job, work);
    else if (move.kind === "park") park(session, job.id, move.cause);
    else if (last && isDispute(last) && !last.ruling) await settleBlocker(session, job, last, runJob);
    else {
      checkTime(session);
      await attemptJob(session, job, move);
    }
  }
}
