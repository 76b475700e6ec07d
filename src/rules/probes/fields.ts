import type { Field } from "../../domain/blueprint.ts";
import { isRecord } from "../scenario/templates.ts";

const PASSWORD = /pass_?(word|phrase)/i;
/** Names of strings that have a format or a set of choices, or that name a record. */
const FORMATTED = /(^|_)(ids?|user_?name|login|handle|slug|e?mail|code|token|key|type|kind|status|state|role|date|at)$/;
const FORMATS = /^([^\s@]+@[^\s@]+|https?:\/\/.*|[\d\s:.TZ+-]+)$/;

/** `items.0.id` as the blueprint writes it: `items[].id`. */
export const declaredName = (keys: readonly string[]): string =>
  keys.map((key, depth) => (depth === 0 ? key : /^\d+$/.test(key) ? "[]" : `.${key}`)).join("");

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
