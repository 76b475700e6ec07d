import { FactoryError, type Fault } from "../../domain/errors.ts";
import { endedAttempts, timeSpent } from "../../rules/work/budgets.ts";
import { type Session, stop } from "./session.ts";

export function checkTime({ journal, signal }: Session): void {
  signal.throwIfAborted();
  const spent = timeSpent(journal.run);
  if (spent) throw new FactoryError("failed", spent);
}

export function park({ journal }: Session, task: string, cause: Fault): void {
  const work = journal.run.work.get(task);
  if (work?.parked) return;
  const last = endedAttempts(work).at(-1)?.ended;
  const blocker = last?.blocker && {
    code: last.blocker.kind,
    message: last.blocker.reason,
    hint: "This is the builder's own account.",
  };
  const findings = last?.findings.length ? last.findings : blocker ? [blocker] : [];
  journal.append({ type: "task.parked", task, cause, findings });
}

/** Ends the run as stuck, with the cause of the first of these jobs that is parked. */
export function stopForParked(session: Session, jobs: readonly string[]): void {
  const parked = jobs.flatMap((id) => session.journal.run.work.get(id)?.parked ?? []);
  stop(
    session,
    "stuck",
    parked[0]?.cause,
    parked.flatMap(({ findings }) => findings),
  );
}
