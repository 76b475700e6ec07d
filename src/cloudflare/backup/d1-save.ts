import { rmSync } from "node:fs";
import type { DatabaseSync } from "node:sqlite";
import { type Account, currentBookmark } from "../deploy/account.ts";
import { select } from "../live/deployment.ts";
import {
  contentOf,
  createTables,
  hasTable,
  quoteName,
  quoteText,
  rebuildStatements,
  rowCounts,
  SCHEMA_QUERY,
  type SchemaEntry,
  type Table,
  tablesOf,
  withSqlite,
} from "./sqlite.ts";
import type { Saved, StoreJob } from "./stores.ts";

const PAGE_ROWS = 5000;
const PAGE_BYTES = 2_000_000;
const TRIES = 2;

type Value = bigint | number | string | Uint8Array | null;

/** JSON would round a large integer and turn 1.0 into 1, so a value travels as its type's letter and its text. */
const tagged = (column: string): string =>
  `CASE typeof(${column}) WHEN 'text' THEN 't' || ${column} WHEN 'integer' THEN 'i' || ${column} WHEN 'real' THEN 'r' || quote(${column}) ELSE ${column} END`;

function untagged(cell: unknown): Value {
  if (typeof cell !== "string") return cell === null ? null : Uint8Array.from(cell as number[]);
  const text = cell.slice(1);
  return cell[0] === "t" ? text : cell[0] === "i" ? BigInt(text) : Number(text);
}

function literal(value: Value | undefined): string {
  if (typeof value === "string") return `CAST(${literal(Buffer.from(value))} AS TEXT)`;
  return value instanceof Uint8Array ? `X'${Buffer.from(value).toString("hex")}'` : String(value);
}

/** As many rows after `last` as fit a page, and at least one. */
function pageQuery({ name, columns, key }: Table, last: readonly Value[] | undefined): string {
  const after = last && `WHERE (${key.join()}) > (${key.map((each) => literal(last[columns.indexOf(each)])).join()})`;
  const from = `FROM ${quoteName(name)} ${after ?? ""} ORDER BY ${key.join()}`;
  const size = columns.map((column) => `ifnull(length(CAST(${column} AS BLOB)), 0)`).join(" + ");
  const sizes = `SELECT ${size} AS size ${from} LIMIT ${PAGE_ROWS}`;
  const fitting = `SELECT count(*) FROM (SELECT sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS filled FROM (${sizes})) WHERE filled < ${PAGE_BYTES}`;
  return `SELECT ${columns.map(tagged).join()} ${from} LIMIT (${fitting})`;
}

export async function liveSchema(account: Account, database: string): Promise<SchemaEntry[]> {
  const { rows } = await select(account, database, SCHEMA_QUERY);
  return rows.map(([type, name, sql]) => ({ type: String(type), name: String(name), sql: String(sql) }));
}

async function copyRows({ account, store }: StoreJob, table: Table, db: DatabaseSync): Promise<void> {
  const marks = table.columns.map(() => "?").join();
  const insert = db.prepare(
    `INSERT OR REPLACE INTO ${quoteName(table.name)} (${table.columns.join()}) VALUES (${marks})`,
  );
  let last: Value[] | undefined;
  do {
    const rows = (await select(account, store.id, pageQuery(table, last))).rows.map((row) => row.map(untagged));
    for (const row of rows) insert.run(...row);
    last = rows.at(-1);
  } while (last);
}

async function copyDatabase(job: StoreJob, db: DatabaseSync): Promise<Saved> {
  const { account, store } = job;
  const schema = await liveSchema(account, store.id);
  db.exec("BEGIN");
  createTables(db, schema);
  // Children first: a row that is added meanwhile then never arrives without its parent.
  for (const table of tablesOf(db).reverse()) await copyRows(job, table, db);
  if (hasTable(db, "sqlite_sequence")) {
    db.exec("DELETE FROM sqlite_sequence");
    const { rows } = await select(account, store.id, "SELECT name, CAST(seq AS TEXT) FROM sqlite_sequence");
    for (const [name, seq] of rows)
      db.exec(`INSERT INTO sqlite_sequence VALUES (${quoteText(String(name))}, ${BigInt(String(seq))})`);
  }
  for (const { type, sql } of schema) if (type !== "table") db.prepare(sql).run();
  for (const sql of rebuildStatements(schema)) db.exec(sql);
  db.exec("COMMIT");
  const tables = rowCounts(db);
  return {
    count: Object.values(tables).reduce((sum, rows) => sum + rows, 0),
    tables,
    notes: schema
      .filter((entry) => contentOf(entry) === "none")
      .map(({ name }) => `The full-text table ${name} keeps no text that can be read, so it is saved empty.`),
  };
}

/**
 * Copies a live database into a SQLite file, a page at a time. D1's own export stops the app while it runs, refuses
 * full-text tables, and alters text that has both a line break and a backslash before an n.
 */
export async function saveDatabase(job: StoreJob): Promise<Saved> {
  const { account, store, file } = job;
  for (let tries = 1; ; tries += 1) {
    rmSync(file, { force: true });
    const before = await currentBookmark(account, store.id);
    const saved = await withSqlite(file, "write", (db) => copyDatabase(job, db));
    if (before === (await currentBookmark(account, store.id))) return saved;
    if (tries < TRIES) continue;
    const note = `${store.name} was written to while it was read, so its rows may not all be from one moment.`;
    return { ...saved, notes: [...saved.notes, note] };
  }
}

export async function countRows({ account, store }: Pick<StoreJob, "account" | "store">): Promise<number> {
  const schema = await liveSchema(account, store.id);
  const tables = await withSqlite(":memory:", "write", (db) => {
    createTables(db, schema);
    return Object.keys(rowCounts(db));
  });
  const counts = tables.map((name) => `(SELECT count(*) FROM ${quoteName(name)})`);
  return Number((await select(account, store.id, `SELECT ${["0", ...counts].join(" + ")}`)).rows[0]?.[0]);
}
