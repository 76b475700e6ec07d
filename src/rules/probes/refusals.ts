import type { Field } from "../../domain/blueprint.ts";
import type { Json } from "../../domain/scenario.ts";
import { standingOf, TROUBLE, wordsOf } from "./bookkeeping.ts";
import type { Change } from "./changes.ts";

export const isRefused = (status: number): boolean => status >= 400 && status < 500;

export type Refusal = {
  /** The route's pattern. */
  path: string;
  changes: readonly Change[];
  /** Where the same route writes when it succeeds. Undefined when no scenario shows that. */
  places: readonly string[] | undefined;
  /** The route counts its callers, so a bare number that it keeps may be that count. */
  limitsRate: boolean;
  /** The scenario has moved the clock, so the app may be clearing away what has lapsed. */
  timeHasPassed: boolean;
};

const DEADLINE = /\b(expir\w*|until|deadline|ends|closes|due|ttl)\b/;
const TRIES = /\b(attempts?|tries|guesses|failures)\b/;

const hasColumn = ({ fields }: Change, pattern: RegExp): boolean =>
  Object.keys(fields).some((name) => pattern.test(wordsOf(name)));

const isCount = ({ store, fields }: Change): boolean =>
  store !== "d1" &&
  Object.values(fields)
    .flat()
    .every((value) => typeof value === "number");

const notesRefusal = ({ fields, columns }: Change): boolean =>
  columns.some((name) => /status|state|outcome|result/i.test(name) && TROUBLE.test(String(fields[name])));

/** The changes that a refused request had no right to make. */
export function unearnedChanges({ path, changes, places, limitsRate, timeHasPassed }: Refusal): Change[] {
  return changes.filter((change) => {
    const { action, place } = change;
    if (standingOf(change, path) !== "record" || (places && !places.includes(place))) return false;
    if (notesRefusal(change) || (limitsRate && isCount(change))) return false;
    // A code that has been guessed at too often is rightly thrown away.
    if (action === "removed") return !timeHasPassed && !hasColumn(change, TRIES);
    return action === "added" || !(timeHasPassed && hasColumn(change, DEADLINE));
  });
}

/** Values of the right type, which get past the router to the handler's own checks. */
export function doubtfulValues(type: Field["type"], room: number): Json[] {
  const long = "x".repeat(Math.max(1, Math.min(room, 70_000)));
  const values: Record<Field["type"], Json[]> = {
    string: ["not a 'valid' value%", "", long],
    text: [long, " "],
    number: [-1, 1e21],
    boolean: [],
    array: [[null], []],
    object: [{}],
    file: [],
    any: [{}, "not a 'valid' value%"],
  };
  return values[type];
}
