import { isDeepStrictEqual } from "node:util";
import { type Blueprint, splitExportRef } from "../../domain/blueprint.ts";
import type { Sorted } from "../../domain/change.ts";
import type { Plan, Requirement } from "../../domain/plan.ts";
import type { SabotageResult } from "../../domain/proof.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { changedRequirements } from "../plan/changes.ts";
import { regressionSuite, suiteChanges } from "../scenario/suite-change.ts";
import { scenarioUses } from "../scenario/uses.ts";
import type { Concerns } from "../work/concerns.ts";
import { sentenceChanges } from "./vision-edit.ts";

/** A sorted change, as far as it has come. `previous` has its labels renamed already. */
export type Change = Pick<AppSpec, "vision" | "plan" | "blueprint"> & {
  previous: AppSpec;
  sorted: Sorted;
  request?: { text: string; evidence?: string | undefined } | undefined;
};

const altered = <Item>(before: readonly Item[], after: readonly Item[]): Item[] =>
  after.filter((item) => !before.some((old) => isDeepStrictEqual(old, item)));

/** The parts of the blueprint that the sorting named, or that have changed since. */
export function touchedParts({ blueprint, previous, sorted, plan }: Change): Concerns {
  const { routes, pages, triggers } = previous.blueprint;
  const tasks = plan.tasks.map(({ id }) => id);
  const touched = <Item extends { id: string }>(before: Item[], after: Item[], named: string[]): Item[] => {
    const changed = altered(before, after);
    return after.filter((item) => named.includes(item.id) || changed.includes(item));
  };
  const files = blueprint.files.filter(({ path, task }) => sorted.files.includes(path) || tasks.includes(task));
  const handled = blueprint.triggers.filter(({ handler = "" }) =>
    files.some(({ path }) => path === splitExportRef(handler).file),
  );
  return {
    routes: touched(routes, blueprint.routes, sorted.routes),
    pages: touched(pages, blueprint.pages, sorted.pages),
    triggers: touched(
      triggers,
      blueprint.triggers,
      handled.map(({ id }) => id),
    ),
    files,
  };
}

/** The requirements that are new or reworded, that a task delivers, or that rest on an edited sentence. */
export function touchedRequirements({ vision, plan, previous }: Change): Requirement[] {
  const { added, gone } = sentenceChanges(previous.vision, vision);
  const edited = [...added, ...gone].map(({ id }) => id);
  const changed = changedRequirements(plan, previous.plan);
  return plan.requirements.filter(
    (requirement) =>
      changed.includes(requirement) ||
      requirement.sentences.some((id) => edited.includes(id)) ||
      plan.tasks.some(({ requirements }) => requirements.includes(requirement.id)),
  );
}

export const storageChanged = (before: Blueprint, after: Blueprint): boolean => {
  const stores = ({ bindings, tables }: Blueprint) => [bindings, tables.map(({ task, ...table }) => table)];
  return !isDeepStrictEqual(stores(before), stores(after));
};

/** The routes that are new or changed, or that have lost a scenario as it was. */
export function reopenedRoutes(previous: AppSpec, spec: AppSpec): string[] {
  const { changed, retired } = suiteChanges(regressionSuite(previous), spec.scenarios);
  const weakened = previous.scenarios.filter(({ id }) => changed.includes(id) || retired.includes(id));
  return [
    ...altered(previous.blueprint.routes, spec.blueprint.routes).map(({ id }) => id),
    ...weakened.flatMap((scenario) => scenarioUses(scenario, previous.blueprint).routes),
  ];
}

/** Whether a break may now go unnoticed where it did not before. `files` are those that the change has written. */
export function isWorthBreaking(
  { kind, target }: Pick<SabotageResult, "kind" | "target">,
  { previous, spec, files }: { previous: AppSpec; spec: AppSpec; files: readonly string[] },
): boolean {
  const { blueprint } = spec;
  const routes = reopenedRoutes(previous, spec);
  if (kind === "blank_answer") return routes.includes(target);
  if (kind === "drop_writes") return storageChanged(previous.blueprint, blueprint);
  const scheme = blueprint.schemes.find(({ name }) => name === target);
  return (
    altered(previous.blueprint.schemes, blueprint.schemes).some(({ name }) => name === target) ||
    files.includes(splitExportRef(scheme?.guard ?? "").file) ||
    blueprint.routes.some((route) => route.scheme === target && routes.includes(route.id))
  );
}

/** Nothing that a scenario can show is new, changed or gone. */
export function asksNoNewScenario({ plan, blueprint, previous }: Change): boolean {
  const checked = ({ requirements }: Plan) =>
    requirements.flatMap(({ id, proof, text }) => (proof === "scenario" ? [id, text] : []));
  const observable = ({ routes, triggers, pages }: Blueprint) => [
    routes,
    triggers,
    pages.map(({ does, ...page }) => page),
  ];
  return (
    isDeepStrictEqual(checked(plan), checked(previous.plan)) &&
    isDeepStrictEqual(observable(blueprint), observable(previous.blueprint)) &&
    !storageChanged(previous.blueprint, blueprint)
  );
}
