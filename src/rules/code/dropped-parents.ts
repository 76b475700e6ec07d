import type { Finding } from "../../domain/finding.ts";
import { blankSql } from "./sql-text.ts";
import { lineAt } from "./syntax.ts";

/** A stretch of a migration: one DROP TABLE, or all that lies between two. */
export type MigrationPart = { sql: string; line: number; drops: boolean };

/** By table: its rows, and for each foreign key the rows that use it. */
export type Census = Record<string, { rows: number; references: Record<string, number> }>;

/** Comments are left out, since the runtime refuses a text that ends in one. */
export function partsOf(migration: string): MigrationPart[] {
  const sql = blankSql(migration, { keepStrings: true });
  const drops = [...blankSql(migration, { keepStrings: false }).matchAll(/(?<=(?:^|;)\s*)DROP\s+TABLE\b[^;]*;?/gi)];
  const cuts = [0, ...drops.flatMap((drop) => [drop.index, drop.index + drop[0].length]), sql.length];
  return cuts
    .slice(0, -1)
    .map((start, index) => ({
      sql: sql.slice(start, cuts[index + 1]).replace(/^[\s;]+|[\s;]+$/g, ""),
      line: lineAt(sql, start),
      drops: index % 2 === 1,
    }))
    .filter((part) => part.sql !== "");
}

/** Tables that are still there, with fewer rows or fewer references. */
function shrunk(before: Census = {}, after: Census = {}): string[] {
  return Object.entries(after)
    .filter(([table, { rows, references }]) => {
      const was = before[table];
      return was && (rows < was.rows || Object.entries(references).some(([key, n]) => n < (was.references[key] ?? 0)));
    })
    .map(([table]) => table);
}

/**
 * Dropping a table first deletes its rows, and D1 runs `ON DELETE` actions whatever the pragmas say. That is a fault
 * unless the migration puts the children back. `censuses` has one from before the first part, and one after each.
 */
export function droppedParents(file: string, parts: readonly MigrationPart[], censuses: readonly Census[]): Finding[] {
  const drop = parts.find(({ drops }, index) => drops && shrunk(censuses[index], censuses[index + 1]).length > 0);
  const harmed = shrunk(censuses[0], censuses.at(-1)).join(", ");
  if (!drop || !harmed) return [];
  return [
    {
      code: "migration_drops_parent",
      message: `${file}:${drop.line} drops a table that others refer to. Run on filled tables, its ON DELETE actions destroyed data in ${harmed}.`,
      hint:
        "No pragma prevents that on Cloudflare. Use ALTER TABLE to add, rename or drop a column. If you must rebuild, first " +
        `copy ${harmed} into a table with no foreign keys, and fill it again from there once the parent is back.`,
      file,
    },
  ];
}
