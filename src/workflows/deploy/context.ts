import { type Account, findLive, versionTag } from "../../cloudflare/deploy/account.ts";
import { accountFor, type DeployRequest } from "../../cloudflare/deploy/plan.ts";
import { readShipment, type Shipment } from "../../cloudflare/deploy/shipment.ts";
import type { Place } from "../../cloudflare/deploy/state.ts";
import type { DeployPlan } from "../../domain/deploy.ts";
import { foldDeploy, type Round } from "../../domain/deploy-state.ts";
import { required } from "../app-state/spec-of.ts";
import type { Session } from "../engine/session.ts";

/** A round of the log with what it takes to act on it. */
export type ActiveRound = {
  session: Session;
  round: Round;
  plan: DeployPlan;
  digest: string;
  account: Account;
  place: Place;
  shipment: Shipment;
};

export function requestOf({ journal }: Session): DeployRequest {
  const { env, action = "deploy", domain, backup } = required(foldDeploy(journal.events).requested, "deploy request");
  return { appDir: journal.run.started.appDir, env, action, domain, backup };
}

export const roundOf = ({ journal }: Session): Round => required(foldDeploy(journal.events).round, "deploy plan");

// Logging in may cost a call to Wrangler, so it is done once for each time that a run is driven.
const accounts = new WeakMap<Session, Account>();

export async function accountOf(session: Session): Promise<Account> {
  const account = accounts.get(session) ?? (await accountFor(requestOf(session), session));
  accounts.set(session, account);
  return account;
}

export async function activeRoundOf(session: Session): Promise<ActiveRound> {
  const round = roundOf(session);
  const { plan, digest } = round.planned;
  const { appDir } = session.journal.run.started;
  return {
    session,
    round,
    plan,
    digest,
    account: await accountOf(session),
    place: { appDir, env: plan.env, account: plan.account.id },
    shipment: required(await readShipment(appDir, plan.commit, session.onCommand), "planned commit"),
  };
}

/** The label on the version that a round uploads, by which Cloudflare can tell us whether it went live. */
export const tagOf = (digest: string): string => `ww-${digest.slice(0, 16)}`;

/** Asks Cloudflare. The live version if this round put it there, by an upload or by a rollback. */
export async function ourLiveVersion({ account, plan, digest, session }: ActiveRound): Promise<string | undefined> {
  const { steps } = roundOf(session);
  if (account.id !== plan.account.id || !(steps.has("upload") || steps.has("rollback"))) return undefined;
  const live = await findLive(account, plan.worker);
  if (!live || live.deployment === plan.live?.deployment) return undefined;
  if (steps.has("rollback") && live.version === (plan.returnTo ?? plan.live?.version)) return live.version;
  return (await versionTag(account, plan.worker, live.version)) === tagOf(digest) ? live.version : undefined;
}
