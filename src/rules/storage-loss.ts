import type { StoredTable as Table } from "../bindings/d1.ts";
import type { StorageDump } from "../bindings/table.ts";
import { isObject } from "../domain/json.ts";
import { isInternalTable } from "./blueprint/schema-columns.ts";

/** What an app has stored: D1's tables, and for every other kind each binding's entries by key. */
export type Stored = {
  [Section in keyof StorageDump]: Section extends "d1" ? StorageDump["d1"] : Record<string, Entries>;
};

type Entries = Record<string, unknown>;

export type Loss = {
  /** A table, `table.column` or binding. */
  what: string;
  detail: string;
  permitted: boolean;
};

/** By binding, whatever its kind. */
export const keyedStores = ({ d1: _, ...sections }: Stored): Record<string, Entries> =>
  Object.assign({}, ...Object.values(sections));

/** The items of `before` that `after` has no match left for. */
function missingFrom(before: readonly string[], after: readonly string[]): string[] {
  const left = new Map<string, number>();
  for (const item of after) left.set(item, (left.get(item) ?? 0) + 1);
  return before.filter((item) => {
    const count = left.get(item) ?? 0;
    left.set(item, count - 1);
    return count <= 0;
  });
}

const project = (table: Table, columns: readonly string[]): string[] =>
  table.rows.map((row) => JSON.stringify(Object.fromEntries(columns.map((column) => [column, row[column] ?? null]))));

function tableLosses(name: string, before: Table, after: Table | undefined): Omit<Loss, "permitted">[] {
  if (before.rows.length === 0) return [];
  if (!after) return [{ what: name, detail: `The table ${name} is gone, with its ${before.rows.length} row(s).` }];
  const kept = before.columns.filter((column) => after.columns.includes(column));
  const lostRows = (columns: string[]): string[] => missingFrom(project(before, columns), project(after, columns));
  if (after.rows.length < before.rows.length) {
    const counts = `${before.rows.length} row(s) before and ${after.rows.length} after`;
    return [{ what: name, detail: `The table ${name} had ${counts}. One that is gone: ${lostRows(kept)[0]}` }];
  }
  const dropped = before.columns.filter((column) => !kept.includes(column));
  const changed = kept.filter((column) => lostRows([column]).length > 0);
  const [shuffled] = lostRows(kept.filter((column) => !changed.includes(column)));
  return [
    ...dropped.map((column) => ({ what: `${name}.${column}`, detail: `The column ${name}.${column} is gone.` })),
    ...changed.map((column) => ({
      what: `${name}.${column}`,
      detail: `Values in ${name}.${column} changed. One that is gone: ${lostRows([column])[0]}`,
    })),
    ...(shuffled ? [{ what: name, detail: `Rows of ${name} changed. One that is gone: ${shuffled}` }] : []),
  ];
}

function entryLosses(binding: string, before: Entries, after: Entries = {}): Omit<Loss, "permitted">[] {
  const lost = Object.keys(before).filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
  const detail = `${binding} lost or changed ${lost.length} of its entries, among them ${lost[0]}.`;
  return lost.length > 0 ? [{ what: binding, detail }] : [];
}

/** An object's dump has a table as its rows, and leaves out one that has none. */
function asTable(rows: unknown): Table | undefined {
  if (!Array.isArray(rows) || !rows.every(isObject) || !rows[0]) return undefined;
  return { columns: Object.keys(rows[0]), rows };
}

/** Each object's tables are held to what D1's are. A loss that many objects share is given once. */
function objectLosses(binding: string, before: Entries, after: Entries): Omit<Loss, "permitted">[] {
  const losses = Object.entries(before).flatMap(([id, stored]) => {
    const now = isObject(after[id]) ? after[id] : {};
    return Object.entries(isObject(stored) ? stored : {}).flatMap(([name, value]) => {
      const table = asTable(value);
      if (!table) return entryLosses(binding, { [name]: value }, now);
      return tableLosses(name, table, asTable(now[name])).map(({ what, detail }) => ({
        what,
        detail: `In an object of ${binding}: ${detail}`,
      }));
    });
  });
  return [...new Map(losses.map((loss) => [loss.what, loss])).values()];
}

/** What an upgrade lost or changed. Naming a binding in `permitted` covers its tables, and a table its columns. */
export function storageLosses(before: Stored, after: Stored, permitted: readonly string[]): Loss[] {
  const allowed = new Set(permitted.map((name) => name.trim().toLowerCase()));
  const allows = (...names: string[]): boolean => names.some((name) => allowed.has(name.toLowerCase()));
  const inTables = Object.entries(before.d1).flatMap(([binding, tables]) =>
    Object.entries(tables)
      .filter(([name]) => !isInternalTable(name))
      .flatMap(([name, table]) =>
        tableLosses(name, table, after.d1[binding]?.[name]).map((loss) => ({
          ...loss,
          permitted: allows(binding, name, loss.what),
        })),
      ),
  );
  const inStores = Object.entries(keyedStores(before)).flatMap(([binding, entries]): Loss[] => {
    const now = keyedStores(after)[binding];
    const losses =
      now && binding in before.durableObjects
        ? objectLosses(binding, entries, now)
        : entryLosses(binding, entries, now);
    return losses.map((loss) => ({ ...loss, permitted: allows(binding, loss.what.split(".")[0] ?? "", loss.what) }));
  });
  return [...inTables, ...inStores];
}

export type StoredRecord = { store: string; text: string };

/** Each row, key and object as one piece of JSON text, to search in or compare. */
export function storedRecords(stored: Stored): StoredRecord[] {
  const rows = Object.values(stored.d1)
    .flatMap((tables) => Object.entries(tables))
    .filter(([name]) => !isInternalTable(name))
    .flatMap(([name, table]) => table.rows.map((row) => ({ store: `the table ${name}`, text: JSON.stringify(row) })));
  const entries = Object.entries(keyedStores(stored)).flatMap(([binding, store]) =>
    Object.entries(store).map((entry) => ({ store: binding, text: JSON.stringify(entry) })),
  );
  return [...rows, ...entries];
}
