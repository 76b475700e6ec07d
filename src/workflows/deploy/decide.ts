import type { DeployPlan } from "../../domain/deploy.ts";
import { foldDeploy, type Round } from "../../domain/deploy-state.ts";
import { FactoryError, type Fault } from "../../domain/errors.ts";
import type { Journal, RunRecord } from "../../domain/journal.ts";
import { APPROVAL_MINUTES, type ApprovalState, approvalState } from "../../rules/approval.ts";
import { holdSecrets, type Secrets } from "./held-secrets.ts";

export type Approval = { digest: string; typedName: string; by: string; secrets: Secrets };
export type Rejection = { digest?: string | undefined; by: string; reason?: string | undefined };

const WHY_NOT: Partial<Record<ApprovalState, string>> = {
  approved: "It has been approved already.",
  used: "Its deploy is over, and an approval is used only once.",
  rejected: "It was rejected.",
  expired: "Its request has expired.",
  void: "What it asked about has changed.",
};

export const expiredFault = (runId: string): Fault => ({
  code: "approval_expired",
  message: `The approval timed out: it must be given, and then used, within ${APPROVAL_MINUTES} minutes.`,
  hint: `Ask for it again with \`workerwright resume ${runId}\`.`,
});

/** The request that a person can decide now. Its time may have run out without that being logged yet. */
function openRequest(record: RunRecord): Round {
  const { round } = foldDeploy(record.events);
  if (record.run.status === "needs_approval" && round?.asked && !round.approved && !round.ended) return round;
  const why = round && WHY_NOT[approvalState(round, Date.now())];
  throw new FactoryError("input", {
    code: "not_awaiting_approval",
    message: `Run ${record.id} waits for no approval. ${why ?? ""}`.trim(),
    hint: "To ask for a deploy, run `workerwright deploy APP --env production`.",
  });
}

/** Undefined when the request had expired, which is then what the log says. */
function requestToDecide(journal: Journal, digest: string | undefined): Round | undefined {
  const round = openRequest(journal);
  if (digest !== undefined && digest !== round.planned.digest) {
    throw new FactoryError("input", {
      code: "wrong_digest",
      message: `Run ${journal.id} asks about another release than the one that you were shown.`,
      hint: "Read the request again, then decide.",
    });
  }
  if (approvalState(round, Date.now()) !== "expired") return round;
  journal.append({ type: "deploy.expired", digest: round.planned.digest });
  journal.append({ type: "run.stopped", status: "stuck", cause: expiredFault(journal.id) });
  return undefined;
}

export const secretsLacking = ({ missingSecrets }: DeployPlan, secrets: Secrets): string[] =>
  missingSecrets.filter(({ name, optional }) => !optional && !secrets[name]).map(({ name }) => name);

/** Logs a person's yes and reopens the run. False when it came too late. */
export function approve(journal: Journal, { digest, typedName, by, secrets }: Approval): boolean {
  const round = requestToDecide(journal, digest);
  if (!round) return false;
  const { app } = journal.run.started;
  if (typedName.trim() !== app) {
    throw new FactoryError("input", {
      code: "wrong_name",
      message: "That is not the app's name, so nothing was approved.",
      hint: `To approve, type ${app}.`,
    });
  }
  const lacking = secretsLacking(round.planned.plan, secrets);
  if (lacking.length > 0) {
    throw new FactoryError("input", {
      code: "secrets_missing",
      message: `The app cannot work without ${lacking.join(", ")}, so nothing was approved.`,
      hint: "Approve again, and give a value for each.",
    });
  }
  holdSecrets(journal, secrets);
  journal.append({ type: "deploy.approved", digest, by, secrets: Object.keys(secrets) });
  journal.append({ type: "run.resumed", settings: journal.run.settings, refill: false });
  return true;
}

export function reject(journal: Journal, { digest, by, reason }: Rejection): void {
  const round = requestToDecide(journal, digest);
  if (!round) return;
  journal.append({ type: "deploy.rejected", digest: round.planned.digest, by, ...(reason && { reason }) });
  journal.append({ type: "run.stopped", status: "rejected" });
}
