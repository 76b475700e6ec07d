import { findLive } from "../../cloudflare/deploy/account.ts";
import { planFacts } from "../../cloudflare/live/planning.ts";
import { isIrreversible } from "../../domain/deploy.ts";
import { FactoryError } from "../../domain/errors.ts";
import { approvalState, mayWrite, needsApproval, planChange } from "../../rules/approval.ts";
import type { Session } from "../engine/session.ts";
import { type ActiveRound, activeRoundOf, ourLiveVersion, requestOf, roundOf } from "./context.ts";
import { expiredFault } from "./decide.ts";
import { heldSecrets } from "./held-secrets.ts";

/** What it has done so far changes the plan. It touches only the ids that were approved, so only a new release matters. */
async function changeSinceBegun({ account, plan }: ActiveRound): Promise<string | undefined> {
  const live = await findLive(account, plan.worker);
  const asExpected = live?.deployment === plan.live?.deployment || (!live && plan.action === "destroy");
  return asExpected ? undefined : "there has been a change to what is live";
}

async function changeSincePlan(active: ActiveRound): Promise<string | undefined> {
  const { session, account, plan, round } = active;
  if (account.id !== plan.account.id) return "there has been a change to the Cloudflare account";
  if (isIrreversible(plan.action) && round.steps.size > 0) return changeSinceBegun(active);
  const held = heldSecrets(session.journal);
  const lost = plan.missingSecrets.some(
    ({ name, optional }) => !(name in held) && (!optional || round.approved?.secrets?.includes(name)),
  );
  if (round.approved && lost) {
    return "the secrets given with it are gone, as they were kept in memory only";
  }
  try {
    const now = await planFacts(requestOf(session), account, session);
    const changed = planChange(plan, now.plan, round.steps.size > 0);
    return changed && `there has been a change to ${changed}`;
  } catch (error) {
    if (!(error instanceof FactoryError) || error.kind === "unavailable") throw error;
    return error.code === "uncommitted_changes" ? "the app's files have been edited" : error.message.replace(/\.$/, "");
  }
}

/** Ends the round if it has expired or the facts behind it have changed. True when its code is live already. */
export async function reviewRound(active: ActiveRound): Promise<boolean> {
  const { session, round, digest } = active;
  const codeIsLive = (await ourLiveVersion(active)) !== undefined;
  if (codeIsLive) return true;
  if (approvalState(round, Date.now()) === "expired") session.journal.append({ type: "deploy.expired", digest });
  else {
    const reason = await changeSincePlan(active);
    if (reason) session.journal.append({ type: "deploy.voided", digest, reason });
  }
  return false;
}

function refusal(session: Session): FactoryError {
  const { ended, planned } = roundOf(session);
  const { id } = session.journal;
  if (ended?.type === "deploy.expired") return new FactoryError("failed", expiredFault(id));
  if (ended?.type === "deploy.voided") {
    return new FactoryError("failed", {
      code: "approval_void",
      message: `The ${needsApproval(planned.plan) ? "approval" : "plan"} is void: ${ended.reason}.`,
      hint: `Start again from how things stand now with \`workerwright resume ${id}\`.`,
    });
  }
  return new FactoryError("failed", {
    code: "not_approved",
    message: "The log holds no unused approval of this release, so nothing was sent to Cloudflare.",
    hint: `Ask for one with \`workerwright resume ${id}\`.`,
  });
}

/**
 * Every step that writes to Cloudflare starts here. It goes by the log and by the facts as they are now, never by
 * where the workflow stands, so resuming the workflow or jumping past the approval step opens no door.
 */
export async function permittedWork(session: Session): Promise<ActiveRound> {
  if (roundOf(session).ended) throw refusal(session);
  const active = await activeRoundOf(session);
  const codeIsLive = await reviewRound(active);
  if (mayWrite(approvalState(roundOf(session), Date.now(), codeIsLive))) return active;
  throw refusal(session);
}
