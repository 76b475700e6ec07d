import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { saveDatabase } from "../../src/cloudflare/backup/d1-save.ts";
import { dropStatements, restoreStatements } from "../../src/cloudflare/backup/d1-script.ts";
import { withUpgradedCopy } from "../../src/cloudflare/backup/d1-upgrade.ts";
import { schemaOf } from "../../src/cloudflare/backup/sqlite.ts";
import type { StoreJob } from "../../src/cloudflare/backup/stores.ts";
import { openProject } from "../support/cli.ts";
import { ODD_TABLES } from "./support.ts";

function openDatabase(more = ""): DatabaseSync {
  const db = new DatabaseSync(":memory:");
  db.exec(ODD_TABLES + more);
  return db;
}

/** A job whose account answers from a local database, in the JSON that D1 sends. */
function jobFor(db: DatabaseSync, bookmark = () => 1): StoreJob {
  const plain = (cell: unknown) => (cell instanceof Uint8Array ? [...cell] : cell);
  async function ask(_path: string, body?: { sql: string }) {
    if (!body) return { bookmark: bookmark() };
    const rows = db.prepare(body.sql).all();
    return JSON.parse(JSON.stringify([{ results: { rows: rows.map((row) => Object.values(row).map(plain)) } }]));
  }
  return { account: { ask }, store: { id: "db", name: "db" }, file: join(openProject().dir, "db.sqlite") };
}

const contents = (db: DatabaseSync) =>
  [
    "id, typeof(value), hex(value), quote(value) FROM odd",
    "* FROM tags",
    "rowid, * FROM trail",
    "* FROM sqlite_sequence",
  ].map((what) => db.prepare(`SELECT ${what}`).all());

const value = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.string({ unit: fc.constantFrom("'", "\n", "\\n", "\0", ";", "--") }),
  fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }),
  fc.double({ noNaN: true, min: -1e100, max: 1e100 }).filter((number) => Math.abs(number) > 1e-100),
  fc.uint8Array({ minLength: 1 }),
  fc.constantFrom(null, "é".repeat(60_000)),
);

test("any values come back from a backup as they were, in statements that D1 would take", async () => {
  const property = fc.asyncProperty(fc.array(value, { maxLength: 12 }), async (values) => {
    const live = openDatabase(
      "INSERT INTO odd (value) VALUES (X''), (''), (1.0); INSERT INTO tags VALUES ('blue', 1);",
    );
    for (const each of values) live.prepare("INSERT INTO odd (value) VALUES (?)").run(each);
    const job = jobFor(live);
    await saveDatabase(job);
    const other = openDatabase("INSERT INTO odd (value) VALUES ('other'); INSERT INTO tags VALUES ('red', 1);");
    const drops = await dropStatements(schemaOf(other));
    await withUpgradedCopy(job.file, { wanted: [], files: {} }, ({ db }) => {
      for (const statement of restoreStatements(db, drops)) {
        expect(Buffer.byteLength(statement)).toBeLessThan(100_000);
        other.exec(statement);
      }
    });
    expect(contents(other)).toEqual(contents(live));
  });
  await fc.assert(property, { seed: 20, numRuns: 25 });
});

test("a database that is written to while it is read says so, and a row that lost its parent is left out", async () => {
  let writes = 0;
  const job = jobFor(openDatabase("PRAGMA foreign_keys = OFF; INSERT INTO tags VALUES ('lost', 7);"), () => ++writes);
  expect((await saveDatabase(job)).notes).toEqual([expect.stringContaining("written to while it was read")]);
  expect(await withUpgradedCopy(job.file, { wanted: [], files: {} }, ({ losses }) => losses)).toEqual([
    "the table tags, with 1 row(s), is left with 0",
  ]);
});

test("a backup does not go into an app that lacks one of its migrations", async () => {
  const job = jobFor(
    openDatabase(
      "CREATE TABLE d1_migrations (id INTEGER PRIMARY KEY, name); INSERT INTO d1_migrations VALUES (1, 'a.sql');",
    ),
  );
  await saveDatabase(job);
  await expect(withUpgradedCopy(job.file, { wanted: [], files: {} }, () => {})).rejects.toMatchObject({
    code: "backup_too_new",
  });
});
