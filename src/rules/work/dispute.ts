import type { Blocker } from "../../domain/events.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Scenario } from "../../domain/scenario.ts";

/**
 * The frozen scenarios that a blocker opens to amendment: those that its target names, and those that failed. Its
 * reason is prose, in which an id may be an ordinary word.
 */
export function disputedScenarios(
  scenarios: readonly Scenario[],
  { target = "" }: Blocker,
  failures: readonly Finding[],
): Scenario[] {
  const ids = new Set([...target.split(/[^\w-]+/), ...failures.map(({ scenario }) => scenario)]);
  return scenarios.filter(({ id }) => ids.has(id));
}
