import { expect, test } from "vitest";
import { platformNotes } from "../../src/agents/notes.ts";
import { PROBE_KINDS } from "../../src/proof/probes/kinds.ts";
import { cachingFault, type Served } from "../../src/rules/probes/caching.ts";
import { changesBetween } from "../../src/rules/probes/changes.ts";
import { boundsIn, nextPages } from "../../src/rules/probes/paging.ts";
import { type Refusal, unearnedChanges } from "../../src/rules/probes/refusals.ts";
import { hashWeakness } from "../../src/rules/probes/tokens.ts";

test("the builders' notes have one line for each kind of probe", () => {
  const notes = platformNotes("engineer") + platformNotes("designer");
  const told = new Set([...notes.matchAll(/^- ([a-z_]+): \S/gm)].map(([, name]) => name));
  expect([...told].sort()).toEqual(PROBE_KINDS.map(({ name }) => name).sort());
});

type Row = Record<string, unknown>;

const tableOf = (name: string, rows: Row[]) => ({
  d1: { DB: { [name]: { columns: [], rows } } },
  kv: {},
  r2: {},
  durableObjects: {},
});

test.each<[string, number, string, Row[], Row[], Partial<Refusal>?]>([
  ["a new record", 1, "orders", [], [{ id: 1 }]],
  ["a changed amount", 1, "accounts", [{ id: 1, balance: 5 }], [{ id: 1, balance: 2 }]],
  ["a removed record", 1, "orders", [{ id: 1 }], []],
  ["an attempt that the route is about", 1, "attempts", [], [{ id: 1 }], { path: "/quiz/attempts" }],
  ["a counted attempt", 0, "login_attempts", [], [{ id: 1 }]],
  ["a count of failures", 0, "users", [{ id: 1, failed_logins: 0 }], [{ id: 1, failed_logins: 1 }]],
  ["a row that says it was declined", 0, "payments", [], [{ id: 1, status: "declined" }]],
  ["a table that success leaves alone", 0, "strikes", [], [{ id: 1 }], { places: ["orders"] }],
  ["a lapsed record cleared away", 0, "pastes", [{ id: 1 }], [], { timeHasPassed: true }],
])("after a refusal, %s is %i fault(s)", (_name, faults, table, before, after, more) => {
  const changes = changesBetween(tableOf(table, before), tableOf(table, after));
  const refusal = { path: "/", changes, places: undefined, limitsRate: false, timeHasPassed: false, ...more };
  expect(unearnedChanges(refusal)).toHaveLength(faults);
});

test.each([
  ["the 100 newest others", [100]],
  ["Show the top ten.", [10]],
  ["up to 1,000 rows", [1000]],
  ["200 {links}, all of them, newest first", []],
  ["newest first, 20 per page", []],
  ["at most 100 characters", []],
])("the bounds in %j are %j", (text, bounds) => {
  expect(boundsIn(text)).toEqual(bounds);
});

test.each([
  ["a page's number", { json: [1] }, ["page"], "/notes?page=2"],
  ["an offset", { json: [1] }, ["offset"], "/notes?offset=20"],
  ["a cursor", { json: { nextCursor: "a b" } }, ["cursor"], "/notes?cursor=a+b"],
  ["the last id", { json: [{ id: 9 }, { id: 8 }] }, ["before"], "/notes?before=8"],
  ["a Link header", { headers: { link: '</notes?x=2>; rel="next"' } }, [], "/notes?x=2"],
  ["a link in a page", { text: '<a href="?a=1&amp;b=2">Older</a>' }, [], "/notes?a=1&b=2"],
])("the next page is found by %s", (_name, shown, keys, path) => {
  const answer = { status: 200, text: "", json: undefined, headers: {}, ...shown };
  expect([...nextPages({ answer, path: "/notes", number: 1, rows: 20 }, keys).values()]).toContain(path);
});

test.each<[string, boolean, Partial<Served>]>([
  ["no-store", false, {}],
  ["max-age=60", true, {}],
  ["max-age=60", false, { usesStorage: false }],
  ["max-age=60", false, { intent: "Sent with max-age=60." }],
  ["max-age=60", true, { intent: "Sent with max-age=60.", isPrivate: true }],
  ["max-age=60", true, { intent: "It sets voter=…; HttpOnly; Max-Age=604800." }],
  ["max-age=60", true, { intent: "No answer may be cached." }],
  ["public, max-age=0, must-revalidate", false, { isPrivate: true }],
])("Cache-Control: %s is a fault: %s, given %j", (control, isFault, more) => {
  const headers = { "cache-control": control, "content-type": "application/json" };
  const served = {
    status: 200,
    headers,
    isPrivate: false,
    usesStorage: true,
    seenToChange: false,
    intent: "",
    ...more,
  };
  expect(cachingFault(served) !== undefined).toBe(isFault);
});

test.each([
  [100_000, 16, 1, undefined],
  [1000, 16, 1, "PBKDF2 with 1000 iterations"],
  [100_000, 0, 1, "a salt of under 8 bytes"],
  [100_000, 16, 2, "PBKDF2 for only some of its 2 passwords"],
])("%i iterations with %i bytes of salt for %i password(s): %s", (iterations, bytes, passwords, weakness) => {
  expect(hashWeakness([{ name: "PBKDF2", iterations, salt: "ab".repeat(bytes) }], passwords)).toBe(weakness);
});
