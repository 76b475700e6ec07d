import { type DeployEvent, isIrreversible } from "../../domain/deploy.ts";
import type { EventOf } from "../../domain/events.ts";

const STEP_WORDS = { intent: "starting", done: "done", failed: "failed" };
const OUTCOME_WORDS = {
  live: "it is live",
  rolled_back: "the code was rolled back",
  failing: "the failing code is still live",
  restored: "the backup is restored",
  destroyed: "it is destroyed",
};

export const DEPLOY_SUMMARIES: { [Type in DeployEvent["type"]]: (event: EventOf<Type>) => string } = {
  "deploy.requested": ({ env, action = "deploy" }) => `a ${action} of ${env} was requested`,
  "deploy.planned": ({ plan: { action, commit, worker, account } }) =>
    `planned: ${isIrreversible(action) ? action : `commit ${commit.slice(0, 7)} as`} ${worker} on ${account.name}`,
  "deploy.proven": ({ passed }) => `the commit ${passed ? "passed" : "failed"} the release gate`,
  "deploy.asked": ({ expiresAt }) => `waiting for a person's approval until ${expiresAt}`,
  "deploy.approved": ({ by }) => `approved by ${by}`,
  "deploy.rejected": ({ by, reason }) => `rejected by ${by}${reason ? `: ${reason}` : ""}`,
  "deploy.expired": () => "the approval timed out",
  "deploy.voided": ({ reason }) => `the plan is void: ${reason}`,
  "deploy.saved": ({ restorePoint }) => `the database's restore point is ${restorePoint}`,
  "deploy.backed_up": ({ dir }) => `backed up to ${dir}`,
  "deploy.step": ({ step, state }) => `${step}: ${STEP_WORDS[state]}`,
  "deploy.checked": ({ url, passed, failure }) =>
    `the live check at ${url} ${passed ? "passed" : `failed: ${failure}`}`,
  "deploy.finished": ({ outcome }) => OUTCOME_WORDS[outcome],
};
