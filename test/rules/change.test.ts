import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { changeSections } from "../../src/agents/prompts/change.ts";
import { instructions } from "../../src/agents/prompts/instructions.ts";
import { sorterPrompt } from "../../src/agents/prompts/sorter.ts";
import { sortingSchema } from "../../src/domain/change.ts";
import { packagePath } from "../../src/domain/package-root.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import { openSuite } from "../../src/proof/suite/drafts.ts";
import { expandSources } from "../../src/proof/suite/expand.ts";
import { carryPlan } from "../../src/rules/change/carry-plan.ts";
import { textDiff } from "../../src/rules/change/diff.ts";
import { withRenames } from "../../src/rules/change/rename.ts";
import { revert } from "../../src/rules/change/revert.ts";
import { checkSorting, longerWay } from "../../src/rules/change/sorting.ts";
import { applyEdits } from "../../src/rules/change/vision-edit.ts";
import { planWarning } from "../../src/rules/change/warnings.ts";
import { checkPlan } from "../../src/rules/plan/gates.ts";
import { readAppSpec } from "../../src/store/app/spec.ts";
import { requestedVision } from "../../src/workflows/app-state/next-vision.ts";

const wishboard = readAppSpec(packagePath("test", "corpus", "wishboard"));
const filesOf = ({ blueprint }) => blueprint.files.map(({ path }) => path);
const GREEN = { old: "work on a phone.", new: "work on a phone. The header is green." };
const sortingOf = (more: object) =>
  sortingSchema.parse({ path: "look", summary: "Restyle", edits: [GREEN], files: ["public/app.css"], ...more });
const edited = (spec, { edits }) => requestedVision(spec.vision, applyEdits(spec.vision.text, edits).text, true);

test.each([
  ["a look", {}, false, []],
  ["a bug with no edit", { path: "bug", edits: [] }, false, []],
  ["a look that leaves the vision as it is", { edits: [] }, false, ["bad_vision_edit"]],
  ["an edit that fits twice", { edits: [{ old: "wish", new: "idea" }] }, false, ["bad_vision_edit"]],
  ["a file that the app lacks", { files: ["../.env"] }, false, ["unknown_part"]],
  ["serving what was not attached", { serve: ["public/x.png"] }, false, ["unknown_part"]],
  ["a bug in no file", { path: "bug", files: [] }, false, ["unknown_part"]],
  ["a bug from the live app", { path: "bug", edits: [] }, true, []],
  ["a feature from the live app", { path: "feature" }, true, ["evidence_obeyed"]],
  ["an edit from the live app", { path: "bug" }, true, ["evidence_obeyed"]],
])("the sorting's gate, on %s", (_, more, hasEvidence, codes) => {
  const given = { previous: wishboard, files: filesOf(wishboard), request: { attached: [], hasEvidence } };
  expect(checkSorting(sortingOf(more), given).map(({ code }) => code)).toEqual(codes);
});

test.each([
  ["stays a look", {}, undefined],
  ["touches the Worker", { files: ["public/app.css", "src/wishes.js"] }, /src\/wishes/],
  ["touches a migration", { files: ["migrations/0002_board.sql"] }, /migrations/],
  ["changes a limit", { edits: [{ old: "20 per page", new: "50 per page" }] }, /R18/],
  ["takes a rule out", { edits: [{ old: " Double clicks must not count twice.", new: "" }] }, /R16/],
])("a look that %s", (_, more, why) => {
  const sorting = sortingOf(more);
  expect(longerWay(sorting, wishboard, edited(wishboard, sorting))).toEqual(why && expect.stringMatching(why));
});

describe("renaming a label", () => {
  const renames = [{ from: "Vote", to: "Upvote" }];

  test("reaches the pages and what scenarios look for, and no route, prose or request", () => {
    const { blueprint, scenarios } = withRenames(wishboard, renames);
    expect(blueprint.pages[0].labels).toContain('button "Upvote for <title>"');
    expect(blueprint.conventions).toContain('Vote button: accessible name "Upvote for <title>"');
    expect(blueprint.routes).toEqual(wishboard.blueprint.routes);
    expect(JSON.stringify(scenarios)).not.toContain('"Vote for');
  });

  test("leaves what people typed alone, and keeps the tester's file in step with its data", async () => {
    const source = `scenario("vote", "Vote works", "R15", () => {
      const title = "Vote early";
      visitor.browse("board").goto("/").fill("Title", title).click(\`Vote for \${title}\`).see("Voters");
    });`;
    const { yielded } = await expandSources({ "vote.js": source }, wishboard.blueprint);
    const spec = {
      ...wishboard,
      sources: { "vote.js": source },
      scenarios: yielded.map(({ scenario }) => scenarioSchema.parse(scenario)),
    };
    const renamed = withRenames(spec, renames);
    expect(renamed.scenarios[0].steps[0].browser.slice(1)).toEqual([
      { fill: "Title", with: "Vote early" },
      { click: "Upvote for Vote early" },
      { see: "Voters" },
    ]);
    expect((await openSuite(renamed)).adrift).toEqual([]);
  });
});

test("after twenty changes the plan is sound, the vision is one document, and no prompt has grown", () => {
  let spec = wishboard;
  const sizes = new Set<string>();
  for (let change = 10; change < 30; change++) {
    const edits = [
      change === 10
        ? { ...GREEN, new: `${GREEN.old} The header is #0a${change}0a.` }
        : { old: `#0a${change - 1}0a`, new: `#0a${change}0a` },
    ];
    const sorting = sortingOf({ edits });
    const request = { text: `Make the header #0a${change}0a` };
    const vision = edited(spec, sorting);
    const plan = carryPlan(spec, vision, sorting);
    expect([longerWay(sorting, spec, vision), checkPlan(plan, vision.sentences, spec.plan)]).toEqual([undefined, []]);
    const prompts = [
      sorterPrompt({ previous: spec, vision, files: filesOf(spec), request, attached: [] }),
      changeSections({ previous: spec, vision, plan, blueprint: spec.blueprint, sorted: sorting, request }),
    ];
    if (change > 10) sizes.add(prompts.map(({ length }) => length).join());
    spec = { ...spec, vision, plan };
  }
  expect(sizes.size).toBe(1);
  expect(spec.vision.text).toBe(wishboard.vision.text.replace(GREEN.old, `${GREEN.old} The header is #0a290a.`));
  expect(spec.plan.requirements).toHaveLength(wishboard.plan.requirements.length + 1);
});

test("the first turn is short on an app with a four-page vision, 60 routes, 15 pages and 60 files", () => {
  const { routes, pages, files } = wishboard.blueprint;
  const times = (count, all) => Array.from({ length: count }, (_, index) => all[index % all.length]);
  const blueprint = {
    ...wishboard.blueprint,
    routes: times(60, routes),
    pages: times(15, pages),
    files: times(60, files),
  };
  const vision = { ...wishboard.vision, text: wishboard.vision.text.repeat(10).slice(0, 12_000) };
  const previous = { ...wishboard, vision, blueprint };
  const asked = sorterPrompt({
    previous,
    vision,
    files: filesOf(previous),
    request: { text: "Go green" },
    attached: [],
  });
  // The tools' schemas take up to 3,000 more.
  expect(instructions.sorter().length + asked.length).toBeLessThan(27_000);
});

test("a vision that brings back what a request took out is warned of", () => {
  const sorting = sortingOf({ edits: [{ old: " Double clicks must not count twice.", new: "" }] });
  const built = { ...wishboard, vision: edited(wishboard, sorting) };
  const stale = requestedVision(built.vision, wishboard.vision.text, true);
  expect(planWarning(built, built.plan, stale)?.message).toContain('again says "Double clicks');
  expect(planWarning(built, built.plan, built.vision)).toBeUndefined();
});

const lines = fc
  .array(fc.constantFrom("a", "b", "c", "é", " "), { maxLength: 12 })
  .map((all) => all.map((line) => `${line}\n`).join(""));

test("a diff with all its context holds both texts", async () => {
  const side = (diff: string, mark: string) =>
    diff
      .split("\n")
      .flatMap((line) => ([" ", mark].includes(line[0]) ? [`${line.slice(1)}\n`] : []))
      .join("");
  const holds = fc.property(lines, lines, (before, after) => {
    const diff = textDiff(before, after, 100);
    expect([side(diff, "-"), side(diff, "+")]).toEqual(before === after ? ["", ""] : [before, after]);
  });
  await fc.assert(holds, { seed: 18 });
});

test.each([
  ["an untouched file goes back", "1\n2\n3\n", "1\nb\n3\n", "1\nb\n3\n", "1\n2\n3\n"],
  ["an edit elsewhere stays", "1\n2\n3\n", "1\nb\n3\n", "1\nb\n3\nmine\n", "1\n2\n3\nmine\n"],
  ["an added file goes", undefined, "new", "new", undefined],
  ["a deleted file returns", "old", undefined, undefined, "old"],
  ["an edit of the same line clashes", "1\n2\n3\n", "1\nb\n3\n", "1\nmine\n3\n", "clash"],
  ["an edit of an added file clashes", undefined, "new", "mine", "clash"],
])("in an undo, %s", (_, before, after, now, expected) => {
  const tree = (text?: string) => (text === undefined ? {} : { file: Buffer.from(text) });
  const { files, clashes } = revert({ before: tree(before), after: tree(after), now: tree(now) }, () => false);
  expect(clashes.length > 0 ? "clash" : files.file && Buffer.from(files.file).toString()).toBe(expected);
});
