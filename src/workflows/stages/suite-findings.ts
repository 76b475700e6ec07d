import type { Finding } from "../../domain/finding.ts";
import { modeOf } from "../../domain/mode.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { checkScenarios } from "../../rules/scenario/gates.ts";
import { checkFrozen, suiteChanges } from "../../rules/scenario/suite-change.ts";
import type { Session } from "../engine/session.ts";

/** The gates that every suite passes, new or amended. Of `before`, only the scenarios in `open` may differ. */
export async function suiteFindings(
  session: Session,
  spec: AppSpec,
  before: readonly Scenario[],
  open: readonly string[],
  exit?: string,
): Promise<Finding[]> {
  const { journal, prover } = session;
  const { scenarios, plan, blueprint } = spec;
  const findings = [
    ...checkScenarios(scenarios, plan, blueprint, { change: modeOf(journal) !== "new" }),
    ...checkFrozen(before, scenarios, open, exit),
  ];
  const { changed } = suiteChanges(before, scenarios);
  const worthRunning = scenarios.filter(
    ({ id }) =>
      (changed.includes(id) || !before.some((old) => old.id === id)) &&
      !findings.some(({ scenario }) => scenario === id),
  );
  return [...findings, ...(await prover.findVacuous(worthRunning, blueprint, journal.run.started.seed))];
}
