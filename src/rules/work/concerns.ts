import { classRefsOf } from "../../bindings/durable-object.ts";
import { type Blueprint, splitExportRef } from "../../domain/blueprint.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { Files } from "../../domain/spec.ts";
import { pageFilePath } from "../blueprint/refs.ts";
import { withImports } from "../code/imports.ts";
import { scenarioUses } from "../scenario/uses.ts";
import { roleFor } from "./repair.ts";

/** The items of a blueprint that a reader is shown in full. */
export type Concerns = Pick<Blueprint, "routes" | "triggers" | "pages" | "files">;

/** What the builder of these files must know in full: whatever runs them, and the routes that its pages call. */
export function concernsOf(blueprint: Blueprint, owns: readonly string[], code: Files): Concerns {
  const runs = (path: string): boolean => withImports([path], code).some((file) => owns.includes(file));
  const handles = (ref: string | undefined): boolean => ref !== undefined && runs(splitExportRef(ref).file);
  // Code that is not yet written does not show which routes will call a Durable Object.
  const servesAll = blueprint.bindings.flatMap(classRefsOf).some(handles);
  const served = blueprint.routes.filter(({ handler }) => servesAll || handles(handler));
  const pages = blueprint.pages.filter(({ file, route }) =>
    file ? runs(pageFilePath(file)) : served.some(({ id }) => id === route),
  );
  const called = pages.flatMap(({ route, calls }) => [route, ...calls]);
  const routes = blueprint.routes.filter((route) => served.includes(route) || called.includes(route.id));
  const triggers = blueprint.triggers.filter(({ handler }) => servesAll || handles(handler));
  // Nothing leads to these files yet, so anything may rest on them.
  if (routes.length + pages.length + triggers.length === 0) return blueprint;
  const roles = new Set(owns.map(roleFor));
  const files = blueprint.files.filter(
    ({ path, exports }) => owns.includes(path) || (exports.length > 0 && roles.has(roleFor(path))),
  );
  return { routes, triggers, pages, files };
}

/** What these scenarios use. */
export function concernsOfScenarios(blueprint: Blueprint, scenarios: readonly Scenario[]): Concerns {
  const uses = scenarios.map((scenario) => scenarioUses(scenario, blueprint));
  const used = <Item extends { id: string }>(kind: "routes" | "pages" | "triggers", items: Item[]): Item[] =>
    items.filter(({ id }) => uses.some((use) => use[kind].includes(id)));
  const { routes, pages, triggers } = blueprint;
  return {
    routes: used("routes", routes),
    pages: used("pages", pages),
    triggers: used("triggers", triggers),
    files: [],
  };
}

/** What a text names by its id or path, as a probe's id names its route. Everything, if it names no route or page. */
export function concernsNamed(blueprint: Blueprint, text: string): Concerns {
  const named = <Item extends { id: string }>(items: Item[]): Item[] =>
    items.filter(({ id }) => new RegExp(`\\b${id}\\b`).test(text));
  const [routes, pages, triggers] = [named(blueprint.routes), named(blueprint.pages), named(blueprint.triggers)];
  if (routes.length + pages.length + triggers.length === 0) return blueprint;
  return { routes, pages, triggers, files: blueprint.files.filter(({ path }) => text.includes(path)) };
}

/** As many scenarios as `fit`, and at least one. Each choice shows the most routes and pages that none has yet. */
export function mostTelling(
  scenarios: readonly Scenario[],
  blueprint: Blueprint,
  fit: (scenarios: Scenario[]) => boolean,
): Scenario[] {
  if (fit([...scenarios])) return [...scenarios];
  const left = scenarios.map((scenario) => {
    const { routes, pages, triggers } = scenarioUses(scenario, blueprint);
    return { scenario, shows: [...routes, ...pages, ...triggers, ...scenario.covers] };
  });
  const shown = new Set<string>();
  const news = ({ shows }: (typeof left)[number]): number => shows.filter((id) => !shown.has(id)).length;
  const chosen: Scenario[] = [];
  for (;;) {
    const next = left.sort((a, b) => news(b) - news(a)).shift();
    if (!next) break;
    if (!fit([...chosen, next.scenario])) continue;
    chosen.push(next.scenario);
    for (const id of next.shows) shown.add(id);
  }
  return chosen.length > 0 ? scenarios.filter((scenario) => chosen.includes(scenario)) : scenarios.slice(0, 1);
}
