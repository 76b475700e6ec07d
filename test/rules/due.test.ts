import * as fc from "fast-check";
import { expect, test } from "vitest";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { planSchema } from "../../src/domain/plan.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import { dueAfter } from "../../src/rules/scenario/due.ts";
import { chooseHidden } from "../../src/rules/scenario/hidden.ts";
import { APP_NAME, appNameFor } from "../../src/rules/vision/app-name.ts";
import { mergePart, partBetween } from "../../src/rules/work/draft.ts";
import { wallBlueprint, wallPlan, wallScenarios } from "../support/wall-app.ts";

const plan = planSchema.parse(wallPlan);
const blueprint = blueprintSchema.parse(wallBlueprint);
const scenarios = wallScenarios.map((scenario) => scenarioSchema.parse(scenario));
const seeded = { seed: 1, numRuns: 200 };
const dueIds = (lineage: string[], suite = scenarios) =>
  dueAfter(lineage, { plan, blueprint, scenarios: suite }).scenarios.map(({ id }) => id);

test.each([
  { lineage: ["store"], expected: ["needs-key", "newest-first", "seed"] },
  { lineage: ["store", "count"], expected: ["needs-key", "newest-first", "counts", "seed", "smoke"] },
  { lineage: ["page"], expected: ["home"] },
])("after $lineage, $expected are due", ({ lineage, expected }) => {
  expect(dueIds(lineage)).toEqual(expected);
});

test.each([
  { http: "GET /", waits: true },
  { http: "GET {{origin}}/?from=mail", waits: true },
  { http: "GET /index.html", waits: true },
  { http: "GET {{savedLink}}", waits: true },
  { http: "GET /no/such/address", waits: false },
])("a plain $http waits for the designer: $waits", ({ http, waits }) => {
  const fetches = scenarioSchema.parse({
    id: "fetches",
    name: "x",
    steps: [{ http, route: "none", expect: { status: 200 } }],
  });
  expect([dueIds(["store"], [fetches]), dueIds(["page"], [fetches])]).toEqual([waits ? [] : ["fetches"], ["fetches"]]);
});

test("a browser step on a page that the Worker renders waits for the designer's scripts", () => {
  const rendered = { id: "tally", path: "/tally", route: "count", labels: [], calls: [], does: "Shows the count" };
  const script = { path: "public/times.js", task: "page", purpose: "Shows local times", exports: [] };
  const opens = scenarioSchema.parse({
    id: "opens",
    name: "x",
    steps: [{ browser: [{ goto: "/tally" }, { see: "0" }], pages: ["tally"] }],
  });
  const due = (lineage: string[], scripts: string[]) => {
    const drawn = { ...blueprint, pages: [{ ...rendered, scripts }], files: [...blueprint.files, script] };
    return dueAfter(lineage, { plan, blueprint: drawn, scenarios: [opens] }).scenarios;
  };
  expect(due(["store", "count"], [])).toEqual([opens]);
  expect(due(["store", "count"], ["/times.js"])).toEqual([]);
  expect(due(["store", "count", "page"], ["/times.js"])).toEqual([opens]);
});

test("at most about a quarter of a suite is hidden, and never a requirement's only cover", async () => {
  await fc.assert(
    fc.property(
      fc.array(fc.subarray(["R1", "R2", "R3", "R4"], { minLength: 1 }), { maxLength: 20 }),
      fc.string(),
      (covers, seed) => {
        const suite = covers.map((ids, index) => ({ ...scenarios[0], id: `s${index}`, covers: ids }));
        const hidden = chooseHidden(
          suite,
          suite.map(({ id }) => id),
          blueprint,
          seed,
        );
        const shown = suite.filter(({ id }) => !hidden.includes(id));
        expect(hidden.length).toBeLessThanOrEqual(Math.round(suite.length / 4));
        expect(new Set(shown.flatMap((scenario) => scenario.covers))).toEqual(new Set(covers.flat()));
      },
    ),
    seeded,
  );
});

test("the part between two drafts turns the one into the other", async () => {
  const items = fc.uniqueArray(fc.record({ id: fc.constantFrom("a", "b", "c:d", "__proto__"), value: fc.nat(2) }), {
    selector: ({ id }) => id,
  });
  const draft = fc.record({ items, note: fc.constantFrom("x", "y") }, { requiredKeys: ["items"] });
  const sorted = ({ items, ...rest }) => ({ ...rest, items: items.toSorted((a, b) => a.id.localeCompare(b.id)) });
  const keys = { items: "id" };
  await fc.assert(
    fc.property(draft, draft, (before, after) => {
      expect(sorted(mergePart(before, partBetween(before, after, keys), keys))).toEqual(sorted(after));
    }),
    seeded,
  );
});

test("any file name gives a usable app name", async () => {
  expect(["Café Menü.md", "2027 plan.txt"].map(appNameFor)).toEqual(["cafe-menu", "app-2027-plan"]);
  await fc.assert(
    fc.property(fc.string({ unit: "grapheme", maxLength: 80 }), (name) => APP_NAME.test(appNameFor(name))),
    seeded,
  );
});
