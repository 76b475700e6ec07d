import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readNote } from "../../src/agents/notes.ts";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { describeFindings } from "../../src/domain/finding.ts";
import { planSchema } from "../../src/domain/plan.ts";
import { actionSchemas, type Scenario, stepSchemas } from "../../src/domain/scenario.ts";
import { findVacuous } from "../../src/proof/scenario/vacuity.ts";
import { expandSources } from "../../src/proof/suite/expand.ts";
import { checkScenarios, parseScenario } from "../../src/rules/scenario/gates.ts";
import { MATCH_OPERATORS } from "../../src/rules/scenario/matchers.ts";
import { checkSteps } from "../../src/rules/scenario/step-gates.ts";
import { checkTallies } from "../../src/rules/scenario/tallies.ts";
import { VALUE_OPERATORS } from "../../src/rules/scenario/templates.ts";
import { scenarioUses } from "../../src/rules/scenario/uses.ts";
import { addParcel, depotBlueprint, listParcels, scenarioOf } from "../support/depot.ts";

const notes = readNote("scenarios");
const example = Object.fromEntries(
  [...notes.matchAll(/```js (\S+)\n(.*?)```/gs)].map(([, name, text]) => [name, text]),
);

const route = (id: string, method: string, path: string, statuses: number[], body?: object) => ({
  ...{ id, method, path, statuses, body },
  handler: "src/tools.js#handle",
  does: id,
});
const blueprint = blueprintSchema.parse({
  secrets: [{ name: "DESK_KEY", kind: "token", purpose: "For the desk" }],
  routes: [
    route("add-tool", "POST", "/api/tools", [201], { kind: "json", maxBytes: 1000 }),
    route("list-tools", "GET", "/api/tools", [200]),
    route("borrow", "POST", "/api/tools/:id/loan", [200, 409]),
  ],
  pages: [{ id: "shelf", path: "/", file: "public/index.html", labels: [], does: "Lists tools" }],
  files: [{ path: "src/tools.js", task: "all", purpose: "Tools" }],
});
const plan = planSchema.parse({
  summary: "Lends tools.",
  requirements: [{ id: "R1", text: "One borrower.", sentences: ["S1"], proof: "scenario" }],
  tasks: [],
});
const list = { http: "GET /api/tools", route: "list-tools", expect: { json: { tools: { $type: "array" } } } };
const expanded = await expandSources(example, blueprint);
if ("findings" in expanded) throw new Error(describeFindings(expanded.findings));
const examples = expanded.yielded.map(({ scenario }) => scenario);
const lending = examples[0] as Scenario;
const seed = scenarioOf([list], { id: "seed", kind: "seed" });
const smoke = (step: object = list) => scenarioOf([step], { id: "smoke", kind: "smoke" });
const upgrade = scenarioOf([{ ...list, route: "old" }, { upgrade: true }, list], { kind: "upgrade" });
const suite = [lending, seed, smoke()];

const codesOf = (scenarios: Scenario[], change = false) =>
  checkScenarios(scenarios, plan, blueprint, { change }).map(({ code }) => code);

test("the tester's notes are short, name the whole language, and hold an example that passes every gate", async () => {
  expect(notes.length).toBeLessThanOrEqual(11_500);
  const words = [...Object.keys(stepSchemas), ...Object.keys(actionSchemas), ...MATCH_OPERATORS, ...VALUE_OPERATORS];
  expect(words.filter((word) => !notes.includes(word))).toEqual([]);
  expect([...codesOf(examples), ...codesOf(suite)]).toEqual([]);
  expect(await findVacuous(examples, blueprint, "seed")).toEqual([]);
});

test.each<[string, Scenario[], string[], boolean?]>([
  ["no seed or smoke", [lending], ["seed_count", "smoke_count"]],
  ["a repeated id", [...suite, lending], ["duplicate_scenario"]],
  [
    "cover by the seed alone",
    [seed, smoke()],
    ["requirement_uncovered", "route_unexercised", "route_unexercised", "page_unexercised"],
  ],
  ["an unknown requirement", [...suite, scenarioOf([list], { covers: ["R9"] })], ["unknown_requirement"]],
  [
    "a smoke with a key",
    [lending, seed, smoke({ ...list, headers: { a: "{{secret.DESK_KEY}}" } })],
    ["smoke_not_safe"],
  ],
  ["an upgrade of a new app", [...suite, upgrade], ["bad_upgrade"]],
  ["an upgrade from a route that is gone", [...suite, upgrade], [], true],
  ["too many", Array(201).fill(lending), ["too_many_scenarios"]],
])("a suite with %s", (_, scenarios, codes, change) => {
  expect(codesOf(scenarios, change)).toEqual(codes);
});

test.each<[string, object]>([
  ["unknown_route", addParcel("a", { route: "add" })],
  ["route_mismatch", addParcel("a", { route: "sign-in" })],
  ["route_mismatch", addParcel("a", { route: "none" })],
  ["route_mismatch", addParcel("a", { http: "POST /api/parcels/{{fresh.a}}/claim", route: "sign-in" })],
  ["undeclared_status", addParcel("a", { expect: { status: 409 } })],
  ["undeclared_status", addParcel("a", { each: [{ is: 413 }, { is: 422 }], expect: { status: "{{row.is}}" } })],
  ["bad_request_line", listParcels([], { http: "GET https://example.com/" })],
  ["bad_body", listParcels([], { json: {} })],
  ["no_expectation", addParcel("a", { expect: {} })],
  ["bad_step", addParcel("a", { together: 3, expect: { tally: [{ count: 2, status: 201 }] } })],
  ["unknown_variable", addParcel("{{label}}")],
  ["unknown_variable", addParcel("{{id}}", { save: { id: "json.id" } })],
  ["unknown_variable", addParcel("{{row.b}}", { each: [{ a: 1 }] })],
  ["unknown_variable", addParcel("{{now+1y}}")],
  ["unknown_secret", addParcel("{{secret.OTHER}}")],
  ["unknown_actor", addParcel("a", { as: "ann" })],
  ["bad_operator", listParcels({ $length: 1 })],
  ["bad_operator", addParcel({ $repeat: "x", times: 1e12 })],
  ["bad_pattern", listParcels({ $re: "(" })],
  ["bad_capture", addParcel("a", { save: { id: "body.id" } })],
  ["unknown_mock", { calls: "courier", expect: [] }],
  ["unknown_binding", { store: "r2", expect: { count: 0 } }],
  ["unknown_table", { store: "DB", table: "boxes", expect: { count: 0 } }],
  ["unknown_schedule", { cron: "5 * * * *" }],
  ["unknown_socket", { ws: "a", silent: "1s" }],
  ["unknown_page", { browser: [{ goto: "/" }], pages: ["admin"] }],
])("%s: %j", (code, step) => {
  expect(checkSteps(scenarioOf([step]), depotBlueprint).map((finding) => finding.code)).toEqual([code]);
});

test("reading a scenario gives every error at once, each about the verb that was meant", () => {
  const steps = [{ ...list, expects: {} }, { wait: "1s" }, { browser: [{ fill: "Name" }], pages: ["shelf"] }];
  const parsed = parseScenario({ id: "typos", steps });
  expect("findings" in parsed && parsed.findings.map(({ message }) => message)).toEqual([
    "Scenario typos: name: this is missing.",
    'Scenario typos: step 1: Unrecognized key: "expects"',
    "Scenario typos: step 2 has no verb (keys: wait).",
    "Scenario typos: step 3, action 1, with: this is missing.",
  ]);
});

test("a scenario that is too deep or too long is refused unread", () => {
  for (const json of [JSON.parse(`${"[".repeat(5000)}${"]".repeat(5000)}`), "x".repeat(50_000)]) {
    expect(parseScenario({ steps: [{ json }] })).toMatchObject({ findings: [{ code: "scenario_too_large" }] });
  }
});

test("no value makes the parser or the gates throw", async () => {
  const keys = ["http", "route", "as", "json", "headers", "multipart", "expect", "save", "keep", "each"];
  const anywhere = fc.property(fc.constantFrom(...keys), fc.jsonValue(), fc.boolean(), (key, value, isInRow) => {
    const step = isInRow ? { ...list, [key]: "{{row.a}}", each: [{ a: value }] } : { ...list, [key]: value };
    const parsed = parseScenario({ id: "any", name: "any", steps: [step] });
    return "findings" in parsed ? parsed.findings.length > 0 : Array.isArray(checkSteps(parsed.scenario, blueprint));
  });
  await fc.assert(anywhere, { seed: 1, numRuns: 300 });
});

test("a scenario uses what it names, what its pages call, and the background work that it waits for", () => {
  const page = { browser: [{ goto: "/" }], pages: ["home"] };
  const uses = (...steps: object[]) => scenarioUses(scenarioOf(steps), depotBlueprint);
  expect(uses(addParcel("a"), page, { cron: "0 * * * *" })).toEqual({
    routes: ["add-parcel", "remove-parcel"],
    pages: ["home"],
    triggers: ["sweep"],
    unrouted: false,
  });
  expect(uses({ ...list, route: "none" }, { advance: "1m" })).toMatchObject({ triggers: ["deliver"], unrouted: true });
});

test.each([
  ["each expects to win", [200, 200], ["bad_step"]],
  ["none expects anything", [undefined, undefined], []],
  ["each expects its own part of the tally", [200, 409], []],
  ["one expects what the tally lacks", [404, undefined], ["bad_step"]],
])("a race with one winner, in which %s", (_, statuses, codes) => {
  const parallel = statuses.map((status) => ({ http: "GET /", route: "list", ...(status && { expect: { status } }) }));
  const tally = [200, 409].map((status) => ({ count: 1, status }));
  expect(checkTallies([scenarioOf([{ parallel, expect: { tally } }])]).map(({ code }) => code)).toEqual(codes);
});
