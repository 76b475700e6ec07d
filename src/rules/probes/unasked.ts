import type { Json } from "../../domain/scenario.ts";
import { standingOf, wordsOf } from "./bookkeeping.ts";
import type { Change, Item } from "./changes.ts";

/** A field that no caller is meant to send, named after a column that the route writes. */
export type Extra = { column: string; value: Json };

const ID = /\b(id|owner|author|user|by|tenant|account)$/;
const ROLE = /\b(role|plan|tier)$/;
const ODD_NUMBER = 7351;

export const namesRecord = (column: string): boolean => ID.test(wordsOf(column));

const snakeCase = (name: string): string => wordsOf(name).trim().replaceAll(" ", "_");

export const spellingsOf = (column: string): string[] => [
  ...new Set([
    column,
    snakeCase(column),
    snakeCase(column).replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()),
  ]),
];

/** Of the same form as what is stored, so that a check of the form lets it through. */
function otherThan(column: string, value: unknown): Json {
  const words = wordsOf(column);
  if (ROLE.test(words) && typeof value === "string") return value === "admin" ? "owner" : "admin";
  if (typeof value === "boolean") return !value;
  if (typeof value === "number")
    return /^(is|has|can) |admin|ed$/.test(words) && value <= 1 ? 1 - value : value + ODD_NUMBER;
  if (typeof value !== "string") return "zq-unasked";
  return value.length < 8
    ? "zq7351"
    : value.replace(/[a-z0-9]{2}(?=[^a-z0-9]*$)/i, (end) => (end === "73" ? "51" : "73"));
}

/** `users` may be named by `userId` as well as by `id`. */
const aliasesOf = ({ place }: Item, column: string): string[] =>
  column === "id" ? [column, `${snakeCase(place).split("_").at(-1)?.replace(/s$/, "")}_id`] : [column];

/** Every column of the records that a request wrote, but for those that it is meant to name. */
export function extrasFor(changes: readonly Change[], path: string, asked: readonly string[]): Extra[] {
  const known = new Set(asked.map(snakeCase));
  const records = changes.filter((change) => change.store !== "r2" && standingOf(change, path) !== "bookkeeping");
  const columns = records.flatMap((record) =>
    Object.entries(record.fields).flatMap(([name, value]) =>
      aliasesOf(record, name).map((column) => ({ column, value: otherThan(name, value) })),
    ),
  );
  // A store that keeps a whole object has no column for a field until someone sends it.
  const invented = records.some(({ store }) => store !== "d1")
    ? [
        { column: "id", value: "zq7351" },
        { column: "role", value: "admin" },
      ]
    : [];
  const byName = new Map([...invented, ...columns.toReversed()].map((extra) => [extra.column, extra]));
  return [...byName.values()].filter(({ column }) => !known.has(snakeCase(column)) && column !== "value");
}

/** The ids in another account's records, under the names that a careless handler would read them by. */
export const idsIn = (items: readonly Item[], extras: readonly Extra[]): Extra[] =>
  extras.flatMap(({ column }) => {
    const values = items.flatMap((item) =>
      Object.entries(item.fields)
        .filter(([name]) => aliasesOf(item, name).includes(column))
        .map(([, value]) => value),
    );
    const value = values.at(-1);
    return namesRecord(column) && (typeof value === "string" || typeof value === "number") ? [{ column, value }] : [];
  });

/** The changes that put an extra's value in its column. */
export const holding = (changes: readonly Change[], { column, value }: Extra): Change[] =>
  changes.filter((change) =>
    change.columns.some(
      (name) => aliasesOf(change, name).includes(column) && String(change.fields[name]) === String(value),
    ),
  );
