import { hasFeature } from "../../domain/features.ts";
import type { Finding } from "../../domain/finding.ts";
import { modeOf } from "../../domain/mode.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { WrittenSuite } from "../../domain/suite.ts";
import { checkSampleData } from "../../rules/pages/sample-data.ts";
import { checkScenarios } from "../../rules/scenario/gates.ts";
import { checkFrozen, suiteChanges } from "../../rules/scenario/suite-change.ts";
import { followers } from "../../rules/suite/followers.ts";
import { locate } from "../../rules/suite/locate.ts";
import type { Session } from "../engine/session.ts";

/** Of `before`, only the scenarios in `open` may differ, and those that follow a helper of theirs. */
type Revision = { before: WrittenSuite; after: WrittenSuite; open: readonly string[]; exit?: string };

/** The gates that every suite passes, new or amended. */
export async function suiteFindings(
  { journal, prover }: Session,
  { plan, blueprint }: Pick<AppSpec, "plan" | "blueprint">,
  { before, after, open, exit }: Revision,
): Promise<Finding[]> {
  const { scenarios, origins } = after;
  const findings = [
    ...checkScenarios(scenarios, plan, blueprint, { change: modeOf(journal) !== "new" }),
    ...checkFrozen(before, scenarios, [...open, ...followers(before, after, open)], exit),
  ];
  const { changed } = suiteChanges(before.scenarios, scenarios);
  // A seed from before this rule is not held to it, even when a change to a helper touches it.
  if (hasFeature(journal.run, "look") && before.scenarios.length === 0)
    findings.push(...checkSampleData(scenarios, blueprint));
  const worthRunning = scenarios.filter(
    ({ id }) =>
      (changed.includes(id) || !before.scenarios.some((old) => old.id === id)) &&
      !findings.some(({ scenario }) => scenario === id),
  );
  findings.push(...(await prover.findVacuous(worthRunning, blueprint, journal.run.started.seed)));
  return locate(findings.map((finding) => [finding, origins.get(finding.scenario ?? "")]));
}
