import type { Scenario } from "../../domain/scenario.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { WrittenSuite } from "../../domain/suite.ts";
import { type Change, storageChanged, touchedParts, touchedRequirements } from "../../rules/change/touched.ts";
import { suiteChanges } from "../../rules/scenario/suite-change.ts";
import { scenarioUses } from "../../rules/scenario/uses.ts";
import { supplyNote } from "../supply-notes.ts";
import { changeSections, otherRequirements } from "./change.ts";
import { requirementChanges } from "./design.ts";
import { jsonLines, prompt, section } from "./sections.ts";
import { filesBehind, scenarioListing } from "./suite.ts";
import { scenarioIndex } from "./tester.ts";

/** Room for the files of the scenarios that may change. Past it, the tester reads those that it needs. */
const OPEN_CHARACTERS = 12_000;

export const testerChangeSections = (change: Change): string =>
  prompt(
    changeSections(change, "tester"),
    requirementChanges(change.previous, change.plan),
    section("Testing what is ready-made", supplyNote("testing", change.blueprint)),
  );

/** The scenario that shows the most of the touched routes and pages for its length. */
function nearest(change: Change, scenarios: readonly Scenario[]): Scenario[] {
  const { routes, pages } = touchedParts(change);
  const worth = (scenario: Scenario): number => {
    const uses = scenarioUses(scenario, change.blueprint);
    const shown = [
      ...routes.filter(({ id }) => uses.routes.includes(id)),
      ...pages.filter(({ id }) => uses.pages.includes(id)),
    ];
    return shown.length ** 2 / JSON.stringify(scenario).length;
  };
  return scenarios
    .filter(({ kind }) => kind === "test")
    .sort((a, b) => worth(b) - worth(a))
    .slice(0, 1);
}

function suiteSections(change: Change, suite: WrittenSuite, open: readonly Scenario[]): string {
  const shown = filesBehind(suite, open).length <= OPEN_CHARACTERS ? open : [];
  const example = shown.length > 0 ? [] : nearest(change, suite.scenarios);
  return prompt(
    section("The scenarios so far, all passing. look_up gives their steps", scenarioIndex(suite.scenarios)),
    section("Their files, whose names are taken. read_file gives them", Object.keys(suite.sources).join(", ")),
    section(
      shown.length > 0
        ? "Helpers that you can import, and the scenarios most likely to change"
        : "Helpers that you can import",
      filesBehind(suite, shown),
    ),
    section("One of them, to show how this app is set up and used", scenarioListing(suite, example, [])),
  );
}

export const bugPrompt = (change: Change, suite: WrittenSuite): string =>
  prompt(
    testerChangeSections(change),
    otherRequirements(change.plan.requirements, touchedRequirements(change)),
    suiteSections(change, suite, []),
    section(
      "Your job",
      `A fault has been reported. In a new file, write one short scenario that does what the report describes and expects what should happen. It covers the requirement that the fault breaks, and every new one. Leave the other scenarios as they are.
Code runs it on the app as it is today, where it must fail for the reported reason and no other, so keep to steps that you know to work until the one that shows the fault. A builder then makes it pass, and it stays in the suite. If it passes today, you are told so and may try another way.`,
    ),
  );

/** `upgraded` is the version that upgrade scenarios start on. `open` are the scenarios that may be replaced. */
export function featurePrompt(change: Change, suite: WrittenSuite, upgraded: AppSpec, open: readonly string[]): string {
  const stores = storageChanged(upgraded.blueprint, change.blueprint);
  const likely = suite.scenarios.filter(({ id, kind }) => open.includes(id) && (kind === "test" || stores));
  const oldRoutes = upgraded.blueprint.routes.map(({ id, method, path }) => ({ id, method, path }));
  return prompt(
    testerChangeSections(change),
    suiteSections(change, suite, likely),
    section(
      "Your job",
      `This app exists and may be live, and your draft is its regression suite. Send only the difference, in this answer: the helpers and the example are all that a new file needs.
- In a new file, add a few short scenarios for new and changed requirements, and one showing that each removed feature is gone.
- Mend an old scenario only if the change makes it wrong, keeping whatever it checks that still holds. You may replace or remove these: ${open.join(", ")}. Any other can only be replaced, and must then add to its covers the new or changed requirement that overrules it. A builder will report one that you miss.
- ${stores ? "What is stored changes. Extend the seed to it, and add" : "Only if values are now stored in another shape, add"} a scenario in upgrade.js: fill the old version through its API, upgrade(), then check that the old data is whole and works with the new features.`,
    ),
    section("The old version's routes", stores ? jsonLines(oldRoutes) : ""),
  );
}

/** For the judge: the scenarios that are new or changed, and the names of the rest. */
export function suiteDifference(before: WrittenSuite, after: WrittenSuite): string {
  const { changed, retired } = suiteChanges(before.scenarios, after.scenarios);
  const { fresh = [], same = [] } = Object.groupBy(after.scenarios, ({ id }) =>
    changed.includes(id) || !before.scenarios.some((old) => old.id === id) ? "fresh" : "same",
  );
  return prompt(
    section("New and changed scenarios", scenarioListing(after, fresh, [])),
    section("Removed", scenarioIndex(before.scenarios.filter(({ id }) => retired.includes(id)))),
    section("Unchanged", same.map(({ id, covers }) => `${id} (${covers.join(" ")})`).join(", ")),
  );
}
