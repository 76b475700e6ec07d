import { classRefsOf } from "../../bindings/durable-object.ts";
import { type Blueprint, type Route, splitExportRef } from "../../domain/blueprint.ts";
import type { Plan } from "../../domain/plan.ts";
import { NO_ROUTE, type Scenario } from "../../domain/scenario.ts";
import { pageFilePath } from "../blueprint/refs.ts";
import { matchPattern } from "../blueprint/routes.ts";
import { requestsOf, splitRequestLine } from "./steps.ts";
import { scenarioUses } from "./uses.ts";

const fileOf = (ref: string | undefined): string[] => (ref ? [splitExportRef(ref).file] : []);

/** The route's handler and its guard. */
export const routeFiles = (route: Route, blueprint: Blueprint): string[] => [
  ...fileOf(route.handler),
  ...fileOf(blueprint.schemes.find(({ name }) => name === route.scheme)?.guard),
];

/** The static files that requests without a route may fetch. An address known only at run time may be any page. */
function fetchedFiles({ steps }: Scenario, blueprint: Blueprint): string[] {
  const unrouted = steps.flatMap(requestsOf).filter(({ route }) => route === NO_ROUTE);
  return unrouted.flatMap(({ http }) => {
    const [path = ""] = splitRequestLine(http).target.replace("{{origin}}", "").split(/[?#]/);
    const pages = blueprint.pages.filter((page) => !path.startsWith("/") || matchPattern(page.path, path));
    return [`public${path}`, ...pages.flatMap(({ file }) => (file ? [pageFilePath(file)] : []))];
  });
}

/** The files that the router calls, or serves as pages, when the scenario runs. */
export function scenarioFiles(scenario: Scenario, blueprint: Blueprint): string[] {
  const uses = scenarioUses(scenario, blueprint);
  const triggers = blueprint.triggers.filter(({ id }) => uses.triggers.includes(id));
  return [
    ...blueprint.routes.filter(({ id }) => uses.routes.includes(id)).flatMap((route) => routeFiles(route, blueprint)),
    ...blueprint.pages.flatMap(({ id, file, route = "" }) =>
      file && (uses.pages.includes(id) || uses.routes.includes(route)) ? [pageFilePath(file)] : [],
    ),
    ...blueprint.pages.flatMap(({ id, scripts = [] }) => (uses.pages.includes(id) ? scripts.map(pageFilePath) : [])),
    ...triggers
      .flatMap(
        ({ handler, binding }) =>
          handler ?? blueprint.bindings.filter(({ name }) => name === binding).flatMap(classRefsOf),
      )
      .flatMap(fileOf),
    ...fetchedFiles(scenario, blueprint),
    ...(uses.unrouted ? fileOf(blueprint.notFound) : []),
  ];
}

export type Due = { scenarios: Scenario[]; routes: string[]; tables: string[] };

/**
 * What must work once the tasks of `lineage` are done. Whatever no task of the plan owns was built by an earlier
 * version, and counts as done.
 */
export function dueAfter(
  lineage: readonly string[],
  spec: { plan: Plan; blueprint: Blueprint; scenarios: readonly Scenario[] },
): Due {
  const { plan, blueprint } = spec;
  const waiting = new Set(plan.tasks.map(({ id }) => id).filter((id) => !lineage.includes(id)));
  const unbuilt = new Set(blueprint.files.filter(({ task }) => waiting.has(task)).map(({ path }) => path));
  const built = (files: string[]): boolean => !files.some((file) => unbuilt.has(file));
  const begun = (requirement: string): boolean => {
    const tasks = plan.tasks.filter(({ requirements }) => requirements.includes(requirement));
    return tasks.length === 0 || tasks.some(({ id }) => !waiting.has(id));
  };
  return {
    scenarios: spec.scenarios.filter(
      (scenario) => scenario.covers.every(begun) && built(scenarioFiles(scenario, blueprint)),
    ),
    routes: blueprint.routes.filter((route) => built(routeFiles(route, blueprint))).map(({ id }) => id),
    tables: blueprint.tables.filter(({ task }) => !waiting.has(task)).map(({ name }) => name),
  };
}
