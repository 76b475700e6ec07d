import { setTimeout as sleep } from "node:timers/promises";
import { findLive, secretNames, workersDev } from "../../cloudflare/deploy/account.ts";
import { dataAdvice } from "../../cloudflare/deploy/rollback-target.ts";
import { readEnvironment, updateEnvironment } from "../../cloudflare/deploy/state.ts";
import type { DeployPlan } from "../../domain/deploy.ts";
import { FactoryError, type Fault } from "../../domain/errors.ts";
import type { EventOf } from "../../domain/events.ts";
import { runSmoke } from "../../proof/scenario/live.ts";
import { required } from "../app-state/spec-of.ts";
import { stop } from "../engine/session.ts";
import { type ActiveRound, roundOf } from "./context.ts";
import { secretsLacking } from "./decide.ts";
import { finishTriggers, oldCodeBreaks, rollBack } from "./ship.ts";
import { commitRecord } from "./write.ts";

const PATIENCE_SECONDS = 90;
const TRIES = 20;
/** The first pass may have been the old version's, in a place that the new one had not reached. */
const PASSES_IN_A_ROW = 3;

function patienceMs({ session }: ActiveRound): number {
  const seconds = Number(session.settings.env.WORKERWRIGHT_LIVE_CHECK_SECONDS);
  return (seconds > 0 ? seconds : PATIENCE_SECONDS) * 1000;
}

/** Why the smoke scenario still fails once a new version has had time to spread. Undefined when it passes. */
async function smokeFailure(active: ActiveRound, url: string): Promise<string | undefined> {
  const { scenarios, blueprint } = active.shipment.spec;
  const smoke = required(
    scenarios.find(({ kind }) => kind === "smoke"),
    "smoke scenario",
  );
  const patience = patienceMs(active);
  const deadline = performance.now() + patience;
  for (let passes = 0; passes < PASSES_IN_A_ROW; ) {
    await sleep(patience / TRIES, undefined, { signal: active.session.signal });
    const { status, failure } = await runSmoke(smoke, blueprint, url);
    passes = status === "passed" ? passes + 1 : 0;
    if (passes > 0 || performance.now() < deadline) continue;
    return [failure?.request, failure?.summary].filter(Boolean).join(": ").slice(0, 600) || "it did not run";
  }
  return undefined;
}

async function check(active: ActiveRound): Promise<EventOf<"deploy.checked">> {
  const { session, plan, account, digest } = active;
  const url = (plan.workersDev && (await workersDev(account, plan.worker)).url) || plan.url;
  updateEnvironment(active.place, () => ({ url }));
  const failure = await smokeFailure(active, url);
  session.journal.append({ type: "deploy.checked", digest, url, passed: !failure, ...(failure && { failure }) });
  return required(roundOf(session).checked, "live check");
}

function whyNoWayBack({ action, live, classMigrations }: DeployPlan): string | undefined {
  if (action === "rollback") return "The earlier code is live again, and it fails too.";
  if (!live) return "This was the first deploy, so there is nothing to roll back to, and the failing code is live.";
  if (classMigrations.length === 0) return undefined;
  return "Cloudflare does not roll back across a Durable Object migration, so the failing code is live.";
}

function failedCheck(active: ActiveRound, { url, failure }: EventOf<"deploy.checked">): Fault {
  const { plan, place, round } = active;
  const failed = `The live check at ${url} failed (${failure}).`;
  const stranded = whyNoWayBack(plan);
  if (stranded) {
    return {
      code: "live_check_failed",
      message: `${failed} ${stranded}`,
      hint:
        `Watch its errors with \`workerwright tail ${active.shipment.spec.app} --env ${plan.env}\`, mend the app or set its secrets, and deploy again. ` +
        "To stop it serving meanwhile, turn off its domains and routes in Cloudflare's dashboard.",
    };
  }
  const undone = { restorePoint: round.restorePoint, oldCodeBreaks: oldCodeBreaks(active) };
  return {
    code: "rolled_back",
    message: `${failed} The code was rolled back to version ${plan.live?.version}.`,
    hint: ["Mend the app and deploy again.", ...dataAdvice(readEnvironment(place), [undone])].join("\n"),
  };
}

/** Code that is live must be checked even when its triggers could not be set, so that fault waits its turn. */
async function triggerFault(active: ActiveRound): Promise<FactoryError | undefined> {
  try {
    if (active.plan.action === "deploy") await finishTriggers(active);
    return undefined;
  } catch (error) {
    if (!(error instanceof FactoryError)) throw error;
    const message = `The new code is live, but its routes, schedules or queue consumers may not be. ${error.message}`;
    return new FactoryError(error.kind, { code: error.code, message, hint: error.hint });
  }
}

async function markChecked({ account, plan, place }: ActiveRound): Promise<void> {
  const live = await findLive(account, plan.worker);
  updateEnvironment(place, ({ releases }) => ({
    releases: releases.map((each) => (each.version === live?.version ? { ...each, checked: true } : each)),
  }));
}

async function unsetSecrets({ account, plan }: ActiveRound): Promise<string[]> {
  const needed = secretsLacking(plan, {});
  const set = needed.length > 0 ? await secretNames(account, plan.worker) : [];
  return needed.filter((name) => !set.includes(name));
}

/** A deploy succeeds only here, when the live address passes the smoke scenario. */
export async function liveCheck(active: ActiveRound): Promise<void> {
  const { session, plan, round, digest } = active;
  const goingBack = plan.action === "deploy" && round.steps.has("rollback");
  const fault = goingBack ? undefined : await triggerFault(active);
  const checked = goingBack && round.checked ? round.checked : await check(active);
  const wayBack = checked.passed || whyNoWayBack(plan) ? undefined : plan.live?.version;
  if (wayBack) await rollBack(active, wayBack);
  else if (fault) throw fault;
  if (checked.passed) await markChecked(active);
  await commitRecord(active);
  const outcome = checked.passed ? "live" : wayBack ? "rolled_back" : "failing";
  session.journal.append({ type: "deploy.finished", digest, outcome, unsetSecrets: await unsetSecrets(active) });
  if (checked.passed) stop(session, "deployed");
  else stop(session, "stuck", failedCheck(active, checked));
}
