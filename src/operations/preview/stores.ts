import type { StorageDump } from "../../cloudflare/sandbox/types.ts";
import { isInternalTable } from "../../rules/blueprint/schema-columns.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { keyedStores } from "../../rules/storage-loss.ts";

/** A table, or a binding's entries as a table. */
export type Store = { name: string; columns: string[]; rows: unknown[][] };

const ROWS_A_PAGE = 50;
const LONGEST_CELL = 500;

export function storesOf(dump: StorageDump): Store[] {
  const tables = Object.values(dump.d1)
    .flatMap((database) => Object.entries(database))
    .filter(([name]) => !isInternalTable(name))
    .map(([name, { columns, rows }]) => ({ name, columns, rows: rows.map((row) => columns.map((key) => row[key])) }));
  const keyed = Object.entries(keyedStores(dump)).map(([name, entries]) => ({
    name,
    columns: ["key", "value"],
    rows: Object.entries(entries),
  }));
  return [...tables, ...keyed];
}

const cellText = (value: unknown): string | null =>
  typeof value === "string" || value === null ? value : JSON.stringify(value);

export function pageOfRows({ columns, rows }: Store, { search, page }: { search: string; page: number }) {
  const wanted = search.toLowerCase();
  const found = rows
    .map((row) => row.map(cellText))
    .filter((row) => !wanted || row.some((cell) => cell?.toLowerCase().includes(wanted)));
  const pages = Math.max(1, Math.ceil(found.length / ROWS_A_PAGE));
  const shown = Math.min(page, pages);
  const onPage = found.slice((shown - 1) * ROWS_A_PAGE, shown * ROWS_A_PAGE);
  const clipped = onPage.map((row) => row.map((cell) => cell && clip(cell, LONGEST_CELL)));
  return { columns, rows: clipped, found: found.length, page: shown, pages };
}
