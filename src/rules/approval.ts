import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type DeployPlan, isIrreversible } from "../domain/deploy.ts";
import type { Round } from "../domain/deploy-state.ts";

/** How long a request waits for a person, and then how long their approval lasts. */
export const APPROVAL_MINUTES = 60;

export const APPROVAL_STATES = [
  "not_needed",
  "not_asked",
  "waiting",
  "approved",
  "used",
  "rejected",
  "expired",
  "void",
] as const;
export type ApprovalState = (typeof APPROVAL_STATES)[number];

const ENDINGS = {
  "deploy.finished": "used",
  "deploy.rejected": "rejected",
  "deploy.expired": "expired",
  "deploy.voided": "void",
} as const;

export const deadlineAfter = (time: number): string => new Date(time + APPROVAL_MINUTES * 60_000).toISOString();

/** Staging needs none, unless it would lose data, or take over a domain or something else that is not ours. */
export const needsApproval = ({ action, env, resources, routes }: DeployPlan): boolean =>
  env === "production" ||
  isIrreversible(action) ||
  routes.length > 0 ||
  resources.some(({ action }) => action === "adopt");

/** With the run and the place in its log, so that no other request, here or in another run, has the same digest. */
export const planDigest = (plan: DeployPlan, runId: string, seq: number): string =>
  hash("sha256", JSON.stringify([runId, seq, plan]));

export const expiryOf = ({ asked, approved }: Round): string | undefined =>
  approved ? deadlineAfter(Date.parse(approved.at)) : asked?.expiresAt;

/** `codeIsLive`: an approval outlasts its time for code that it has put live, which must be checked or taken back. */
export function approvalState(round: Round, now: number, codeIsLive = false): ApprovalState {
  if (round.ended) return ENDINGS[round.ended.type];
  if (!needsApproval(round.planned.plan)) return "not_needed";
  const expiry = expiryOf(round);
  if (!expiry) return "not_asked";
  if (now >= Date.parse(expiry) && !(round.approved && codeIsLive)) return "expired";
  return round.approved ? "approved" : "waiting";
}

export const mayWrite = (state: ApprovalState): boolean => state === "approved" || state === "not_needed";

type Aspect = [name: string, of: (plan: DeployPlan) => unknown];

const RELEASE: Aspect[] = [
  ["the app's code, config, migrations or spec", ({ files }) => files],
  ["the Cloudflare account", ({ account }) => account.id],
  ["the Worker", ({ env, worker }) => [env, worker]],
  ["what is live", ({ live, returnTo }) => [live?.deployment, returnTo]],
  ["the Worker's routes", ({ routes, workersDev }) => [routes, workersDev]],
  ["the backup", ({ backup }) => backup?.digest],
];

const WORK: Aspect[] = [
  // Without their actions: what was adopted is ours from the first step on.
  ["the resources on the account", ({ resources }) => resources.map(({ kind, name, id }) => [kind, name, id])],
  ["the pending migrations", ({ migrations, classMigrations }) => [migrations, classMigrations]],
  ["the missing secrets", ({ missingSecrets }) => missingSecrets],
];

/** A deploy that has begun has less left to do than its plan says. It may not have more. */
function grewSince(planned: DeployPlan, now: DeployPlan): boolean {
  const foreseen = (resource: DeployPlan["resources"][number]): boolean =>
    planned.resources.some(
      ({ kind, name, id, action }) =>
        kind === resource.kind &&
        name === resource.name &&
        (action === "create" ? resource.action !== "adopt" : id === resource.id),
    );
  return !now.resources.every(foreseen) || now.migrations.some((name) => !planned.migrations.includes(name));
}

/** What differs between the plan that was shown and one made now. Any difference voids an approval. */
export function planChange(planned: DeployPlan, now: DeployPlan, begun: boolean): string | undefined {
  const aspects = begun ? RELEASE : [...RELEASE, ...WORK];
  // Through JSON, as the logged plan has been, so that a key set to undefined is no difference.
  const logged = JSON.parse(JSON.stringify(now)) as DeployPlan;
  const changed = aspects.find(([, of]) => !isDeepStrictEqual(of(planned), of(logged)))?.[0];
  return changed ?? (grewSince(planned, now) ? "the resources or migrations on the account" : undefined);
}
