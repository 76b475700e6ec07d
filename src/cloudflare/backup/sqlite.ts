import type { DatabaseSync } from "node:sqlite";

/** `key` lists what tells its rows apart, in order; `rowid` leads `columns` unless a column is its alias. */
export type Table = { name: string; columns: string[]; key: string[] };

export const quoteName = (name: string): string => `"${name.replaceAll('"', '""')}"`;
export const quoteText = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** In order of creation, without SQLite's and D1's own. */
export const SCHEMA_QUERY = `SELECT type, name, sql FROM sqlite_master
  WHERE sql IS NOT NULL AND name NOT GLOB 'sqlite_*' AND name NOT GLOB '_cf_*' ORDER BY rowid`;
export type SchemaEntry = { type: string; name: string; sql: string };

const isVirtual = ({ sql }: SchemaEntry): boolean => /^CREATE VIRTUAL TABLE/i.test(sql);

/** A full-text table may index another table's rows, or keep none. */
export function contentOf({ sql }: SchemaEntry): "own" | "external" | "none" {
  const named = /^CREATE VIRTUAL TABLE.*[(,]\s*content\s*=\s*(''|""|\S)/is.exec(sql)?.[1];
  return named === undefined ? "own" : named.length === 2 ? "none" : "external";
}

/** Opens a file of a backup for as long as `work` takes. */
export async function withSqlite<Result>(
  file: string,
  mode: "read" | "write",
  work: (db: DatabaseSync) => Result | Promise<Result>,
): Promise<Result> {
  // Only now, since loading it prints a warning on Node 22.
  const sqlite = process.getBuiltinModule("node:sqlite");
  const options = { readOnly: mode === "read", enableForeignKeyConstraints: false };
  const db = new sqlite.DatabaseSync(file, { ...options, enableDoubleQuotedStringLiterals: true });
  try {
    return await work(db);
  } finally {
    db.close();
  }
}

export const schemaOf = (db: DatabaseSync): SchemaEntry[] => db.prepare(SCHEMA_QUERY).all() as SchemaEntry[];

export const countOf = (db: DatabaseSync, table: string): number =>
  Number(db.prepare(`SELECT count(*) AS n FROM ${quoteName(table)}`).get()?.n);

/** Each after the tables that it refers to, as far as circles allow. */
export function parentsFirst<Named extends { name: string }>(tables: Named[], db: DatabaseSync): Named[] {
  const parents = db.prepare('SELECT "table" AS name FROM pragma_foreign_key_list(?)');
  const [seen, ordered] = [new Set<Named>(), [] as Named[]];
  function visit(table: Named | undefined): void {
    if (!table || seen.has(table)) return;
    seen.add(table);
    for (const { name } of parents.all(table.name)) {
      visit(tables.find((each) => each.name.toLowerCase() === String(name).toLowerCase()));
    }
    ordered.push(table);
  }
  tables.forEach(visit);
  return ordered;
}

/** A virtual table makes tables of its own, which are left to it. */
export const shadowTables = (db: DatabaseSync): unknown[] =>
  db
    .prepare("SELECT name FROM pragma_table_list WHERE type = 'shadow'")
    .all()
    .map(({ name }) => name);

/** Makes the tables of a schema, with no index, trigger or view. */
export function createTables(db: DatabaseSync, schema: readonly SchemaEntry[]): void {
  const tables = schema.filter(({ type }) => type === "table");
  for (const { sql } of tables.filter(isVirtual)) db.prepare(sql).run();
  const made = shadowTables(db);
  for (const entry of tables) if (!isVirtual(entry) && !made.includes(entry.name)) db.prepare(entry.sql).run();
}

/** The tables that hold rows of their own, parents first. */
export function tablesOf(db: DatabaseSync): Table[] {
  const shadows = shadowTables(db);
  const tables = schemaOf(db)
    .filter((entry) => entry.type === "table" && !shadows.includes(entry.name) && contentOf(entry) === "own")
    .map((entry): Table => {
      const { name } = entry;
      const fields = db.prepare("SELECT name, pk FROM pragma_table_xinfo(?) WHERE hidden = 0").all(name);
      const columns = fields.map((field) => quoteName(String(field.name)));
      const primary = fields.filter(({ pk }) => pk).sort((a, b) => Number(a.pk) - Number(b.pk));
      const hasRowid = !db.prepare("SELECT wr FROM pragma_table_list(?)").get(name)?.wr;
      const isAlias =
        primary.length > 0 && !db.prepare("SELECT 1 FROM pragma_index_list(?) WHERE origin = 'pk'").get(name);
      return {
        name,
        columns: hasRowid && !isAlias ? ["_rowid_", ...columns] : columns,
        key: hasRowid && !isAlias ? ["_rowid_"] : primary.map((field) => quoteName(String(field.name))),
      };
    });
  return parentsFirst(tables, db);
}

export const rebuildStatements = (schema: readonly SchemaEntry[]): string[] =>
  schema
    .filter((entry) => contentOf(entry) === "external")
    .map(({ name }) => `INSERT INTO ${quoteName(name)} (${quoteName(name)}) VALUES ('rebuild')`);

export const hasTable = (db: DatabaseSync, name: string): boolean =>
  db.prepare("SELECT 1 FROM sqlite_master WHERE name = ?").get(name) !== undefined;

export const rowCounts = (db: DatabaseSync): Record<string, number> =>
  Object.fromEntries(
    tablesOf(db)
      .filter(({ name }) => name !== "d1_migrations")
      .map(({ name }) => [name, countOf(db, name)]),
  );
