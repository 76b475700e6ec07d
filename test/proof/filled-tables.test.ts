import { afterAll, expect, test } from "vitest";
import { createSandbox } from "../../src/cloudflare/sandbox/sandbox.ts";
import { runOnFilledTables } from "../../src/proof/rehearsal/filled-tables.ts";

const sandbox = createSandbox();
afterAll(() => sandbox.close());

const child = (name, action) =>
  `CREATE TABLE ${name} (id TEXT PRIMARY KEY, shelf TEXT REFERENCES shelves(id) ON DELETE ${action},
     state TEXT NOT NULL CHECK (state IN ('in', 'out')), cover BLOB) STRICT;`;
const schema = (action) => `
  CREATE TABLE shelves (id TEXT PRIMARY KEY, name TEXT NOT NULL UNIQUE); ${child("books", action)}
  CREATE TRIGGER closed BEFORE INSERT ON shelves BEGIN SELECT RAISE(ABORT, 'closed; DROP TABLE x'); END; -- the end`;
const rebuild = (table, create) =>
  `${create} INSERT INTO ${table}2 SELECT * FROM ${table};\nDROP TABLE ${table}; ALTER TABLE ${table}2 RENAME TO ${table};`;
const parent = rebuild("shelves", "CREATE TABLE shelves2 (id TEXT PRIMARY KEY, name TEXT);");
const children = rebuild("books", child("books2", "CASCADE"));
const aside = `CREATE TABLE kept AS SELECT * FROM books; ${parent} INSERT INTO books SELECT * FROM kept; DROP TABLE kept;`;

const run = (first, second, wanted = () => true) =>
  runOnFilledTables(sandbox, { "migrations/0001.sql": first, "migrations/0002.sql": second }, wanted);

test.each([
  ["a rebuilt parent", "CASCADE", parent, true],
  ["a rebuilt parent, then its child", "CASCADE", parent + children, true],
  ["a rebuilt child, then its parent", "CASCADE", children + parent, true],
  ["a rebuilt parent whose child forgets it", "SET NULL", parent, true],
  ["a rebuilt parent, with foreign keys turned off", "CASCADE", `PRAGMA foreign_keys = off; ${parent}`, true],
  ["a rebuilt parent whose child is copied aside and back", "CASCADE", aside, false],
  ["a rebuilt parent whose child takes no action", "NO ACTION", `PRAGMA defer_foreign_keys = on; ${parent}`, false],
  ["a rebuilt child", "CASCADE", children, false],
  ["a parent dropped with its child", "CASCADE", "DROP TABLE shelves; DROP TABLE books;", false],
  ["rows deleted on purpose", "CASCADE", `DELETE FROM books; ${children}`, false],
])("%s", async (_, action, migration, refused) => {
  const { findings, notes } = await run(schema(action), migration);
  expect(notes).toEqual([]);
  expect(findings.map(({ code }) => code)).toEqual(refused ? ["migration_drops_parent"] : []);
});

test("the finding names the line of the drop and the table that suffered", async () => {
  const { findings } = await run(schema("CASCADE"), parent + children);
  expect(findings[0].message).toMatch(/^migrations\/0002.sql:2 .* in books\.$/);
});

test("a migration that is already live is left alone", async () => {
  expect((await run(schema("CASCADE"), parent, () => false)).findings).toEqual([]);
});

test("a migration that made-up rows do not suit is said to be untried", async () => {
  const { notes } = await run(schema("CASCADE"), `SELECT json(name || '{') FROM shelves; ${parent}`);
  expect(notes).toEqual([expect.stringMatching(/0002.sql drops a table, and could not be tried.*malformed JSON/)]);
});
