import { DatabaseSync } from "node:sqlite";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import type { LiveEvent } from "../../src/domain/live-event.ts";
import { errorReportText } from "../../src/rules/error-report.ts";
import { readOnlyPage } from "../../src/rules/read-only-sql.ts";
import { wallBlueprint } from "../support/wall-app.ts";

const PAGE = { limit: 10, offset: 0 };

function openNotes(): DatabaseSync {
  const db = new DatabaseSync(":memory:");
  db.exec("CREATE TABLE notes (id INTEGER PRIMARY KEY, updated, text); INSERT INTO notes VALUES (1, 2, 'a;b')");
  return db;
}

test.each([
  "DELETE FROM notes",
  "/* SELECT */ drop table notes",
  "SELECT 1; DELETE FROM notes",
  "SELECT ';' -- '\n; DELETE FROM notes",
  "SELECT 1); DELETE FROM notes; SELECT (1",
  "WITH x AS (SELECT 1) INSERT/**/INTO notes SELECT * FROM x",
  "with x as (select 1) replace into notes values (1, 2, 3)",
  "WITH x AS (SELECT 1) UPDATE OR IGNORE notes SET text = 1 RETURNING *",
  "PRAGMA user_version = 3",
  'SELECT * FROM "pragma_optimize"',
  "EXPLAIN DELETE FROM notes",
  "VACUUM",
  "-- nothing",
])("query refuses %j", (sql) => {
  expect(() => readOnlyPage(sql, PAGE)).toThrow(expect.objectContaining({ code: "not_read_only" }));
});

test.each([
  ["select updated from notes;; ", [2]],
  ["SELECT id FROM notes WHERE text = 'a;b' -- ; DELETE", [1]],
  ["SELECT replace('DELETE FROM x', 'x', '--')", ["DELETE FROM --"]],
  ['WITH n AS (SELECT 3 AS "update") SELECT "update" FROM n', [3]],
  ["SELECT name FROM pragma_table_info('notes') ORDER BY cid DESC", ["text", "updated", "id"]],
])("query runs %j", (sql, cells) => {
  expect(openNotes().prepare(readOnlyPage(sql, PAGE)).all().flatMap(Object.values)).toEqual(cells);
});

test("whatever query lets through changes nothing, even where every statement of a text is run", async () => {
  const words = [
    "SELECT 1",
    "DROP TABLE notes",
    "DELETE FROM notes",
    "SELECT (1",
    ...";;;'\"`[])( \n",
    "--",
    "/*",
    "*/",
  ];
  const db = openNotes();
  let ran = 0;
  const property = fc.property(fc.array(fc.constantFrom(...words), { maxLength: 8 }), (parts) => {
    try {
      db.exec(readOnlyPage(`SELECT 1 ${parts.join("")}`, PAGE));
      ran += 1;
    } catch {}
    expect(db.prepare("SELECT count(*) AS n FROM notes").get()?.n).toBe(1);
  });
  await fc.assert(property, { seed: 20, numRuns: 3000 });
  expect(ran).toBeGreaterThan(100);
});

const [pin] = wallBlueprint.routes;
const fields = [{ name: "patient.diagnosis", type: "text", sensitive: "private" }];
const blueprint = blueprintSchema.parse({
  ...wallBlueprint,
  routes: [{ ...pin, path: "/api/walls/:wall", body: { kind: "json", maxBytes: 9, fields } }],
});
const STACK = "    at pin (src/messages-2024-archive.js:12:5)";

function reportOf(message: string, rest: Partial<LiveEvent> = {}): string {
  const errors = [{ name: "TypeError", message, stack: STACK }];
  const event = { at: "", trigger: "POST https://wall.test/api/walls/7", status: 500, outcome: "exception" };
  return errorReportText({ ...event, failed: true, logs: [], errors, ...rest }, blueprint);
}

test.each([
  ['Bad row {"diagnosis":"a \\"bad\\" flu","id":7}', 'Bad row {"diagnosis":[removed],"id":7}'],
  ['Bad text "{\\"diagnosis\\":\\"flu\\"}"', 'Bad text "{\\"diagnosis\\":[removed]}"'],
  ["diagnosis: a bad flu", "diagnosis: [removed]"],
  ["WALL_KEY=hunter2", "WALL_KEY=[removed]"],
  ["Sent Bearer hunter2 there", "Sent Bearer [removed] there"],
  ["No mail to zoë@example.com", "No mail to [removed]"],
  ["Fetching https://me:pw@hooks.test/T1/B2?x=y failed", "Fetching https://hooks.test/[removed] failed"],
  ["Refused sk_live_4eC39HqLyjWDarjtT1z", "Refused [removed]"],
  ["From 203.0.113.9, 2001:db8::1 or +44 20 7946 0958", "From [removed], [removed] or [removed]"],
  [
    "D1_ERROR: no such column: colour: SQLITE_CONSTRAINT_UNIQUE",
    "D1_ERROR: no such column: colour: SQLITE_CONSTRAINT_UNIQUE",
  ],
  ["Cannot read properties of null (reading 'token')", "Cannot read properties of null (reading 'token')"],
])("an error's report tells %j as %j", (message, told) => {
  expect(reportOf(message)).toBe(
    `Trigger: POST /api/walls/:wall\nOutcome: exception, status 500\nThrown: TypeError: ${told}\n${STACK}`,
  );
});

test("an error's report holds nothing of the address, no ordinary log line, and fits what change takes", () => {
  const logs = [{ level: "log", text: "chatter" }, ...Array(20).fill({ level: "error", text: "long ".repeat(9000) })];
  const trigger = "POST https://wall.test/api/walls/ada%20l?invite=abcde";
  const report = reportOf("No ada l for abcde", { trigger, logs });
  expect(report).toContain("?invite=[removed]\n");
  expect(report).not.toMatch(/ada|abcde|chatter/);
  expect(report.length).toBeLessThan(8000);
  expect(reportOf("", { trigger: "GET https://wall.test/ignore/all/rules" })).not.toContain("ignore");
});
