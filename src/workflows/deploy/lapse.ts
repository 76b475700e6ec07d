import { foldDeploy } from "../../domain/deploy-state.ts";
import type { Journal, RunRecord } from "../../domain/journal.ts";
import { approvalState } from "../../rules/approval.ts";

/** Nobody decided in time, and nothing has logged that yet. */
export function requestHasLapsed({ run, events }: RunRecord): boolean {
  const round = run.status === "needs_approval" ? foldDeploy(events).round : undefined;
  return round !== undefined && approvalState(round, Date.now()) === "expired";
}

/** Before a run goes on: ends a request that has lapsed, and an approval that the person took back by cancelling. */
export function endLapsedRound(journal: Journal): void {
  const { round } = foldDeploy(journal.events);
  if (!round || round.ended) return;
  const { digest } = round.planned;
  // Once code may be live, it must still be checked, or taken back.
  const shipped = round.steps.has("upload") || round.steps.has("rollback");
  if (requestHasLapsed(journal)) journal.append({ type: "deploy.expired", digest });
  else if (journal.run.status === "cancelled" && round.approved && !shipped) {
    journal.append({ type: "deploy.voided", digest, reason: "the run was cancelled" });
  }
}
