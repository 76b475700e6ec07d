import { isDeepStrictEqual } from "node:util";
import type { Finding } from "../../domain/finding.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { WrittenSuite } from "../../domain/suite.ts";
import { scenarioUses } from "./uses.ts";

type Design = Pick<AppSpec, "plan" | "blueprint">;

/** An upgrade scenario speaks of one step between two versions, so it does not outlive that step. */
export const regressionSuite = (previous: AppSpec): Scenario[] =>
  previous.scenarios.filter(({ kind }) => kind !== "upgrade");

function alteredIds<Item extends { id: string }>(
  before: readonly Item[],
  after: readonly Item[],
  aspect: (item: Item) => unknown,
): string[] {
  return before
    .filter((old) => !after.some((item) => item.id === old.id && isDeepStrictEqual(aspect(item), aspect(old))))
    .map(({ id }) => id);
}

/** The old scenarios that may change or go: those of a requirement, route or page that has changed or gone. */
export function openToChange(previous: AppSpec, { plan, blueprint }: Design): string[] {
  const requirements = alteredIds(previous.plan.requirements, plan.requirements, ({ text, proof }) => [text, proof]);
  const routes = alteredIds(previous.blueprint.routes, blueprint.routes, ({ method, path }) => [method, path]);
  const pages = alteredIds(previous.blueprint.pages, blueprint.pages, ({ path }) => path);
  return regressionSuite(previous)
    .filter((scenario) => {
      const uses = scenarioUses(scenario, previous.blueprint);
      return (
        scenario.kind !== "test" ||
        scenario.covers.some((id) => requirements.includes(id)) ||
        uses.routes.some((id) => routes.includes(id)) ||
        uses.pages.some((id) => pages.includes(id))
      );
    })
    .map(({ id }) => id);
}

/**
 * A new requirement can overrule an old scenario of another, as a new field does an exact match. Such a scenario may
 * change, though not go, by naming that requirement beside all those that it covered.
 */
export function overruled(previous: AppSpec, { plan, scenarios }: Pick<AppSpec, "plan" | "scenarios">): string[] {
  const fresh = alteredIds(plan.requirements, previous.plan.requirements, ({ text }) => text);
  const keepsCover = ({ id, covers }: Scenario): boolean =>
    previous.scenarios.some((old) => old.id === id && old.covers.every((requirement) => covers.includes(requirement)));
  return scenarios
    .filter((scenario) => keepsCover(scenario) && scenario.covers.some((id) => fresh.includes(id)))
    .map(({ id }) => id);
}

export function suiteChanges(
  before: readonly Scenario[],
  after: readonly Scenario[],
): { changed: string[]; retired: string[] } {
  const altered = alteredIds(before, after, (scenario) => scenario);
  const kept = new Set(after.map(({ id }) => id));
  return { changed: altered.filter((id) => kept.has(id)), retired: altered.filter((id) => !kept.has(id)) };
}

/** Refuses a change to any scenario of `before` that `allowed` does not name. */
export function checkFrozen(
  before: Pick<WrittenSuite, "scenarios" | "origins">,
  after: readonly Scenario[],
  allowed: readonly string[],
  exit = "",
): Finding[] {
  const { changed, retired } = suiteChanges(before.scenarios, after);
  const hintFor = (id: string): string =>
    before.origins.has(id)
      ? `Put its text and its helpers back as they were, and put new checks in a scenario with a new id. ${exit}`.trim()
      : `Send it again as it was, and put new checks in a scenario with a new id. ${exit}It was: ${JSON.stringify(before.scenarios.find((old) => old.id === id))}`;
  return [...changed, ...retired]
    .filter((id) => !allowed.includes(id))
    .map((id) => ({
      code: "scenario_frozen",
      message: `Scenario ${id} is frozen, and nothing that it rests on has changed.`,
      hint: hintFor(id),
      scenario: id,
    }));
}
