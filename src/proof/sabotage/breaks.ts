import { kindOf } from "../../bindings/table.ts";
import type { Blueprint, Route } from "../../domain/blueprint.ts";
import type { Exchange, SabotageResult, ScenarioResult } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { scenarioCost } from "../../rules/probes/steps.ts";
import { scenarioUses } from "../../rules/scenario/uses.ts";

export type Break = Omit<SabotageResult, "caughtBy">;

/** A scenario that passes on the unbroken app. */
export type Baseline = { scenario: Scenario; result: ScenarioResult };

const carriesBody = (status: number): boolean => status >= 200 && status < 300 && status !== 204 && status !== 205;

function answersWithBody(route: Route, baselines: readonly Baseline[]): boolean {
  const seen = baselines
    .flatMap(({ result }) => result.exchanges)
    .filter((exchange) => exchange.route === route.id && carriesBody(exchange.response.status));
  return route.statuses.some(carriesBody) && (seen.length === 0 || seen.some(({ response }) => response.body !== ""));
}

/** Every way to break the app, in the blueprint's order. */
export function breaksOf(blueprint: Blueprint, baselines: readonly Baseline[]): Break[] {
  const named = (kind: Break["kind"], target: string, description: string): Break => ({
    id: `${kind.replace("_", "-")}-${target.toLowerCase().replaceAll("_", "-")}`,
    kind,
    target,
    description,
  });
  return [
    ...blueprint.bindings
      .filter((binding) => kindOf(binding).takesWrites)
      .map(({ name }) => named("drop_writes", name, `Writes to ${name} report success and store nothing.`)),
    ...blueprint.schemes
      .filter(({ name }) => blueprint.routes.some(({ scheme }) => scheme === name))
      .map(({ name }) => named("open_guard", name, `The guard of ${name} admits the requests that it should refuse.`)),
    ...blueprint.routes
      .filter((route) => answersWithBody(route, baselines))
      .map(({ id, method, path }) =>
        named("blank_answer", id, `${method} ${path} answers with its usual status and an empty body.`),
      ),
  ];
}

/** The scenarios that could notice a break, the likeliest and cheapest first. */
export function watchersOf({ kind, target }: Break, blueprint: Blueprint, baselines: readonly Baseline[]): Scenario[] {
  const refusals = blueprint.schemes.find(({ name }) => name === target)?.refusals ?? [];
  const routes = blueprint.routes
    .filter(({ id, scheme }) => kind === "drop_writes" || target === (kind === "open_guard" ? scheme : id))
    .map(({ id }) => id);
  const isTelling = ({ route, request, response }: Exchange): boolean => {
    if (!routes.includes(route)) return false;
    if (kind === "open_guard") return refusals.includes(response.status);
    return kind === "drop_writes" ? request.method !== "GET" && response.status < 400 : response.body !== "";
  };
  return baselines
    .filter(({ scenario }) => scenarioUses(scenario, blueprint).routes.some((id) => routes.includes(id)))
    .map(({ scenario, result }) => ({ scenario, likely: result.exchanges.some(isTelling) }))

    .sort(
      (a, b) => Number(b.likely) - Number(a.likely) || scenarioCost(a.scenario.steps) - scenarioCost(b.scenario.steps),
    )
    .map(({ scenario }) => scenario);
}
