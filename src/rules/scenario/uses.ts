import type { Blueprint } from "../../domain/blueprint.ts";
import { NO_ROUTE, type Scenario } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { firstCurrentStep } from "./steps.ts";
import { cronTrigger } from "./verbs/cron.ts";
import { reachOf } from "./verbs/table.ts";

export type ScenarioUses = { routes: string[]; pages: string[]; triggers: string[]; unrouted: boolean };

export const needsBrowser = (scenario: Scenario): boolean => scenario.steps.some((step) => isStep(step, "browser"));

/** What must be built before a scenario can pass. A page brings the routes that it calls. */
export function scenarioUses(scenario: Scenario, blueprint: Blueprint): ScenarioUses {
  const reached = scenario.steps.slice(firstCurrentStep(scenario.steps)).map(reachOf);
  const named = reached.flatMap(({ routes = [] }) => routes);
  const pages = new Set(reached.flatMap((reach) => reach.pages ?? []));
  const called = blueprint.pages
    .filter((page) => pages.has(page.id))
    .flatMap((page) => [...(page.route ? [page.route] : []), ...page.calls]);
  const fired = reached.flatMap(({ schedules = [] }) => schedules).map((name) => cronTrigger(blueprint, name));
  const background = reached.some((reach) => reach.background);
  return {
    routes: [...new Set([...named, ...called])].filter((id) => id !== NO_ROUTE),
    pages: [...pages],
    triggers: blueprint.triggers
      .filter((trigger) => (trigger.kind === "cron" ? fired.includes(trigger) : background))
      .map((trigger) => trigger.id),
    unrouted: named.includes(NO_ROUTE),
  };
}
