import { isDeepStrictEqual } from "node:util";
import type { Json } from "../../domain/scenario.ts";
import { readAs } from "./formats.ts";
import { isSignedBy } from "./jwt.ts";
import { firstMatch } from "./patterns.ts";
import { asText, fillPattern, fillText, fillValue, isGenerated, isRecord, type Scope } from "./templates.ts";

/** The first place at which a value differs from what was expected. */
export type Mismatch = { path: string; expected: string; actual: string };

type Actual = Json | undefined;
type Operator = (operand: Json, actual: Actual, scope: Scope) => boolean;

export function clip(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length).toWellFormed()}… (${text.length} characters)`;
}

export const show = (value: Actual): string => (value === undefined ? "nothing" : clip(JSON.stringify(value), 600));

/** Numbers, numbers in text (as in headers) and ISO times can be ordered. Anything else compares as false. */
function magnitude(value: Actual): number {
  if (typeof value === "number") return value;
  if (typeof value !== "string" || value.trim() === "") return Number.NaN;
  return /^\d{4}-\d\d-\d\d/.test(value) ? Date.parse(value) : Number(value);
}

const ordered =
  (holds: (actual: number, bound: number) => boolean): Operator =>
  (operand, actual, scope) =>
    holds(magnitude(actual), magnitude(fillValue(operand, scope)));

const fits = (expected: Json, actual: Actual, scope: Scope): boolean => !findMismatch(expected, actual, scope, "");

const some: Operator = (operand, actual, scope) =>
  Array.isArray(actual) && actual.some((item) => fits(operand, item, scope));

function typeOf(value: Actual): string {
  if (value === null) return "null";
  return Array.isArray(value) ? "array" : typeof value;
}

const OPERATORS: Record<string, Operator> = {
  $exact: (operand, actual, scope) => isDeepStrictEqual(fillValue(operand, scope), actual),
  $re: (operand, actual, scope) =>
    typeof actual === "string" && firstMatch(fillPattern(asText(operand), scope), actual) !== null,
  $len: (operand, actual, scope) =>
    (typeof actual === "string" || Array.isArray(actual)) && fits(operand, actual.length, scope),
  $gt: ordered((actual, bound) => actual > bound),
  $gte: ordered((actual, bound) => actual >= bound),
  $lt: ordered((actual, bound) => actual < bound),
  $lte: ordered((actual, bound) => actual <= bound),
  $absent: (operand, actual) => (actual === undefined) === operand,
  $type: (operand, actual) => typeOf(actual) === operand,
  $contains: (operand, actual, scope) =>
    typeof actual === "string" ? actual.includes(asText(fillValue(operand, scope))) : some(operand, actual, scope),
  $some: some,
  $signedBy: (operand, actual, scope) =>
    typeof actual === "string" && isSignedBy(actual, fillText(asText(operand), scope)),
  $every: (operand, actual, scope) => Array.isArray(actual) && actual.every((item) => fits(operand, item, scope)),
  // A missing value satisfies no negation: otherwise a misspelt field would pass.
  $not: (operand, actual, scope) => actual !== undefined && !fits(operand, actual, scope),
  $all: (operand, actual, scope) => Array.isArray(operand) && operand.every((item) => fits(item, actual, scope)),
  $any: (operand, actual, scope) => Array.isArray(operand) && operand.some((item) => fits(item, actual, scope)),
};

/** These read a text in a format, and match what it holds. */
const FORMATS = new Map([
  ["$csv", "csv"],
  ["$json", "json"],
  ["$token", "jwt"],
]);

export const MATCH_OPERATORS = [...Object.keys(OPERATORS), ...FORMATS.keys()];

function firstOf<Item>(items: Iterable<Item>, check: (item: Item) => Mismatch | undefined): Mismatch | undefined {
  for (const item of items) {
    const mismatch = check(item);
    if (mismatch) return mismatch;
  }
  return undefined;
}

/** Objects match as subsets, arrays by length and order, and everything else strictly. */
export function findMismatch(expected: Json, actual: Actual, outer: Scope, path: string): Mismatch | undefined {
  const scope = { ...outer, body: outer.bodies?.get(actual) ?? outer.body };
  const differs = (wanted: string): Mismatch => ({ path, expected: wanted, actual: show(actual) });
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual) || actual.length !== expected.length) {
      return differs(`a list of exactly ${expected.length}: ${show(fillValue(expected, scope))}`);
    }
    return firstOf(expected.entries(), ([index, item]) => findMismatch(item, actual[index], scope, `${path}.${index}`));
  }
  if (!isRecord(expected) || isGenerated(expected)) {
    const wanted = fillValue(expected, scope);
    return isDeepStrictEqual(wanted, actual) ? undefined : differs(show(wanted));
  }
  if (!isRecord(actual) && !Object.keys(expected).some((key) => MATCH_OPERATORS.includes(key))) {
    return differs(`an object like ${show(fillValue(expected, scope))}`);
  }
  return firstOf(Object.entries(expected), ([key, operand]) => {
    const operator = Object.hasOwn(OPERATORS, key) ? OPERATORS[key] : undefined;
    if (operator) {
      return operator(operand, actual, scope) ? undefined : differs(show(fillValue({ [key]: operand }, scope)));
    }
    const format = FORMATS.get(key);
    if (format) {
      const content = readAs(format, actual);
      return content === undefined
        ? differs(`valid ${format.toUpperCase()}`)
        : findMismatch(operand, content, scope, `${path}.${key}`);
    }
    const field = fillText(key, scope);
    const value = isRecord(actual) && Object.hasOwn(actual, field) ? actual[field] : undefined;
    return findMismatch(operand, value, scope, `${path}.${field}`);
  });
}
