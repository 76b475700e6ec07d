import { isUtf8 } from "node:buffer";
import { createWriteStream } from "node:fs";
import type { DatabaseSync } from "node:sqlite";
import { pipeline } from "node:stream/promises";
import {
  createTables,
  hasTable,
  parentsFirst,
  quoteName,
  rebuildStatements,
  type SchemaEntry,
  schemaOf,
  shadowTables,
  type Table,
  tablesOf,
  withSqlite,
} from "./sqlite.ts";

/** D1 refuses a statement of over 100,000 bytes, though a row may hold 2 MB. */
const STATEMENT_BYTES = 90_000;
const PART_BYTES = 40_000;
const PARTS = "_workerwright_parts";

/** A number or NULL as SQL spells it, or the bytes of a text or blob. */
type Cell = string | { isText: boolean; bytes: Buffer };

const cellOf = (raw: unknown): Cell =>
  raw instanceof Uint8Array ? { isText: raw[0] === 0x74, bytes: Buffer.from(raw.subarray(1)) } : String(raw);

function literal(cell: Cell): string {
  if (typeof cell === "string") return cell;
  const hex = () => `X'${cell.bytes.toString("hex")}'`;
  if (!cell.isText) return hex();
  const text = cell.bytes.toString();
  // Control characters do not survive every SQL splitter.
  return isUtf8(cell.bytes) && !/\p{Cc}/u.test(text) ? `'${text.replaceAll("'", "''")}'` : `CAST(${hex()} AS TEXT)`;
}

/** A row that is too long for one statement: its values are pieced together in a table first. */
function* longRow(head: string, cells: readonly Cell[]): Generator<string> {
  const values: string[] = [];
  for (const [id, cell] of cells.entries()) {
    if (typeof cell === "string") {
      values.push(cell);
      continue;
    }
    yield `INSERT OR REPLACE INTO ${PARTS} VALUES (${id}, X'')`;
    for (let start = 0; start < cell.bytes.length; start += PART_BYTES) {
      const part = cell.bytes.toString("hex", start, start + PART_BYTES);
      yield `UPDATE ${PARTS} SET bytes = CAST(bytes || X'${part}' AS BLOB) WHERE id = ${id}`;
    }
    values.push(`(SELECT CAST(bytes AS ${cell.isText ? "TEXT" : "BLOB"}) FROM ${PARTS} WHERE id = ${id})`);
  }
  yield `${head}(${values.join()})`;
}

function* inserts(db: DatabaseSync, { name, columns, key }: Table): Generator<string> {
  const head = `INSERT INTO ${quoteName(name)} (${columns.join()}) VALUES `;
  const room = STATEMENT_BYTES - Buffer.byteLength(head);
  const read = columns.map(
    (column, index) =>
      `CASE WHEN typeof(${column}) IN ('text', 'blob') THEN CAST(substr(typeof(${column}), 1, 1) || ${column} AS BLOB) ELSE quote(${column}) END AS _cell${index}`,
  );
  const rows = db.prepare(`SELECT ${read.join()} FROM ${quoteName(name)} ORDER BY ${key.join()}`);
  let [batch, filled] = [[] as string[], 0];
  for (const row of rows.iterate()) {
    const cells = Object.values(row).map(cellOf);
    const values = `(${cells.map(literal).join()})`;
    const size = Buffer.byteLength(values) + 1;
    if (batch.length > 0 && filled + size > room) {
      yield head + batch.join();
      [batch, filled] = [[], 0];
    }
    if (size > room) yield* longRow(head, cells);
    else {
      batch.push(values);
      filled += size;
    }
  }
  if (batch.length > 0) yield head + batch.join();
}

/** Triggers go first, so that none fires, and children before their parents, so that nothing cascades. */
export const dropStatements = (schema: readonly SchemaEntry[]): Promise<string[]> =>
  withSqlite(":memory:", "write", (db) => {
    createTables(db, schema);
    const shadows = shadowTables(db);
    const ofType = (type: string) => schema.filter((each) => each.type === type && !shadows.includes(each.name));
    return [...ofType("trigger"), ...ofType("view"), ...parentsFirst(ofType("table"), db).reverse()].map(
      ({ type, name }) => `DROP ${type.toUpperCase()} IF EXISTS ${quoteName(name)}`,
    );
  });

/** The statements that put a SQLite file's schema and rows into a D1 database, once `drops` have emptied it. */
export function* restoreStatements(db: DatabaseSync, drops: readonly string[]): Generator<string> {
  const shadows = shadowTables(db);
  const schema = schemaOf(db).filter(({ name }) => !shadows.includes(name));
  yield "PRAGMA defer_foreign_keys = TRUE";
  yield* drops;
  for (const { type, sql } of schema) if (type === "table") yield sql;
  yield `CREATE TABLE ${PARTS} (id INTEGER PRIMARY KEY, bytes BLOB)`;
  // Before the rows, since a foreign key may rest on a unique index.
  for (const { type, sql } of schema) if (type === "index") yield sql;
  for (const table of tablesOf(db)) yield* inserts(db, table);
  yield `DROP TABLE ${PARTS}`;
  if (hasTable(db, "sqlite_sequence")) {
    yield "DELETE FROM sqlite_sequence";
    yield* inserts(db, { name: "sqlite_sequence", columns: ["name", "seq"], key: ["name"] });
  }
  for (const { type, sql } of schema) if (type === "view" || type === "trigger") yield sql;
  yield* rebuildStatements(schema);
}

export function writeRestoreScript(db: DatabaseSync, drops: readonly string[], file: string): Promise<void> {
  function* lines(): Generator<string> {
    for (const statement of restoreStatements(db, drops)) yield `${statement};\n`;
  }
  return pipeline(lines, createWriteStream(file, { mode: 0o600 }));
}
