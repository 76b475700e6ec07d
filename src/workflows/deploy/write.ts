import type { AppConfig } from "../../cloudflare/config.ts";
import { environmentConfig } from "../../cloudflare/deploy/environment-config.ts";
import { commitState, readEnvironment } from "../../cloudflare/deploy/state.ts";
import { runWrangler, type WranglerCall } from "../../cloudflare/deploy/wrangler.ts";
import { isIrreversible, type StepState } from "../../domain/deploy.ts";
import { FactoryError } from "../../domain/errors.ts";
import { scratchDir } from "../app-state/trees.ts";
import { type ActiveRound, roundOf } from "./context.ts";

export type Write = {
  step: string;
  call: WranglerCall;
  /** Asks Cloudflare whether the write has been made. Without it, the write is one that is safe to repeat. */
  isMade?(): Promise<boolean>;
};

/** The config of the planned environment, with the ids that are known by now. */
export const configOf = ({ shipment, plan, place }: ActiveRound, config = shipment.config): AppConfig =>
  environmentConfig(config, plan, readEnvironment(place).resources);

const logStep = ({ session, plan, digest }: ActiveRound, step: string, state: StepState): void =>
  void session.journal.append({ type: "deploy.step", env: plan.env, digest, step, state });

const stepFailed = ({ session }: ActiveRound, step: string, why: string): FactoryError =>
  new FactoryError("unavailable", {
    code: "deploy_step_failed",
    message: `The step "${step}" failed: ${why}`,
    hint: `Mend what it reports, then run \`workerwright resume ${session.journal.id}\`. What is done is not done again.`,
  });

/**
 * Makes one change on Cloudflare, once. Wrangler's exit code does not say whether it was made, and a crash leaves none,
 * so Cloudflare is asked before any retry and after every attempt. Resolves to true when Wrangler ran to its end.
 */
export async function write(active: ActiveRound, { step, call, isMade }: Write): Promise<boolean> {
  const { session, account } = active;
  const log = (state: StepState): void => logStep(active, step, state);
  const before = roundOf(session).steps.get(step);
  if (before === "done") return false;
  if (before && (await isMade?.())) {
    log("done");
    return false;
  }
  log("intent");
  const complaint = await runWrangler(account, scratchDir(session.journal), call, session);
  const made = isMade ? await isMade() : complaint === undefined;
  log(made ? "done" : "failed");
  if (made) return complaint === undefined;
  throw stepFailed(active, step, complaint ?? "Wrangler reported success, but Cloudflare does not show the change.");
}

/** Changes a store's data through the API. `work` must be safe to repeat. */
export async function writeData(active: ActiveRound, step: string, work: () => Promise<void>): Promise<void> {
  logStep(active, step, "intent");
  try {
    await work();
  } catch (error) {
    if (!(error instanceof FactoryError)) throw error;
    logStep(active, step, "failed");
    throw stepFailed(active, step, error.message);
  }
  logStep(active, step, "done");
}

/** The record is on disk either way, so a repository that cannot take a commit now does not fail a deploy. */
export async function commitRecord({ session, place, plan }: ActiveRound): Promise<void> {
  const what = isIrreversible(plan.action) ? plan.env : `${plan.commit.slice(0, 7)} to ${plan.env}`;
  const message = `Record the ${plan.action} of ${what}`;
  await commitState(place.appDir, message, session.onCommand).catch(session.diagnose);
}
