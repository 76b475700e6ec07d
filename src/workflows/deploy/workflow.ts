import { createWorkflow } from "@mastra/core/workflows";
import type { Session } from "../engine/session.ts";
import { runRef, stage } from "../engine/steps.ts";
import type { ActiveRound } from "./context.ts";
import { liveCheck } from "./live-check.ts";
import { permittedWork } from "./permission.ts";
import { approval, plan, prove } from "./prepare.ts";
import { migrate, provision, release, saveRestorePoint } from "./ship.ts";
import { commitRecord } from "./write.ts";

/** A step that may write to Cloudflare. If it fails, the ids of what it made are still committed. */
const permitted =
  (step: (active: ActiveRound) => Promise<void>) =>
  async (session: Session): Promise<void> => {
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
    description: "From a proven Worker to a live one, or back to an earlier release",
    inputSchema: runRef,
    outputSchema: runRef,
  })
    .then(stage("plan", plan))
    .then(stage("prove", prove))
    .then(stage("approval", approval))
    .then(stage("provision", permitted(provision)))
    .then(stage("restore-point", permitted(saveRestorePoint)))
    .then(stage("migrate", permitted(migrate)))
    .then(stage("release", permitted(release)))
    .then(stage("live-check", permitted(liveCheck)))
    .commit();
}
