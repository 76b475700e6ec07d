import { copyFileSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { blankSql } from "../../rules/code/sql-text.ts";
import type { FileContents } from "../../store/files/trees.ts";
import { hasTable, quoteName, rowCounts, withSqlite } from "./sqlite.ts";

/** `losses` are the rows that the copy lacks, in words. */
export type Upgraded = { db: DatabaseSync; applied: string[]; losses: string[] };

const MOST_GENERATIONS = 100;

/** The table in which Wrangler notes what it has applied. */
const MIGRATIONS_TABLE = `CREATE TABLE IF NOT EXISTS d1_migrations(id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE,
  applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL)`;

const migrationsIn = (db: DatabaseSync): string[] =>
  hasTable(db, "d1_migrations")
    ? db
        .prepare("SELECT name FROM d1_migrations ORDER BY id")
        .all()
        .map(({ name }) => String(name))
    : [];

/** A parent that was deleted while the backup was read leaves children that D1 would refuse. */
function dropOrphans(db: DatabaseSync): void {
  const broken = db.prepare('SELECT DISTINCT "table" AS child, fkid FROM pragma_foreign_key_check');
  for (let generation = 0; generation < MOST_GENERATIONS; generation += 1) {
    const keys = broken.all();
    if (keys.length === 0) return;
    for (const { child, fkid } of keys) db.exec(deleteOrphans(db, String(child), Number(fkid)));
  }
}

function deleteOrphans(db: DatabaseSync, child: string, foreignKey: number): string {
  const links = db.prepare("SELECT * FROM pragma_foreign_key_list(?) WHERE id = ? ORDER BY seq").all(child, foreignKey);
  const parent = String(links[0]?.table);
  const primary = db.prepare("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk").all(parent);
  const own = links.map(({ from }) => `child.${quoteName(String(from))}`);
  const theirs = links.map(({ to }, index) => `parent.${quoteName(String(to ?? primary[index]?.name))}`);
  return `DELETE FROM ${quoteName(child)} AS child WHERE ${own.map((column) => `${column} IS NOT NULL`).join(" AND ")}
    AND NOT EXISTS (SELECT 1 FROM ${quoteName(parent)} AS parent WHERE (${theirs.join()}) = (${own.join()}))`;
}

function migrate(db: DatabaseSync, name: string, source: string | Uint8Array | undefined): void {
  try {
    if (source === undefined) throw new Error("the app's commit lacks that file");
    const sql = Buffer.from(source).toString();
    // D1 refuses these too. Here they would reach files on this machine.
    if (/\b(ATTACH|VACUUM)\b/i.test(blankSql(sql, { keepStrings: false })))
      throw new Error("D1 has no ATTACH or VACUUM");
    db.exec(`BEGIN; ${MIGRATIONS_TABLE}`);
    db.exec(sql);
    db.prepare("INSERT INTO d1_migrations (name) VALUES (?)").run(name);
    db.exec("COMMIT");
  } catch (cause) {
    throw new FactoryError("failed", {
      code: "migration_fails_on_backup",
      message: `The migration ${name} fails on the backup's data: ${messageOf(cause)}. Nothing was changed on Cloudflare.`,
      hint: "Make the migration cope with the data that is there, or use a later backup.",
      cause,
    });
  }
}

/** Lends `work` a copy of a backed-up database, on which those of `wanted` that it lacks have been run. */
export async function withUpgradedCopy<Result>(
  file: string,
  { wanted, files }: { wanted: readonly string[]; files: FileContents },
  work: (upgraded: Upgraded) => Result | Promise<Result>,
): Promise<Result> {
  const dir = mkdtempSync(join(tmpdir(), "workerwright-copy-"));
  try {
    copyFileSync(file, join(dir, "copy.sqlite"));
    return await withSqlite(join(dir, "copy.sqlite"), "write", (db) => {
      const had = migrationsIn(db);
      const ahead = had.filter((name) => !wanted.includes(name));
      if (ahead.length > 0) {
        throw new FactoryError("input", {
          code: "backup_too_new",
          message: `The backup has been through ${ahead.join(", ")}, which the app there has not.`,
          hint: "Deploy the version of the app that has that migration first, or use an earlier backup.",
        });
      }
      const before = rowCounts(db);
      dropOrphans(db);
      db.exec("PRAGMA foreign_keys = ON");
      const applied = wanted.filter((name) => !had.includes(name));
      for (const name of applied) migrate(db, name, files[`migrations/${name}`]);
      const after = rowCounts(db);
      const losses = Object.entries(before).flatMap(([table, rows]) => {
        if (rows <= (after[table] ?? 0)) return [];
        return `the table ${table}, with ${rows} row(s), ${table in after ? `is left with ${after[table]}` : "is gone"}`;
      });
      return work({ db, applied, losses });
    });
  } finally {
    rmSync(dir, { recursive: true, force: true });
  }
}
