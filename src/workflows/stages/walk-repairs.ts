import { walkRepairGoal } from "../../agents/prompts/walk.ts";
import type { Finding } from "../../domain/finding.ts";
import { jobs } from "../../domain/jobs.ts";
import type { BuilderRole } from "../../domain/plan.ts";
import { scenarioSchema } from "../../domain/scenario.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { WalkFinding, WalkOutcome } from "../../domain/visit.ts";
import { closing } from "../../proof/tools.ts";
import type { Subject } from "../../proof/types.ts";
import { fileOfPage } from "../../rules/pages/pages.ts";
import { firstOutcome, scenarioOf, stockedScenario } from "../../rules/pages/visits.ts";
import { checkScenarios } from "../../rules/scenario/gates.ts";
import { BUDGETS } from "../../rules/work/budgets.ts";
import { roleFor } from "../../rules/work/repair.ts";
import { currentApp } from "../app-state/branch.ts";
import { layOut } from "../app-state/trees.ts";
import type { Session } from "../engine/session.ts";
import type { Job } from "../jobs/job.ts";
import { amendment } from "../jobs/rulings.ts";
import { runJob } from "../jobs/run-job.ts";
import { repairJob } from "./repair.ts";

/** The task under which the walk-through's turns are logged. */
export const WALK = "walk";

export function appAsItStands(session: Session): Subject {
  const { spec, tree } = currentApp(session);
  return { dir: layOut(session.journal, WALK, tree), spec, seed: session.journal.run.started.seed };
}

/** Takes a finding's steps on a fresh copy. `isMet`: every step worked, and the page shows what the tester expects. */
export async function replayVisits(
  { prover }: Session,
  subject: Subject,
  { visits, expect }: Pick<WalkFinding, "visits" | "expect">,
): Promise<{ wentAlike: boolean; isMet: boolean }> {
  const opened = await prover.showroom(subject);
  if (typeof opened === "string") return { wentAlike: false, isMet: false };
  return closing(opened, async (room) => {
    const gained: number[] = [];
    for (const visit of visits) gained.push((await room.visit(visit, [])).visited.done - visit.done);
    const gotThere = gained.every((steps) => steps >= 0);
    const isMet = gotThere && expect !== undefined && (await room.shows(visits.at(-1)?.as, expect));
    return { wentAlike: gained.every((steps) => steps === 0), isMet };
  });
}

const requirementsOf = ({ plan }: AppSpec, { sentence = "" }: WalkFinding): string[] =>
  plan.requirements.filter(({ sentences }) => sentences.includes(sentence)).map(({ id }) => id);

/** Whoever made the page on which it showed. They can pass it on. */
function repairerOf({ blueprint }: AppSpec, { visits }: WalkFinding): BuilderRole {
  const last = visits.flatMap(({ pages }) => pages).at(-1);
  const page = blueprint.pages.find(({ id }) => id === last) ?? blueprint.pages[0];
  return roleFor((page && fileOfPage(blueprint, page)) ?? "");
}

function jobFor(session: Session, round: number, role: BuilderRole, spoiling: readonly WalkFinding[]): Job {
  const { spec } = currentApp(session);
  const findings = spoiling.map(
    (finding): Finding => ({
      code: "job_spoiled",
      message: finding.problem,
      hint: "Mend its cause.",
      requirements: requirementsOf(spec, finding),
    }),
  );
  const job = repairJob(session, { round, role, findings, leftToOthers: [] }, jobs.walkRepair(round, role));
  return {
    ...job,
    goal: walkRepairGoal(spoiling),
    pictures: spoiling.map(({ picture }) => picture),
    // The release gate's repairs have the next migrations' numbers.
    owns: (amended) => job.owns(amended).filter((path) => !path.startsWith("migrations/")),
  };
}

/** Adds a mended finding to the suite, if it makes a valid scenario that passes. So it can never hold up the release. */
async function keepAsScenario(session: Session, finding: WalkFinding, id: string, owner: string): Promise<boolean> {
  const { journal, prover } = session;
  if (journal.run.rulings.some((ruling) => ruling.task === WALK && ruling.amendment?.ids.includes(id))) return true;
  const subject = appAsItStands(session);
  const { plan, blueprint, scenarios: earlier } = subject.spec;
  const test = { id, covers: requirementsOf(subject.spec, finding) };
  const scenario = scenarioSchema.safeParse(scenarioOf(stockedScenario(earlier), finding, test)).data;
  if (!scenario || earlier.some((other) => other.id === id)) return false;
  const scenarios = [...earlier, scenario];
  if (checkScenarios(scenarios, plan, blueprint, { change: true }).some((fault) => fault.scenario === id)) return false;
  const scope = { scenarios: [id], files: [], tables: [], routes: blueprint.routes.map((route) => route.id) };
  const proof = await prover.check({ ...subject, spec: { ...subject.spec, scenarios } }, scope);
  if (proof.findings.length > 0) return false;
  const note = { target: "scenario", task: WALK, reason: `The walk-through found: ${finding.problem}` } as const;
  const added = amendment(session, note, { scenarios: [scenario] });
  journal.append({
    type: "ruling.made",
    task: WALK,
    attempt: 1,
    owner,
    by: "tester",
    text: `Added ${id}.`,
    amendment: added,
  });
  return true;
}

/** Has each spoiled job repaired. Whatever is still wrong after that is listed, and the run goes on. */
export async function settleFindings(session: Session, findings: readonly WalkFinding[]): Promise<WalkOutcome[]> {
  const { journal } = session;
  const outcomes = findings.map(firstOutcome);
  for (let round = 1; round <= BUDGETS.walkRepairs; round++) {
    for (const role of ["engineer", "designer"] as const) {
      const { spec } = currentApp(session);
      const open = findings.filter(
        (finding, index) => outcomes[index]?.status === "known" && repairerOf(spec, finding) === role,
      );
      if (open.length === 0) continue;
      const job = jobFor(session, round, role, open);
      if (!(await runJob(session, job))) return outcomes;
      const wrote = [...journal.run.work.values()].some(
        ({ owner, accepted, files }) => owner === job.id && accepted && Object.keys(files).length > 0,
      );
      for (const finding of wrote ? open : []) {
        const index = findings.indexOf(finding);
        const id = `walk-${journal.run.started.seed.slice(0, 4)}-${index + 1}`;
        if (!finding.expect) outcomes[index] = { status: "repaired" };
        else if ((await replayVisits(session, appAsItStands(session), finding)).isMet) {
          const isKept = await keepAsScenario(session, finding, id, job.id);
          outcomes[index] = { status: "mended", ...(isKept && { scenario: id }) };
        }
      }
    }
  }
  return outcomes;
}
