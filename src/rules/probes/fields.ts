import type { Field } from "../../domain/blueprint.ts";
import type { Json } from "../../domain/json.ts";
import { isRecord } from "../scenario/templates.ts";

const PASSWORD = /pass_?(word|phrase)(_?(confirm\w*|again|2))?$/;
/** Names of strings that have a format or a set of choices, or that name a record. */
const FORMATTED = /(^|_)(ids?|user_?name|login|handle|slug|e?mail|code|token|key|type|kind|status|state|role|date|at)$/;
const FORMATS = /^([^\s@]+@[^\s@]+|https?:\/\/.*|[\d\s:.TZ+-]+)$/;

/** `items.0.id` as the blueprint writes it: `items[].id`. */
export const declaredName = (keys: readonly string[]): string =>
  keys.map((key, depth) => (depth === 0 ? key : /^\d+$/.test(key) ? "[]" : `.${key}`)).join("");

/** The way to the first value that a declared name stands for. */
export const keysOf = (name: string): string[] => name.replaceAll("[]", ".0").split(".");

/** The last word of a field's name that is no index, in snake case. */
export const wordOf = (keys: readonly string[]): string =>
  (keys.findLast((key) => !/^\d+$/.test(key)) ?? "").replace(/([a-z])([A-Z])/g, "$1_$2").toLowerCase();

function typeOf(word: string, value: unknown): Field["type"] {
  if (typeof value === "string")
    return PASSWORD.test(word) || FORMATTED.test(word) || FORMATS.test(value) ? "string" : "text";
  if (typeof value === "number") return "number";
  if (typeof value === "boolean") return "boolean";
  if (Array.isArray(value)) return "array";
  if (!isRecord(value)) return "any";
  return ArrayBuffer.isView(value.bytes) ? "file" : "object";
}

/**
 * What the blueprint declares for this place in a body. Where it is silent, the field is inferred from the name and
 * the value that was sent, and is as sensitive as the nearest declared field around it.
 */
export function fieldAt(declared: readonly Field[], keys: readonly string[], value: unknown): Field {
  const named = (length: number): Field | undefined =>
    declared.find(({ name }) => name === declaredName(keys.slice(0, length)));
  const own = named(keys.length);
  if (own) return own;
  const word = wordOf(keys);
  const around = keys.map((_, length) => named(length)).findLast((field) => field?.sensitive)?.sensitive;
  // A wrapper that is marked for the password in it holds other things too, such as a user's name.
  const inherited = around === "password" ? undefined : around;
  const sensitive = typeof value === "string" && PASSWORD.test(word) ? "password" : inherited;
  return { name: declaredName(keys), type: typeOf(word, value), required: false, ...(sensitive && { sensitive }) };
}

export const hasLimit = ({ minLength, maxLength, min, max, maxItems }: Field): boolean =>
  Boolean(minLength) || [maxLength, min, max, maxItems].some((bound) => bound !== undefined);

/** Beyond this, the body's own limit is what a value runs into. */
const LONGEST_TRIED = 1_000_000;

/** Values just past each of the field's limits, and otherwise like the one that was accepted. */
export function pastLimits(field: Field, sample: Json | undefined): { change: string; value: Json }[] {
  const { minLength, maxLength, min, max, maxItems } = field;
  const text = typeof sample === "string" ? sample.trim() : "";
  // An address keeps its form when it grows at its end, and an email address when it grows at its start.
  const grown = (length: number): string =>
    (text.includes("@") ? text.padStart(length, "x") : text.padEnd(length, "x")).slice(0, length).replace(/\s$/, "x");
  const [item = "x"] = Array.isArray(sample) ? sample : [];
  const items = (length: number): Json[] =>
    Array.from({ length }, (_, index) => (typeof item === "string" ? item + index : item));
  const tries: [number | undefined, (bound: number) => [string, Json]][] = [
    [maxLength, (bound) => [`with ${bound + 1} characters`, grown(Math.min(LONGEST_TRIED, bound + 1))]],
    // An optional field may be left empty.
    [
      minLength === 1 && !field.required ? undefined : minLength || undefined,
      (bound) => [`with ${bound - 1} characters`, grown(bound - 1)],
    ],
    [max, (bound) => [`set to ${bound + 1}`, bound + 1]],
    [min, (bound) => [`set to ${bound - 1}`, bound - 1]],
    [maxItems, (bound) => [`with ${bound + 1} items`, items(Math.min(LONGEST_TRIED, bound + 1))]],
  ];
  return tries
    .flatMap(([bound, past]) => (bound === undefined ? [] : [past(bound)]))
    .map(([change, value]) => ({ change, value }));
}
