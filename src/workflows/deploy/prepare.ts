import { rmSync } from "node:fs";
import { join } from "node:path";
import {
  endsInHandEdit,
  readShipment,
  type Shipment,
  shippedDiff,
  withoutLibraryCode,
} from "../../cloudflare/deploy/shipment.ts";
import { wholePlan } from "../../cloudflare/live/planning.ts";
import { isIrreversible } from "../../domain/deploy.ts";
import { foldDeploy, proofOfRound } from "../../domain/deploy-state.ts";
import type { Fault } from "../../domain/errors.ts";
import type { Proof } from "../../domain/proof.ts";
import { deadlineAfter, needsApproval, planDigest } from "../../rules/approval.ts";
import { syncFolder } from "../../store/files/trees.ts";
import { required } from "../app-state/spec-of.ts";
import { scratchDir } from "../app-state/trees.ts";
import { enter, type Session, stop } from "../engine/session.ts";
import { accountOf, activeRoundOf, requestOf, roundOf } from "./context.ts";
import { reviewRound } from "./permission.ts";

/** Keeps the logged plan while it holds, and otherwise makes one from what Cloudflare says now. */
export async function plan(session: Session): Promise<void> {
  const { journal, onCommand } = session;
  enter(session, "deploy");
  // A process that was killed during an upload may have left Wrangler's file of secrets here.
  rmSync(scratchDir(journal), { recursive: true, force: true });
  const { requested, round } = foldDeploy(journal.events);
  if (!requested) {
    journal.append({
      type: "deploy.requested",
      env: required(journal.run.settings.deploy, "environment"),
      action: "deploy",
    });
  }
  if (round?.ended?.type === "deploy.rejected") return stop(session, "rejected");
  if (round?.ended?.type === "deploy.finished" && round.ended.outcome === "live") return stop(session, "deployed");
  if (round?.ended?.type === "deploy.finished" && isIrreversible(round.planned.plan.action))
    return stop(session, "done");
  if (round && !round.ended) await reviewRound(await activeRoundOf(session));
  if (round && !roundOf(session).ended) return;

  const request = requestOf(session);
  const { plan, shipment } = await wholePlan(request, await accountOf(session), session);
  const diff = isIrreversible(plan.action)
    ? ""
    : await shippedDiff(request.appDir, plan.live?.commit ?? null, plan.commit, onCommand);
  journal.append({
    type: "deploy.planned",
    digest: planDigest(plan, journal.id, journal.events.length),
    plan,
    spec: journal.putJson(shipment.spec),
    diff: journal.put(withoutLibraryCode(diff, plan.libraries ?? [])),
  });
}

function layOut({ journal }: Session, name: string, { files, spec }: Shipment) {
  const dir = join(scratchDir(journal), name);
  syncFolder(dir, files);
  return { dir, spec };
}

/** Production is always proven again. Staging is when a person has changed the app since the release gate. */
export async function prove(session: Session): Promise<void> {
  const { journal, prover, onCommand } = session;
  const { plan, shipment, place } = await activeRoundOf(session);
  if (plan.action !== "deploy" || proofOfRound(foldDeploy(journal.events))?.passed) return;
  if (!needsApproval(plan) && !(await endsInHandEdit(place.appDir, plan.commit, onCommand))) return;

  const from = plan.live?.commit ?? null;
  const earlier = from ? await readShipment(place.appDir, from, onCommand) : undefined;
  const proof: Proof = await prover.verify(
    { ...layOut(session, "shipment", shipment), seed: journal.run.started.seed },
    { previous: earlier && earlier.digest !== shipment.digest ? layOut(session, "live", earlier) : undefined },
  );
  const passed = proof.findings.length === 0;
  journal.append({ type: "deploy.proven", files: plan.files, from, passed, proof: journal.putJson(proof) });
  if (passed) return;
  const cause: Fault = {
    code: "proof_failed",
    message: "The app does not pass its release gate, so nothing was deployed.",
    hint: "Mend it, check it with `workerwright verify`, commit, and resume.",
  };
  stop(session, "stuck", cause, proof.findings);
}

/** Suspends the workflow until the log holds a person's decision. What the workflow is resumed with is not read. */
export async function approval(session: Session): Promise<void> {
  const { planned, asked, approved, ended } = roundOf(session);
  if (ended?.type === "deploy.rejected") return stop(session, "rejected");
  if (!needsApproval(planned.plan) || approved || ended) return;
  if (planned.plan.action === "deploy")
    required(proofOfRound(foldDeploy(session.journal.events))?.passed || undefined, "proof");
  if (!asked)
    session.journal.append({ type: "deploy.asked", digest: planned.digest, expiresAt: deadlineAfter(Date.now()) });
  stop(session, "needs_approval");
}
