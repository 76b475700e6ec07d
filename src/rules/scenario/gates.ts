import type { Blueprint } from "../../domain/blueprint.ts";
import type { Code } from "../../domain/codes/code.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Plan } from "../../domain/plan.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { checkSteps } from "./step-gates.ts";
import { firstCurrentStep, requestsOf, splitRequestLine } from "./steps.ts";
import { needsBrowser, scenarioUses } from "./uses.ts";

export { parseScenario } from "./parse.ts";

const MAX_SCENARIOS = 200;

/** Why a scenario may not run against a live app, if there is a reason. */
export function smokeObjection(scenario: Scenario): string | undefined {
  if (!scenario.steps.every((step) => isStep(step, "http"))) return "has a step that is not an http request";
  const requests = scenario.steps.flatMap(requestsOf);
  if (requests.some(({ http }) => splitRequestLine(http).method !== "GET")) return "has a request that is not a GET";
  if (scenario.secrets || scenario.clock || scenario.frozen || scenario.mocks)
    return "sets secrets, the clock or mocks";
  const sent = JSON.stringify([scenario.actors, requests.map(({ http, headers }) => [http, headers])]);
  return /\{\{\s*secret\.|"\$(hmac|jwt)"/.test(sent) ? "sends credentials" : undefined;
}

function checkKind(scenario: Scenario, change: boolean): Finding[] {
  const refuse = (code: Code, text: string, hint: string): Finding[] => [
    { code, message: `Scenario ${scenario.id} ${text}.`, hint, scenario: scenario.id },
  ];
  const { kind, steps, covers } = scenario;
  if (kind === "upgrade" && !change) {
    return refuse("bad_upgrade", "is an upgrade, but there is no earlier version", "Make it a test, or remove it.");
  }
  const upgrades = steps.filter((step) => isStep(step, "upgrade")).length;
  if (upgrades !== Number(kind === "upgrade") || firstCurrentStep(steps) === steps.length) {
    const hint = 'Only kind "upgrade" has one: exactly one, followed by the steps that check the new version.';
    return refuse("bad_upgrade", "has a missing or misplaced upgrade step", hint);
  }
  const objection = kind === "smoke" ? smokeObjection(scenario) : undefined;
  if (objection) {
    return refuse("smoke_not_safe", objection, "It runs against the live app: use plain GETs that hold on any data.");
  }
  if (kind === "seed" && needsBrowser(scenario)) {
    return refuse("bad_seed", "is the seed and uses the browser", "Make its data with http requests.");
  }
  return kind === "test" && covers.length === 0
    ? refuse("covers_nothing", "covers no requirement", "List the ids of those that it proves in covers.")
    : [];
}

function checkCover(scenarios: readonly Scenario[], plan: Plan): Finding[] {
  const known = new Set(plan.requirements.map(({ id }) => id));
  const proving = scenarios.filter(({ kind }) => kind === "test" || kind === "upgrade");
  const covered = new Set(proving.flatMap(({ covers }) => covers));
  const unknown = scenarios.flatMap(({ id, covers }) =>
    covers
      .filter((requirement) => !known.has(requirement))
      .map(
        (requirement): Finding => ({
          code: "unknown_requirement",
          message: `Scenario ${id} covers ${requirement}, which is not in the plan.`,
          hint: "Cite the plan's requirement ids.",
          scenario: id,
        }),
      ),
  );
  const uncovered = plan.requirements
    .filter(({ id, proof }) => proof === "scenario" && !covered.has(id))
    .map(
      ({ id, text }): Finding => ({
        code: "requirement_uncovered",
        message: `No test covers ${id}: ${text}`,
        hint: `Add a scenario that proves it and lists ${id} in covers. The seed and the smoke do not count.`,
        requirements: [id],
      }),
    );
  return [...unknown, ...uncovered];
}

function checkReach(scenarios: readonly Scenario[], blueprint: Blueprint): Finding[] {
  const uses = scenarios.map((scenario) => scenarioUses(scenario, blueprint));
  const routes = new Set(uses.flatMap((use) => use.routes));
  const pages = new Set(uses.flatMap((use) => use.pages));
  return [
    ...blueprint.routes
      .filter(({ id }) => !routes.has(id))
      .map(
        ({ id, method, path }): Finding => ({
          code: "route_unexercised",
          message: `No scenario uses route ${id} (${method} ${path}).`,
          hint: "Add a request to it and check its answer.",
          route: id,
        }),
      ),
    ...blueprint.pages
      .filter(({ id }) => !pages.has(id))
      .map(
        ({ id, path }): Finding => ({
          code: "page_unexercised",
          message: `No scenario opens page ${id} (${path}).`,
          hint: `Add a browser step that uses it and lists "${id}" in pages.`,
        }),
      ),
  ];
}

function checkLineUp(scenarios: readonly Scenario[]): Finding[] {
  const ids = scenarios.map(({ id }) => id);
  const repeated = [...new Set(ids.filter((id, index) => ids.indexOf(id) !== index))].map(
    (id): Finding => ({
      code: "duplicate_scenario",
      message: `Several scenarios have the id ${id}.`,
      hint: "Give each its own id.",
      scenario: id,
    }),
  );
  const purposes = { seed: "leaves realistic data in every store", smoke: "makes GETs that hold on any data" };
  const miscounted = (["seed", "smoke"] as const).flatMap((kind): Finding[] => {
    const count = scenarios.filter((scenario) => scenario.kind === kind).length;
    const message = `There are ${count} scenarios of kind "${kind}".`;
    return count === 1 ? [] : [{ code: `${kind}_count`, message, hint: `Keep exactly one, which ${purposes[kind]}.` }];
  });
  return [...repeated, ...miscounted];
}

/** Everything that can be known to be wrong with a suite without running it. */
export function checkScenarios(
  scenarios: readonly Scenario[],
  plan: Plan,
  blueprint: Blueprint,
  options: { change: boolean },
): Finding[] {
  if (scenarios.length > MAX_SCENARIOS) {
    const message = `There are ${scenarios.length} scenarios, and the limit is ${MAX_SCENARIOS}.`;
    return [{ code: "too_many_scenarios", message, hint: "Fold similar cases into tables with each." }];
  }
  return [
    ...checkLineUp(scenarios),
    ...scenarios.flatMap((scenario) => [...checkKind(scenario, options.change), ...checkSteps(scenario, blueprint)]),
    ...checkCover(scenarios, plan),
    ...checkReach(scenarios, blueprint),
  ];
}
