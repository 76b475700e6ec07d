import * as fc from "fast-check";
import { expect, test } from "vitest";
import type { Json } from "../../src/domain/scenario.ts";
import { findMismatch } from "../../src/rules/scenario/matchers.ts";
import { durationMs, fillValue, freshValue, type Scope } from "../../src/rules/scenario/templates.ts";

const scope: Scope = {
  variables: new Map<string, Json>(Object.entries({ id: 7, dotted: "a.b", sly: { $absent: false } })),
  secrets: { KEY: "Jefe" },
  seed: "seed",
  origin: "http://127.0.0.1:1",
  now: Date.parse("2030-01-01T00:00:00Z"),
  body: Buffer.from("for nothing?"),
};

test.each<[Json, Json | undefined, Json | undefined]>([
  [{ a: 1 }, { a: 1, b: 2 }, { a: "1" }],
  [{ a: null }, { a: null }, {}],
  [{}, { a: 1 }, []],
  [
    [1, 2],
    [1, 2],
    [2, 1],
  ],
  [[], [], [1]],
  ["{{id}}", 7, "7"],
  ["{{sly}}", { $absent: false }, "anything"],
  [{ $exact: { a: 1 } }, { a: 1 }, { a: 1, b: 2 }],
  [{ $re: "(?i)^{{dotted}}$" }, "A.B", "axb"],
  [{ $len: { $gte: 2 } }, "ab", [1]],
  [{ $gt: 1, $lte: 3 }, "3", 1],
  [{ $gte: 0 }, 0, null],
  [{ $lt: "{{now+1h:iso}}" }, "2030-01-01T00:59:00Z", "2030-01-01T01:00:00Z"],
  [{ $absent: true }, undefined, null],
  [{ $type: "object" }, {}, null],
  [{ $contains: "b" }, "abc", ["abc"]],
  [{ $some: { a: 1 } }, [{ a: 2 }, { a: 1 }], []],
  [{ $every: 1 }, [1, 1], [1, 2]],
  [{ $not: { $contains: "b" } }, "a", undefined],
  [{ $all: [{ $contains: "a" }, { $contains: "b" }] }, "ab", "a"],
  [{ $any: [200, 204] }, 204, 201],
])("%j fits %j and not %j", (matcher, good, bad) => {
  expect(findMismatch(matcher, good, scope, "json")).toBeUndefined();
  expect(findMismatch(matcher, bad, scope, "json")).toBeDefined();
});

test.each<[Json, Json]>([
  ["/items/{{id}}", "/items/7"],
  ["{{now-1m:unix}}", 1_893_455_940],
  ["{{now+2d:date}}", "2030-01-03"],
  ['{"a":{"b":1}}', '{"a":{"b":1}}'],
  [{ $literal: "{{id}}" }, "{{id}}"],
  [{ $repeat: "ab", times: 2 }, "abab"],
  // RFC 4231, test case 2.
  [
    { $hmac: "what do ya want {{body}}", key: "{{secret.KEY}}", prefix: "v1=" },
    "v1=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
  ],
])("%j is filled as %j", (value, filled) => {
  expect(fillValue(value, scope)).toEqual(filled);
});

test("a fresh value is a word that depends on its seed and its name", async () => {
  const isFresh = (seed: string, name: string): void => {
    expect(freshValue(seed, name)).toMatch(/^[a-z][a-z0-9]{9}$/);
    expect([freshValue(`${seed}x`, name), freshValue(seed, `${name}x`)]).not.toContain(freshValue(seed, name));
  };
  await fc.assert(fc.property(fc.string(), fc.string(), isFresh), { seed: 1 });
});

test("a duration may have several parts", () => {
  expect(["500ms", "1m30s", "1d1ms"].map(durationMs)).toEqual([500, 90_000, 86_400_001]);
});

test("a template can change a value's case", () => {
  const variables = new Map([["code", "Ab3"]]);
  expect(fillValue("{{code:lower}} {{code:upper}}", { variables, secrets: {}, seed: "", origin: "", now: 0 })).toBe(
    "ab3 AB3",
  );
});

test("a pattern that backtracks without end is stopped, and blamed", () => {
  expect(() => findMismatch({ $re: "^(a+)+$" }, `${"a".repeat(80)}!`, scope, "json")).toThrow(
    expect.objectContaining({ code: "pattern_too_slow" }),
  );
});
