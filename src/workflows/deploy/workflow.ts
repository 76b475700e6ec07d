import { createWorkflow } from "@mastra/core/workflows";
import { isIrreversible } from "../../domain/deploy.ts";
import type { Session } from "../engine/session.ts";
import { runRef, stage } from "../engine/steps.ts";
import { type ActiveRound, roundOf } from "./context.ts";
import { restoreOrDestroy } from "./irreversible.ts";
import { liveCheck } from "./live-check.ts";
import { permittedWork } from "./permission.ts";
import { approval, plan, prove } from "./prepare.ts";
import { migrate, provision, release, saveRestorePoint } from "./ship.ts";
import { commitRecord } from "./write.ts";

/** A step that may write to Cloudflare. If it fails, the ids of what it made are still committed. */
const permitted =
  (step: (active: ActiveRound) => Promise<void>, { irreversible = false } = {}) =>
  async (session: Session): Promise<void> => {
    // An approval to destroy ships nothing, and an approval to ship destroys nothing.
    if (isIrreversible(roundOf(session).planned.plan.action) !== irreversible) return;
    const active = await permittedWork(session);
    try {
      await step(active);
    } catch (error) {
      await commitRecord(active);
      throw error;
    }
  };

export function createDeployWorkflow() {
  return createWorkflow({
    id: "deploy",
    description: "From a proven Worker to a live one, back to an earlier release or a backup, or off the account",
    inputSchema: runRef,
    outputSchema: runRef,
  })
    .then(stage("plan", plan))
    .then(stage("prove", prove))
    .then(stage("approval", approval))
    .then(stage("restore-or-destroy", permitted(restoreOrDestroy, { irreversible: true })))
    .then(stage("provision", permitted(provision)))
    .then(stage("restore-point", permitted(saveRestorePoint)))
    .then(stage("migrate", permitted(migrate)))
    .then(stage("release", permitted(release)))
    .then(stage("live-check", permitted(liveCheck)))
    .commit();
}
