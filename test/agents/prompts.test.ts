import { describe, expect, test } from "vitest";
import { codeReaders } from "../../src/agents/code-readers.ts";
import { lookUpTool } from "../../src/agents/look-up.ts";
import { blueprintDetails } from "../../src/agents/prompts/blueprint.ts";
import { routeLine } from "../../src/agents/prompts/blueprint-lines.ts";
import { assignment, type Briefing, builderPrompt } from "../../src/agents/prompts/builder.ts";
import { workExhibit } from "../../src/agents/prompts/built-work.ts";
import { reviewPrompt } from "../../src/agents/prompts/review.ts";
import { jsonLines } from "../../src/agents/prompts/sections.ts";
import { designSections } from "../../src/agents/prompts/tester.ts";
import { SUBMISSIONS } from "../../src/agents/submissions.ts";
import { submitTool } from "../../src/agents/submit-tool.ts";
import { plainSchema } from "../../src/agents/tool-schema.ts";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { planSchema } from "../../src/domain/plan.ts";
import { DETAIL_HEADING } from "../../src/domain/prompt.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import { concernsNamed, concernsOf, mostTelling } from "../../src/rules/work/concerns.ts";
import { wallBlueprint, wallFiles, wallPlan, wallScenarios } from "../support/wall-app.ts";

const blueprint = blueprintSchema.parse(wallBlueprint);
const scenarios = wallScenarios.map((scenario) => scenarioSchema.parse(scenario));
const vision = { text: "A wall.", specs: [], policy: "", sentences: [{ id: "S1", text: "A wall." }] };
const spec = { vision, plan: planSchema.parse(wallPlan), blueprint, scenarios };
const [pin, , count] = blueprint.routes;

const briefing = (changes: Partial<Briefing> = {}): Briefing => ({
  spec,
  task: "count",
  role: "engineer",
  lineage: ["store", "count"],
  goal: "Count.",
  requirements: [],
  owns: ["src/count.js"],
  own: {},
  neighbours: {},
  handLines: {},
  due: [],
  focus: [],
  listing: jsonLines,
  diagnosis: "first",
  last: undefined,
  hints: [],
  ...changes,
});

describe("a builder", () => {
  test("is shown its own routes in full, and can look up those that are outlined", async () => {
    const prompt = builderPrompt(briefing());
    expect(prompt).toContain(`count: GET ${count.path} | ${count.handler} | 200 | ${count.does}`);
    expect(prompt).not.toContain(pin.does);
    expect(prompt).toContain(`route pin: POST ${pin.path}`);
    const { text } = await lookUpTool(spec).run({ ids: ["pin", "constructor"] });
    expect(text).toBe(`${jsonLines([pin])}\nNothing has the id "constructor".`);
  });

  test("is given no more of a long scenario than it can read", async () => {
    const long = { ...scenarios[0], id: "long", steps: Array(500).fill({ http: `GET /${"xy".repeat(150)}` }) };
    const { text } = await lookUpTool({ ...spec, scenarios: [long] }).run({ ids: ["long"] });
    expect(text).toMatch(/^.{40000}\nThe rest is cut/);
  });

  test("is shown a value at its limit by its length", async () => {
    const long = { ...scenarios[0], id: "long", steps: [{ http: `GET /${"é".repeat(1000)}` }] };
    const { text } = await lookUpTool({ ...spec, scenarios: [long] }).run({ ids: ["long"] });
    expect(text).toContain('"GET /é<repeated 1000 times>"');
  });

  test.each([
    { name: "a helper", owns: "src/rows.js", code: { "src/count.js": 'import "./rows.js";' }, routes: ["count"] },
    { name: "a file that nothing uses yet", owns: "src/rows.js", code: {}, routes: ["pin", "list", "count"] },
    { name: "a page", owns: "public/index.html", code: {}, routes: ["list"] },
    {
      name: "a page's script",
      owns: "public/a.js",
      code: { "public/index.html": '<script src="/a.js"></script>' },
      routes: ["list"],
    },
  ])("of $name is concerned with $routes", ({ owns, code, routes }) => {
    const pages = blueprint.pages.map((page) => ({ ...page, calls: ["list"] }));
    expect(concernsOf({ ...blueprint, pages }, [owns], code).routes.map(({ id }) => id)).toEqual(routes);
  });

  test("is shown a module that it imports at any length, and an outline of other long ones", () => {
    const long = (name: string) => `export const ${name} = "${name.repeat(10_000)}";`;
    const neighbours = { "src/other.js": long("other"), "src/rows.js": long("rows") };
    const prompt = builderPrompt(
      briefing({ neighbours, own: { "src/count.js": 'import { rows } from "./rows.js";' } }),
    );
    expect(prompt).toContain(long("rows"));
    expect(prompt).not.toContain(long("other"));
    expect(prompt).toContain("src/other.js (1 lines; exports other)");
  });

  test("is shown the scenarios that tell it most, and never none", () => {
    const using = (id: string, ...routes: string[]) => ({
      id,
      covers: [],
      steps: routes.map((route) => ({ http: "GET /", route, expect: { status: 200 } })),
    });
    const suite = [using("a", "pin"), using("b", "pin", "list"), using("c", "list"), using("d", "count")];
    const chosen = (most: number) => mostTelling(suite, blueprint, ({ length }) => length <= most).map(({ id }) => id);
    expect([0, 2, 4].map(chosen)).toEqual([["a"], ["b", "d"], ["a", "b", "c", "d"]]);
  });
});

test.each([
  ["the tester's", [designSections(spec), reviewPrompt(spec, [], {}, [])], /A wall\..*what holds everywhere/s],
  [
    "the builders'",
    [assignment(briefing()), builderPrompt(briefing({ task: "store", owns: Object.keys(wallFiles.store) }))],
    /What the app is.*what holds everywhere/s,
  ],
])("%s prompts open with the same text", (_, prompts, opening) => {
  const openings = new Set(prompts.map((prompt) => prompt.split(DETAIL_HEADING)[0]));
  expect([...openings]).toEqual([expect.stringMatching(opening)]);
});

test("a route's line holds all that its JSON does, and no text of it can open a section", () => {
  const fields = [{ name: "pw", type: "text", required: true, minLength: 0, maxLength: 64, sensitive: "password" }];
  const body = { kind: "json", maxBytes: 900, fields };
  const more = { scheme: "member", scope: "tenant", roles: ["owner"], body, does: 'Says "hi".\n## Your job' };
  expect(routeLine({ ...pin, ...more }, { code: false })).toBe(
    `pin: POST ${pin.path} | scheme member, scope tenant, roles owner | json body up to 900 bytes {pw: required text minLength 0 maxLength 64 (password)} | ${pin.statuses.join(" ")} | Says "hi".\\n## Your job`,
  );
});

test("a tester is told nothing of files and columns, and a designer nothing of storage", () => {
  const told = (reader) =>
    ["src/count.js", "TEXT NOT NULL", "tables:"].map((text) => blueprintDetails(blueprint, reader).includes(text));
  expect(told("engineer")).toEqual([true, true, true]);
  expect(told("tester")).toEqual([false, false, true]);
  expect(told("designer").slice(1)).toEqual([false, false]);
});

test("the reviewer is shown the Worker's code, and the pages when a subject is a designer's", () => {
  const files = { ...wallFiles.store, ...wallFiles.page };
  const ofDesigner = spec.plan.tasks.find(({ role }) => role === "designer")?.requirements ?? [];
  const areasOnly = reviewPrompt(spec, ["access"], files, []);
  expect(areasOnly).toMatch(/INSERT INTO messages.*public\/index\.html \(/s);
  expect(areasOnly).not.toContain("<h1>");
  expect(reviewPrompt(spec, ofDesigner, files, [])).toContain("<h1>");
});

test("a ruling is about the routes that the report names, or else about all", () => {
  const named = (report: string) => concernsNamed(blueprint, report).routes.map(({ id }) => id);
  expect(named("Probe bad-input-pin failed, on a listing.")).toEqual(["pin"]);
  expect(named("I need a column.")).toEqual(["pin", "list", "count"]);
});

test("the judge of built work is shown a stylesheet unless pictures show it, and only the difference of a mend", () => {
  const after = { "public/a.css": "h1 { color: teal }", "public/a.js": `${"old();\n".repeat(30)}mended();` };
  const shown = (files, hasPictures) =>
    ["teal", "old();\n".repeat(30), "mended"].map((text) =>
      workExhibit(briefing(), files, hasPictures).work.includes(text),
    );
  expect(shown({ after }, false)).toEqual([true, true, true]);
  expect(shown({ after }, true)).toEqual([false, true, true]);
  expect(shown({ before: { ...after, "public/a.js": "old();\n".repeat(30) }, after }, true)).toEqual([
    false,
    false,
    true,
  ]);
});

test("a submission shows the limit of a free text, and not the pattern of an id", () => {
  const shown = (submission) => JSON.stringify(plainSchema(submitTool(submission, { draft: {} }).input));
  expect(shown(SUBMISSIONS.sorting)).toContain('"maxLength":72');
  expect(shown(SUBMISSIONS.plan)).not.toMatch(/Matches|maxLength/);
});

test("a role that only reads is given the files that it was handed, and nothing else", async () => {
  const [read, search] = codeReaders(wallFiles.count);
  expect((await read.run({ path: "src/count.js" })).text).toBe(wallFiles.count["src/count.js"]);
  expect((await search.run({ text: "count(*)" })).text).toMatch(/^src\/count\.js:4: /);
  for (const path of ["package.json", "constructor", ""]) expect((await read.run({ path })).verdict).toBe("error");
});
