import { expect, test } from "vitest";
import { routeSchema } from "../../src/domain/blueprint.ts";
import { checkHttp } from "../../src/rules/blueprint/http-gates.ts";
import { checkWaivers } from "../../src/rules/blueprint/waivers.ts";
import { lostCount } from "../../src/rules/probes/counts.ts";
import { fieldAt } from "../../src/rules/probes/fields.ts";
import { Origins } from "../../src/rules/probes/origins.ts";
import { unstartedProbes } from "../../src/workflows/stages/probe-starts.ts";
import { choirSpec } from "../support/choir-spec.ts";

const { blueprint } = choirSpec;
const fields = (...list: object[]) => ({ body: { kind: "json", maxBytes: 99, fields: list } });

test.each<{ name: string; route: object; says?: string }>([
  { name: "a preflight", route: { method: "OPTIONS" } },
  { name: "a guarded preflight", route: { method: "OPTIONS", scheme: "singer" }, says: "carries no credential" },
  { name: "optional sign-in", route: { scheme: "singer", signIn: "optional" } },
  { name: "optional sign-in with no scheme", route: { signIn: "optional" }, says: "scheme" },
  {
    name: "optional sign-in to private records",
    route: { scheme: "singer", signIn: "optional", scope: "user" },
    says: "lets anyone in",
  },
  { name: "roles", route: { scheme: "singer", roles: ["leader"], statuses: [200, 403] } },
  { name: "roles with no refusal", route: { scheme: "singer", roles: ["leader"] }, says: "never answers 403" },
  {
    name: "nested fields",
    route: fields({ name: "a", type: "array", maxItems: 3 }, { name: "a[].b", type: "text", maxLength: 5 }),
  },
  {
    name: "a field inside a string",
    route: fields({ name: "a", type: "text" }, { name: "a.b", type: "text" }),
    says: "lies inside a",
  },
  { name: "a length on a number", route: fields({ name: "a", type: "number", maxLength: 5 }), says: "does not fit" },
  { name: "limits that cross", route: fields({ name: "a", type: "number", min: 2, max: 1 }), says: "no value fits" },
])("a route with $name", ({ route, says }) => {
  const added = routeSchema.parse({
    id: "x",
    method: "POST",
    path: "/x",
    handler: "src/x.js#x",
    statuses: [200],
    does: ".",
    ...route,
  });
  const messages = checkHttp({ ...blueprint, routes: [...blueprint.routes, added] }).map(({ message }) => message);
  expect(messages).toEqual(says ? [expect.stringContaining(says)] : []);
});

test.each([
  { name: "the probe that failed", probe: "race-sing", failed: "race-sing", says: [] },
  { name: "another probe", probe: "race-sing", failed: "limit-sing", says: ["answers no dispute"] },
  { name: "an outsider probe", probe: "outsider-sing", failed: "outsider-sing", says: ["cannot be waived"] },
])("a waiver of $name", ({ probe, failed, says }) => {
  const waived = { ...blueprint, waivers: [{ probe, reason: "The vision asks." }] };
  const findings = checkWaivers(waived, blueprint, [{ code: "probe_failed", message: "", hint: "", probe: failed }]);
  expect(findings.map(({ message }) => message)).toEqual(says.map((text) => expect.stringContaining(text)));
  expect(checkWaivers(waived, waived, [])).toEqual([]);
});

test.each([
  {
    name: "at first, every probe that is not waived",
    features: ["probe_starts"],
    asked: false,
    owed: ["restart", "outsider"],
  },
  {
    name: "once the tester has been asked, only an essential one",
    features: ["probe_starts"],
    asked: true,
    owed: ["outsider"],
  },
  { name: "in an older recording's replay, none", features: [], asked: false, owed: [] },
])("the release is refused for want of a start: $name", ({ features, asked, owed }) => {
  const probesNotRun = ["restart", "outsider", "race"].map((kind) => ({
    id: kind,
    kind,
    why: "none",
    waived: kind === "race",
  }));
  const run = {
    started: { features },
    releases: [{ proof: "blob" }],
    rulings: asked ? [{ task: "job" }] : [],
    work: new Map([["job", { kind: "starts" }]]),
  };
  const findings = unstartedProbes({ run, json: () => ({ probesNotRun }) } as never);
  expect(findings.map(({ message }) => message)).toEqual(owed.map((id) => `The probe ${id} did not run: none.`));
});

test.each([
  { keys: ["user", "newPassword"], value: "rake", field: { type: "string", sensitive: "password" } },
  { keys: ["user", "passwordHint"], value: "a tool", field: { type: "text", sensitive: "private" } },
  { keys: ["items", "2", "productId"], value: "p1", field: { name: "items[].productId", type: "string" } },
  { keys: ["items", "2", "price"], value: 3, field: { max: 9 } },
])("the field at $keys is declared or inferred", ({ keys, value, field }) => {
  const declared = [
    { name: "user", type: "object", required: true, sensitive: "private" },
    { name: "items[].price", type: "number", required: true, max: 9 },
  ] as const;
  expect(fieldAt(declared, keys, value)).toMatchObject(field);
});

test.each([
  { name: "a count that keeps up", once: 1, all: 5, together: 5, accepted: 5, lost: false },
  { name: "a count that falls behind", once: 1, all: 5, together: 1, accepted: 5, lost: true },
  { name: "a count whose losers were refused", once: 1, all: 5, together: 1, accepted: 1, lost: false },
  { name: "a thing kept once", once: 1, all: 1, together: 1, accepted: 5, lost: false },
  { name: "a thing kept once, stored again", once: 1, all: 1, together: 3, accepted: 5, lost: true },
])("$name is lost: $lost", ({ once, all, together, accepted, lost }) => {
  const counts = (count: number) => new Map([["votes.n", count]]);
  const runs = { before: counts(0), once: counts(once), all: counts(all), together: counts(together) };
  expect(lostCount(runs, 5, accepted) !== undefined).toBe(lost);
});

test.each([
  { name: "JSON", answer: { json: { items: [{ id: 7 }] } }, sent: "7", from: "json.items.0.id" },
  { name: "a redirect", answer: { headers: { location: "/polls/K4" } }, sent: "K4", from: { from: "header.location" } },
  {
    name: "a page",
    answer: { text: '<form action="/polls/a81f3c9e/votes">' },
    sent: "a81f3c9e",
    from: { from: "text" },
  },
])("an id that a page took from $name becomes a saved value", ({ answer, sent, from }) => {
  const scope = { variables: new Map(), secrets: {}, seed: "s", origin: "http://127.0.0.1:1", now: 0 };
  const origins = new Origins({ id: "s", name: "s", kind: "test", covers: [], steps: [] }, scope);
  const step = { http: "GET /", route: "home", expect: {} };
  origins.learn([], { step, response: { headers: {}, text: "", json: undefined, ...answer } });
  expect(origins.inTarget(`/polls/${sent}.csv?sort=new`, "/polls/:poll.csv")).toBe("/polls/{{heard1}}.csv?sort=new");
  expect(step).toMatchObject({ save: { heard1: from } });
});
