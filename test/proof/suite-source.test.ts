import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { scenarioListing, wholeSuite } from "../../src/agents/prompts/suite.ts";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { describeFindings } from "../../src/domain/finding.ts";
import type { Files } from "../../src/domain/spec.ts";
import { findVacuous } from "../../src/proof/scenario/vacuity.ts";
import { draftOf, openSuite, readDraft } from "../../src/proof/suite/drafts.ts";
import { expandSources } from "../../src/proof/suite/expand.ts";
import { checkSteps } from "../../src/rules/scenario/step-gates.ts";
import { followers } from "../../src/rules/suite/followers.ts";
import { spellOutEdits, suitePatch, withSourceChanges } from "../../src/rules/suite/sources.ts";
import { depotBlueprint, listParcels, scenarioOf } from "../support/depot.ts";
import { wallBlueprint } from "../support/wall-app.ts";
import { asFiles, wallSources } from "../support/wall-suite.ts";

const blueprint = blueprintSchema.parse(wallBlueprint);
const inScenario = (body: string): Files => ({ "a.js": `scenario("a", "A", "R1", () => {\n${body}\n});` });

async function scenariosOf(sources: Files, app = blueprint) {
  const expanded = await expandSources(sources, app);
  if ("findings" in expanded) throw new Error(describeFindings(expanded.findings));
  return expanded.yielded.map(({ scenario }) => scenario);
}

const suiteOf = async (sources: Files) => openSuite({ scenarios: await scenariosOf(sources), sources, blueprint });

const edited = (file: keyof typeof wallSources, from: string, to: string): Files => ({
  ...wallSources,
  [file]: wallSources[file].replace(from, to),
});

test("each word writes the step that it stands for, with its route", async () => {
  const body = `
    setup({ frozen: true });
    mock("out", "POST https://courier.example.com/*", { status: 200 });
    const ann = actor("ann", { timeZone: "Asia/Tokyo" });
    const id = ann.post("/api/parcels", { label: "a" }).is(201, { label: /^A/i }).save("json.id");
    together(() => [ann, visitor].map((one) => one.post(\`/api/parcels/\${id}/claim\`))).tally({ 200: 1, 409: 1 });
    const each = actor("p{{i}}").get("/nowhere").with({ times: 2 }).is(404).save("text", /(.+)/, "json.error");
    ann.copy("bob").delete(\`/api/parcels/\${each}\`).with({ times: 2 }).is(204);
    ann.socket("/api/bell/a").send("x").gets({ rang: "x" });
    const page = ann.browse("home").goto("/").fill("Label", "b", { in: "c" }).see(["d", "e"]);
    advance("1h");
    page.reload();
    calls("out", { text: has("f") }).is({ $len: 0 });
    store("DB", { text: lacks("g", "h") }, "parcels");
    assert((n) => n + 1, [id], 2);`;
  const [scenario] = await scenariosOf(inScenario(body), depotBlueprint);
  const claim = { http: "POST /api/parcels/{{id_1}}/claim", route: "claim" };
  const page = { as: "ann", pages: ["home"] };
  expect(scenario).toMatchObject({
    covers: ["R1"],
    frozen: true,
    actors: { ann: { timeZone: "Asia/Tokyo" }, bob: {} },
  });
  expect(scenario?.steps).toMatchObject([
    { route: "add-parcel", expect: { status: 201, json: { label: { $re: "(?i)^A" } } }, save: { id_1: "json.id" } },
    { parallel: [{ ...claim, as: "ann" }, claim], expect: { tally: [{ count: 1, status: 200 }, { status: 409 }] } },
    { route: "none", save: { "text_2_{{i}}": { from: "text", re: "(.+)", parse: "json.error" } } },
    { copyActor: "ann", to: "bob" },
    { as: "bob", route: "remove-parcel" },
    { ws: "socket_3", route: "listen" },
    { ws: "socket_3", send: "x" },
    { ws: "socket_3", expect: { json: { rang: "x" } } },
    { ...page, browser: [{ goto: "/" }, { fill: "Label", with: "b", in: "c" }, { see: "d" }, { see: "e" }] },
    { advance: "1h" },
    { ...page, browser: [{ reload: true }] },
    { calls: "out", where: { text: { $contains: "f" } }, expect: { $len: 0 } },
    { store: "DB", table: "parcels", expect: { text: { $all: [{ $not: { $contains: "g" } }, {}] } } },
    { assert: "(n) => n + 1", of: ["{{id_1}}"], expect: 2 },
  ]);
  expect(scenario && checkSteps(scenario, depotBlueprint)).toEqual([]);
});

test("a caller adds to a helper's request, or expects another answer", async () => {
  const body = `
    const add = () => visitor.post("/api/parcels", {}).with({ headers: { a: "1" } }).is(201, { id: 1 }, { text: /x/ });
    add().with({ headers: { b: "2" } }).is(201, { label: "a" });
    add().is(201, null, { headers: { c: "3" } });
    add().is(400);
    add().with({ together: 2 }).tally({ 201: 1, 409: 1 });
    visitor.get("/api/parcels?q=" + encodeURIComponent("& {{fresh.a}} %")).is(200);`;
  const [{ steps = [] } = {}] = await scenariosOf(inScenario(body), depotBlueprint);
  expect(steps.map((step) => "expect" in step && step.expect)).toEqual([
    { status: 201, json: { id: 1, label: "a" }, text: { $re: "x" } },
    { status: 201, json: { id: 1 }, text: { $re: "x" }, headers: { c: "3" } },
    { status: 400 },
    { tally: [201, 409].map((status) => ({ count: 1, status })) },
    { status: 200 },
  ]);
  expect(steps[0]).toMatchObject({ headers: { a: "1", b: "2" } });
  expect(steps[4]).toMatchObject({ http: "GET /api/parcels?q=%26%20{{fresh.a}}%20%25" });
});

test.each<[string, Files, RegExp]>([
  ["the clock", inScenario("Date.now()"), /^a.js:2.*no clock/],
  ["the clock, by a date's constructor", inScenario("new (new Date(0).constructor)()"), /no clock/],
  ["the time zone", inScenario("new Date(0).getHours()"), /no time zone/],
  ["randomness", inScenario("Math.random()"), /^a.js:2.*no randomness/],
  ["the host", inScenario('scenario.constructor("return process")()'), /'process' is not defined/],
  ["the network", inScenario("fetch"), /'fetch' is not defined/],
  ["a module of the host", { "a.js": 'import "node:fs";' }, /^a.js: There is no file node:fs/],
  ["a missing export", { "a.js": 'import { x } from "./b.js";', "b.js": "" }, /export 'x'/],
  ["bad syntax", { "a.js": "\n\nconst = 1;" }, /^a.js:3/],
  ["endless recursion", inScenario("const f = () => f() + 1; f();"), /stack/],
  ["too much memory", { "a.js": "const all = []; for (;;) all.push(new ArrayBuffer(1e7));" }, /out of memory/],
  ["an endless wait", { "a.js": "await new Promise(() => {});" }, /never comes/],
  ["an async scenario", { "a.js": 'scenario("a", "A", "R1", async () => {});' }, /cannot be async/],
  ["a step outside a scenario", { "a.js": "restart();" }, /^a.js:1.*inside/],
  ["a step as a value", inScenario('visitor.get("/x/" + visitor.get("/"));'), /^a.js:2.*not a value/],
  ["arithmetic on a saved value", inScenario('logs(visitor.get("/").is(200).save("text") * 2);'), /with assert/],
  ["a request that expects nothing", inScenario('restart();\nvisitor.get("/");'), /^a.js:3 < a.js:1: .*step 2, expect/],
  ["too many steps", inScenario("for (let i = 0; i < 501; i++) settle();"), /^a.js:1: .*500/],
  ["an upgrade among the rest", inScenario("upgrade(); settle();"), /wrong file/],
  ["forged output", { "a.js": 'globalThis.suiteAsJson = () => "7";' }, /no suite/],
])("%s is refused", async (_, sources, message) => {
  expect(await expandSources(sources, blueprint)).toMatchObject({
    findings: [{ message: expect.stringMatching(message) }],
  });
});

test.each(["for (;;);", '/(a+)+$/.test("a".repeat(60) + "!");', "for (;;) try { for (;;); } catch {}"])(
  "%s is stopped",
  async (source) => {
    const expanded = await expandSources({ "a.js": source }, blueprint, 300);
    expect(expanded).toMatchObject({
      findings: [{ code: "source_failed", message: expect.stringContaining("finish") }],
    });
  },
);

test("a helper's fault is told once, with its line and its caller's", async () => {
  const expanded = await expandSources(
    edited("helpers.js", ".is(201, { text })", ".with({ jsno: 1 }).is(201)"),
    blueprint,
  );
  expect(expanded).toMatchObject({
    findings: [{ message: expect.stringMatching(/^helpers.js:2 < messages.js:7.*jsno/) }],
  });
});

test.each([
  ["(n) => n > limit", /uses limit/],
  ["n => {", /does not parse/],
  ["7", /no plain function/],
])("the function %s is refused before any run", async (assert, message) => {
  const steps = [listParcels([], { save: { n: "status" } }), { assert, of: ["{{n}}"] }];
  expect(await findVacuous([scenarioOf(steps)], depotBlueprint, "seed")).toMatchObject([
    { step: 2, message: expect.stringMatching(message) },
  ]);
});

test("a builder's listing holds its scenarios and their helpers, and nothing of a hidden one", async () => {
  const loop = `for (const id of ["shown-row", "secret-row"]) scenario(id, "A row", "R1", () => settle());`;
  const table = `const bodies = { 'shown-key': () => settle(), 'secret-key': () => restart() };
    scenario('shown-key', 'A key', 'R1', bodies['shown-key']);
    scenario('secret-key', 'A key', 'R1', bodies['secret-key']);`;
  const suite = await suiteOf({ ...wallSources, "rows.js": loop, "keys.js": table });
  const hidden = ["counts", "secret-row", "secret-key"];
  const wanted = suite.scenarios.filter(({ id }) => ["newest-first", "shown-row", "shown-key"].includes(id));
  const listing = scenarioListing(suite, wanted, hidden);
  for (const part of ["pin(text)", "const keeper", '{"id":"shown-row"']) expect(listing).toContain(part);
  expect(listing).not.toMatch(/count|secret-|zebra/);
  expect(wholeSuite(suite)).toMatch(/helpers.js.*newest-first \(R2\) 3\/3/s);
});

test("only a helper that an open scenario uses may carry frozen ones along", async () => {
  const before = await suiteOf(wallSources);
  const stricter = await suiteOf(edited("helpers.js", "is(201, { text })", "is(201, { $exact: { text } })"));
  expect(followers(before, stricter, ["counts"])).toEqual(["newest-first", "newest-again", "counts", "seed"]);
  expect(followers(before, stricter, ["needs-key"])).toEqual([]);
  expect(followers(before, await suiteOf(edited("messages.js", '"zebra"]);\n}', "{}]);\n}")), ["counts"])).toEqual([]);
});

test("data that a person edited stands over its file, and no other data may", async () => {
  const scenarios = (await scenariosOf(wallSources)).map((one) =>
    one.id === "counts" ? { ...one, name: "Mine" } : one,
  );
  const before = await openSuite({ scenarios, sources: wallSources, blueprint });
  const read = (draft: object) => readDraft({ ...draftOf(before), ...draft }, z.object({}), { before, blueprint });
  expect(before.adrift).toEqual(["counts"]);
  const kept = await read({});
  expect("value" in kept && suitePatch(before, kept.value)).toEqual({});
  expect(await read({ scenarios: scenarios.slice(0, 1) })).toMatchObject({
    findings: [{ code: "duplicate_scenario" }],
  });
});

test("an edit needs its old text once, and puts in any new text as it is", async () => {
  const draft = { files: asFiles({ "a.js": "one two two" }) };
  const edit = (old: string, text = "", path = "a.js") => spellOutEdits(draft, { edits: [{ path, old, new: text }] });
  expect([edit("two"), edit("six"), edit("one", "", "b.js")].join()).toMatch(/2 times.*0 times.*not in your draft/);
  const keepsText = (text: string) =>
    expect(edit("one", text)).toEqual({ files: asFiles({ "a.js": `${text} two two` }) });
  await fc.assert(
    fc.property(fc.oneof(fc.string(), fc.constant("$&")), (text) => void keepsText(text)),
    { seed: 1 },
  );
});

test("amendments made side by side to one file are joined", () => {
  const before = "a\nb\nc";
  const changes = ["A\nb\nc", "a\nb\nC"].map((after) => ({ path: "a.js", before, after }));
  expect(withSourceChanges({ "a.js": before }, changes)).toEqual({ "a.js": "A\nb\nC" });
});

test("a helper may export names that a pattern declares", async () => {
  const [{ steps }] = await scenariosOf({
    "helpers.js":
      'export const [ann, bob] = ["ann", "bob"].map((name) => actor(name)), { path } = { path: "/api/messages" };',
    "a.js": 'import { bob, path } from "./helpers.js";\nscenario("a", "A", "R1", () => bob.get(path).is(200));',
  });
  expect(steps).toMatchObject([{ as: "bob", http: "GET /api/messages" }]);
});
