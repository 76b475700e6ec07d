import { isObject } from "../../domain/json.ts";
import { isInternalTable } from "../blueprint/schema-columns.ts";
import type { Stored } from "../storage-loss.ts";

type Counts = ReadonlyMap<string, number>;

/** Larger numbers are times. */
const LARGEST_COUNT = 1e8;
const ROWS = "the number of rows in ";
/** A table's own numbering and a record's revision are no tallies that anyone reads. */
const NOT_A_TALLY = /(^|_)(id|position|order|seq|version|revision)$/i;

/** Each table's number of rows, and the sum of each column or key that holds small whole numbers. KV cannot count. */
export function countsIn({ d1, durableObjects }: Stored): Map<string, number> {
  const counts = new Map<string, number>();
  const add = (name: string, amount: number): unknown => counts.set(name, (counts.get(name) ?? 0) + amount);
  const walk = (name: string, value: unknown): void => {
    if (Number.isInteger(value) && Math.abs(Number(value)) < LARGEST_COUNT) add(name, Number(value));
    if (Array.isArray(value)) {
      add(ROWS + name, value.length);
      for (const row of value) walk(name, row);
    }
    for (const [key, inner] of Object.entries(isObject(value) ? value : {})) {
      if (!NOT_A_TALLY.test(key)) walk(`${name}.${key}`, inner);
    }
  };
  for (const [name, { rows }] of Object.values(d1).flatMap((tables) => Object.entries(tables))) {
    if (!isInternalTable(name)) walk(name, rows);
  }
  for (const [binding, objects] of Object.entries(durableObjects)) {
    for (const stored of Object.values(objects)) walk(binding, stored);
  }
  return counts;
}

export type Runs = { before: Counts; once: Counts; all: Counts; together: Counts };

/**
 * A count that each request in turn moves by the same step, but that the `accepted` requests at once moved less; or a
 * table that only the first request adds to, but that several at once did.
 */
export function lostCount(
  runs: Runs,
  sent: number,
  accepted: number,
): { expected: string; actual: string } | undefined {
  for (const name of runs.all.keys()) {
    const moved = (run: Counts): number => (run.get(name) ?? 0) - (runs.before.get(name) ?? 0);
    const [step, inTurn, together] = [moved(runs.once), moved(runs.all), moved(runs.together)];
    const isLost = inTurn === step * sent && Math.abs(together) < Math.abs(step * accepted);
    const isDoubled =
      inTurn === step && Math.abs(together) > Math.abs(step) && (name.startsWith(ROWS) || together % step === 0);
    if (step === 0 || !(isLost || isDoubled)) continue;
    const expected = `${name} changed by ${isLost ? step * accepted : step}, as when they come one after another`;
    return { expected, actual: `it changed by ${together}` };
  }
  return undefined;
}

/** A number, or a list's length, that has exactly doubled from one answer to the next, as it was before. */
export function doubledIn(before: unknown, after: unknown, name = "json"): string | undefined {
  if (typeof before === "number") return before > 0 && after === 2 * before ? `${name} still ${before}` : undefined;
  if (typeof before !== "object" || before === null) return undefined;
  const length = Array.isArray(before) && doubledIn(before.length, Object(after).length, `the length of ${name}`);
  const inner = Object.entries(before).map(([key, value]) => doubledIn(value, Object(after)[key], `${name}.${key}`));
  return length || inner.find(Boolean);
}
