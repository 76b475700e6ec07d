import { describeFailures } from "../../agents/builder-tools.ts";
import type { Finding } from "../../domain/finding.ts";
import { jobs } from "../../domain/jobs.ts";
import type { BuilderRole } from "../../domain/plan.ts";
import type { Proof } from "../../domain/proof.ts";
import { dueAfter } from "../../rules/scenario/due.ts";
import { repairerOf, repairFiles, roleFor } from "../../rules/work/repair.ts";
import { appTree } from "../app-state/app-tree.ts";
import { currentApp } from "../app-state/branch.ts";
import { readHandEdits } from "../app-state/hand-edits.ts";
import { fullLineage, required, specOf } from "../app-state/spec-of.ts";
import { appsOwn } from "../app-state/supplies.ts";
import { textsOf } from "../app-state/trees.ts";
import { stopForParked } from "../engine/attempts.ts";
import type { Session } from "../engine/session.ts";
import type { Job } from "../jobs/job.ts";
import { runJob } from "../jobs/run-job.ts";
import { supplyStarts } from "./probe-starts.ts";
import { answerSabotage, UNNOTICED } from "./sabotage.ts";
import { migrationsFor } from "./tasks.ts";

type Repair = { round: number; role: BuilderRole; findings: Finding[]; leftToOthers: Finding[] };

export function repairJob(
  session: Session,
  { round, role, findings, leftToOthers }: Repair,
  { id, kind, owner } = jobs.repair(round, role),
): Job {
  const { run } = session.journal;
  const lineage = [...fullLineage(run).filter((job) => job !== id), id];
  const atStart = required(specOf(session.journal, lineage.slice(0, -1)), "blueprint");
  const tree = appTree(session.journal, atStart, lineage.slice(0, -1));
  const held = repairFiles(
    role,
    findings,
    atStart,
    textsOf(session.journal, appsOwn(session.journal, tree, atStart.blueprint)),
  );
  // Rows that a migration drops cannot be brought back by a later one, and nothing of this run is live yet.
  const lossy = findings.some(({ code }) => code === "data_lost" || code === "migration_failed");
  const unreleased = Object.keys(tree).filter(
    (path) => lossy && path.startsWith("migrations/") && !run.earlierMigrations.includes(path),
  );
  const failing = (among: Finding[], scenario: string): boolean =>
    among.some((finding) => finding.scenario === scenario);
  return {
    id,
    kind,
    owner,
    role,
    goal: `The app is built, but its release gate refuses it. Mend the cause of each finding with a small change, and keep what works.\n${describeFailures(findings)}`,
    requirements: [...new Set(findings.flatMap(({ requirements }) => requirements ?? []))],
    lineage,
    owns(spec) {
      const granted = spec.blueprint.files
        .map(({ path }) => path)
        .filter((path) => roleFor(path) === role && !(path in tree));
      return [
        ...new Set([
          ...held,
          ...granted,
          ...(role === "engineer" ? [...unreleased, ...migrationsFor(run, spec, id, round)] : []),
        ]),
      ];
    },
    due(spec) {
      const due = dueAfter(lineage, spec);
      return { ...due, scenarios: due.scenarios.filter((scenario) => !failing(leftToOthers, scenario.id)) };
    },
    focus: (spec) => spec.scenarios.filter((scenario) => failing(findings, scenario.id)),
    mayWriteNothing: true,
  };
}

/** Answers the release gate's last refusal: builders mend the app, and the tester the gaps in the scenarios. */
export async function repair(session: Session): Promise<void> {
  const { journal } = session;
  const { run } = journal;
  const refusal = run.refusals.at(-1);
  const release = run.releases.at(-1);
  if (!refusal || refusal.round !== release?.round) return;
  // A person may have mended it meanwhile, so the gate looks again before anyone is paid.
  await readHandEdits(session);
  if (required(run.folder, "folder").seq > refusal.seq) return;

  const { round } = refusal;
  const faults = refusal.findings.filter(({ code }) => code !== UNNOTICED && code !== "probe_not_run");
  const shown = faults.flatMap(({ scenario }) =>
    scenario && run.frozen?.hidden.includes(scenario) && !run.revealed.includes(scenario) ? [scenario] : [],
  );
  if (shown.length > 0) journal.append({ type: "scenario.revealed", ids: [...new Set(shown)] });

  const { spec } = currentApp(session);
  const { scenarios } = journal.json<Proof>(release.proof);
  const of = (role: BuilderRole): Finding[] =>
    faults.filter((finding) => repairerOf(finding, spec, scenarios) === role);
  const repairs: Repair[] = [
    { round, role: "engineer", findings: of("engineer"), leftToOthers: of("designer") },
    { round, role: "designer", findings: of("designer"), leftToOthers: [] },
  ];
  for (const next of repairs.filter(({ findings }) => findings.length > 0)) {
    const job = repairJob(session, next);
    if (!(await runJob(session, job))) return stopForParked(session, [job.id]);
  }
  const codes = refusal.findings.map(({ code }) => code);
  if (codes.includes("probe_not_run")) await supplyStarts(session, round);
  if (codes.includes(UNNOTICED)) await answerSabotage(session, round);
}
