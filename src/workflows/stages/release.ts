import { join } from "node:path";
import { allEnded } from "../../domain/all-ended.ts";
import type { Fault } from "../../domain/errors.ts";
import type { Finding } from "../../domain/finding.ts";
import { modeOf } from "../../domain/mode.ts";
import type { Run } from "../../domain/run.ts";
import type { AppSpec, Tree } from "../../domain/spec.ts";
import type { EarlierVersion } from "../../proof/types.ts";
import { checkTrajectory } from "../../rules/trajectory/checks.ts";
import { BUDGETS } from "../../rules/work/budgets.ts";
import { currentApp } from "../app-state/branch.ts";
import { earlierVersion } from "../app-state/earlier-version.ts";
import { readHandEdits } from "../app-state/hand-edits.ts";
import { required } from "../app-state/spec-of.ts";
import { layOut, pick, treeDigest } from "../app-state/trees.ts";
import { enter, type Session, stop } from "../engine/session.ts";
import { unstartedProbes } from "./probe-starts.ts";
import { review } from "./review.ts";
import { sabotage } from "./sabotage.ts";

/** Counted from 1. A round ends when the gate refuses the app. */
export const roundOf = (run: Run): number => run.refusals.length + 1;

/** A recheck that adds no migration upgrades nothing. */
function versionToRehearseFrom(session: Session, tree: Tree): Promise<EarlierVersion | undefined> | undefined {
  const { journal } = session;
  const migrates = Object.keys(tree).some(
    (path) => path.startsWith("migrations/") && !journal.run.earlierMigrations.includes(path),
  );
  return modeOf(journal) === "recheck" && !migrates ? undefined : earlierVersion(session, "previous");
}

/** The app as the release gate sees it. The review is left out: it is a result of the gate, not an input. */
export function candidate(session: Session): { spec: AppSpec; tree: Tree; digest: string } {
  const { spec, tree } = currentApp(session);
  const code = pick(tree, (path) => !path.startsWith("spec/"));
  const { journal } = session;
  return {
    spec,
    tree,
    digest: treeDigest({
      ...code,
      spec: journal.putJson([spec.blueprint, spec.scenarios, journal.run.settings.browser]),
    }),
  };
}

function refuse(session: Session, findings: Finding[]): void {
  const { journal } = session;
  const { run } = journal;
  journal.append({ type: "release.refused", round: roundOf(run), findings });
  const refusals = run.refusals.filter(({ seq }) => seq > run.refilledAt).length;
  let cause: Fault | undefined;
  if (modeOf(journal) === "recheck" && run.refilledAt === 0) {
    cause = {
      code: "app_fails",
      message: "The vision is unchanged, but the app no longer passes its release gate.",
      hint: "Mend it by hand and run verify, or resume to have a builder repair it.",
    };
  } else if (refusals > BUDGETS.releaseRefusals) {
    cause = {
      code: "repairs_spent",
      message: `The release gate still refuses the app after ${BUDGETS.releaseRefusals} rounds of repairs.`,
      hint: "Read the findings, then resume with --hint to say what to try, or with another --model.",
    };
  }
  if (cause) stop(session, "stuck", cause, findings);
}

/** The release gate's part that needs no model. */
export async function prove(session: Session): Promise<void> {
  const { journal, prover } = session;
  const { run } = journal;
  enter(session, "release");
  await readHandEdits(session);
  const { spec, tree, digest } = candidate(session);
  const round = roundOf(run);
  const last = run.releases.at(-1);
  if (last?.round !== round || last.digest !== digest) {
    const subject = { dir: layOut(journal, "release", tree), spec, seed: run.started.seed };
    const proof = await prover.verify(subject, {
      screenshotDir: join(journal.dir, "screenshots"),
      previous: await versionToRehearseFrom(session, tree),
    });
    journal.append({
      type: "release.checked",
      round,
      digest,
      proof: journal.putJson(proof),
      scenarios: proof.scenarios.map(({ id, status }) => ({ id, status })),
      probesNotRun: proof.probesNotRun?.length,
      trajectory: checkTrajectory(journal.events),
      findings: proof.findings,
    });
  }
  const { findings, trajectory } = required(run.releases.at(-1), "release check");
  const breaches = trajectory
    .filter(({ passed, gatesRelease }) => gatesRelease && !passed)
    .flatMap((check) => check.findings);
  if (breaches.length > 0) {
    const cause: Fault = {
      code: "trajectory_failed",
      message: "The log shows accepted work that broke the factory's own rules.",
      hint: "Rewind to the task that the findings name, and report this: the hooks should have stopped it.",
    };
    stop(session, "stuck", cause, breaches);
  } else if (findings.length > 0) refuse(session, findings);
}

/** Sabotage and the tester's review, side by side, once the app has passed everything else. Probes that had no start are refused with them. */
export async function examine(session: Session): Promise<void> {
  const { journal } = session;
  const { run } = journal;
  if (run.releases.at(-1)?.round !== roundOf(run)) return;
  const built = [...run.work.values()].some(({ accepted }) => accepted);
  if (modeOf(journal) === "recheck" && !built) return;
  const { spec, tree } = candidate(session);
  const checks = [sabotage(session, spec, tree, roundOf(run)), review(session, spec, tree, roundOf(run))];
  const findings = [...unstartedProbes(journal), ...(await allEnded(checks)).flat()];
  if (findings.length > 0 && !session.outcome) refuse(session, findings);
}
