import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { decodeInput } from "../../src/agents/tool-input.ts";
import { plainSchema } from "../../src/agents/tool-schema.ts";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { planSchema } from "../../src/domain/plan.ts";

const text = { type: "string" };
const tree: z.ZodType = z.object({ children: z.array(z.lazy(() => tree)) });

describe("the schema that a model is shown", () => {
  test.each<[string, z.ZodType, unknown]>([
    ["an integer", z.int().min(1), { type: "integer", minimum: 1 }],
    ["a pattern", z.string().regex(/^R\d$/).max(9_000), { ...text, description: "Matches ^R\\d$" }],
    ["a default", z.boolean().default(true), { type: "boolean", description: "(default true)" }],
    ["literals", z.union([z.literal("a"), z.literal("b")]), { ...text, enum: ["a", "b"] }],
    [
      "an object open to more fields",
      z.looseObject({ id: z.string() }),
      { type: "object", properties: { id: text }, required: ["id"], additionalProperties: true },
    ],
    ["a free-form object", z.record(z.string(), z.unknown()), { type: "object", additionalProperties: true }],
    [
      "a tuple",
      z.tuple([z.string(), z.number()]),
      { type: "array", items: { anyOf: [text, { type: "number" }] }, minItems: 2, maxItems: 2 },
    ],
    [
      "recursion",
      tree,
      {
        type: "object",
        properties: { children: { type: "array", items: { type: "object", additionalProperties: true } } },
        required: ["children"],
      },
    ],
    [
      "a field named like a keyword",
      z.object({ pattern: z.string().optional() }),
      { type: "object", properties: { pattern: text } },
    ],
  ])("%s", (_name, field, expected) => {
    expect(plainSchema(z.object({ field })).properties?.field).toEqual(expected);
  });

  test("of a tool with no input has no noise", () => {
    expect(plainSchema(z.object({}))).toEqual({ type: "object", properties: {} });
  });

  test("holds nothing that providers refuse", () => {
    const kinds = z.discriminatedUnion("kind", [
      z.object({ kind: z.literal("a") }),
      z.object({ kind: z.literal("b") }),
    ]);
    const shown = JSON.stringify(plainSchema(z.object({ planSchema, blueprintSchema, kinds, json: z.json() })));
    expect(shown).not.toMatch(/"(\$schema|\$ref|\$defs|oneOf|allOf|const|propertyNames)":|"type":\[/);
  });
});

describe("decoding a model's input", () => {
  const item = z.object({ ids: z.array(z.string()), note: z.string().optional(), body: z.unknown().optional() });
  const schema = plainSchema(
    z.object({
      items: z.array(z.unknown().meta(z.toJSONSchema(item))),
      content: z.string(),
      either: z.union([z.string(), z.array(z.string())]),
      cleared: z.string().nullable().optional(),
    }),
  );

  test.each([
    [
      "strings of JSON at any depth",
      { items: JSON.stringify([JSON.stringify({ ids: '["a"]' })]) },
      { items: [{ ids: ["a"] }] },
    ],
    ["the whole input as a string", '{"items":[]}', { items: [] }],
    ["null for an optional field", { items: [{ ids: [], note: null }] }, { items: [{ ids: [] }] }],
  ])("undoes %s", (_name, sent, expected) => {
    expect(decodeInput(sent, schema)).toEqual(expected);
  });

  test.each([
    ["a JSON file's content", { content: '{"a":1}' }],
    ["text where text is allowed too", { either: "[]", items: [{ ids: ["[]"], body: "{}" }] }],
    ["half JSON", { items: '[{"ids":' }],
    ["an object where a list is wanted", { items: "{}" }],
    ["null where it means something", { cleared: null, content: null, items: [{ ids: [], body: null }] }],
  ])("leaves %s", (_name, sent) => {
    expect(decodeInput(sent, schema)).toEqual(sent);
  });

  test("never changes input that is already valid", async () => {
    const anyText = fc.oneof(fc.string(), fc.json());
    const items = fc.array(fc.record({ ids: fc.array(anyText), note: anyText, body: fc.jsonValue() }));
    const property = fc.property(fc.record({ items, content: anyText, either: anyText }), (input) => {
      expect(decodeInput(input, schema)).toEqual(input);
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
  });
});
