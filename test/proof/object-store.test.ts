import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { createSandbox } from "../../src/cloudflare/sandbox/sandbox.ts";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { planSchema } from "../../src/domain/plan.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import type { Files } from "../../src/domain/spec.ts";
import { runOnFilledTables } from "../../src/proof/rehearsal/filled-tables.ts";
import { rehearse } from "../../src/proof/rehearsal/rehearsal.ts";
import { runScenario } from "../../src/proof/scenario/runner.ts";
import { staticChecks } from "../../src/proof/static-checks.ts";
import { tableFindings } from "../../src/proof/tables.ts";
import { closing, createQueue, type ProofTools } from "../../src/proof/tools.ts";
import type { Subject } from "../../src/proof/types.ts";
import { writeFiles } from "../../src/store/files/trees.ts";
import { scaffoldOf, tempApp } from "../support/library-blueprint.ts";
import { shedSpec } from "../support/shed-spec.ts";
import { wallFiles, wallPlan, wallScenarios } from "../support/wall-app.ts";
import { objectBlueprint, objectFiles } from "../support/wall-object.ts";

const tools: ProofTools = { sandbox: createSandbox(), queue: createQueue(new AbortController().signal) };
afterAll(() => tools.sandbox.close());

const FIRST = "migrations/WALL/0001_store.sql";
const SECOND = "migrations/WALL/0002_change.sql";
const built = { ...objectFiles.store, ...objectFiles.count, ...wallFiles.page };
const scenarios = wallScenarios.filter(({ id }) => id === "seed").map((scenario) => scenarioSchema.parse(scenario));

function wall(files: Files, { blueprint = objectBlueprint as object, lose = [] as string[] } = {}): Subject {
  const plan = planSchema.parse({ ...wallPlan, dataLoss: lose.map((what) => ({ what, sentences: ["S1"] })) });
  const spec = { ...shedSpec, plan, scenarios, blueprint: blueprintSchema.parse(blueprint) };
  const app = tempApp({ ...files, ...scaffoldOf(spec.blueprint, files) });
  onTestFinished(app.remove);
  return { dir: app.dir, spec, seed: "test-seed" };
}

async function underTest({ dir, spec, seed }: Subject) {
  const app = await tools.sandbox.load(dir);
  onTestFinished(() => app.close());
  return { app, blueprint: spec.blueprint, seed, queue: tools.queue };
}

async function rehearsal(subject: Subject, previous = wall(built)) {
  const next = await underTest(subject);
  const run = (scenario: (typeof scenarios)[number]) => runScenario(scenario, next);
  return rehearse({ tools, underTest: next, subject, previous, run });
}

test("an object applies each migration once, whole or not at all, and again after it is emptied", async () => {
  const files = {
    ...built,
    "src/count.js": `export const withCount = (Base) => class extends Base { clear() { return this.ctx.storage.deleteAll(); } };
      export const count = async ({ env }) => { await env.WALL.getByName("wall").clear(); return new Response(); };`,
  };
  const greeting = "INSERT INTO messages (text) VALUES ('a `b` \\n $" + "{c}; -- d');;";
  const greeted = { messages: ["a `b` \\n $" + "{c}; -- d"] };
  const [first, second, broken] = await Promise.all(
    [files, { ...files, [SECOND]: greeting }, { ...files, [SECOND]: `${greeting} DROP TABLE absent;` }].map(
      async (version) => (await underTest(wall(version))).app,
    ),
  );
  await closing(await first.open({ secrets: {} }), async (world) => {
    const list = async () => (await fetch(`${world.url}/api/messages`)).json();
    expect(await list()).toEqual({ messages: [] });
    expect((await world.dump()).durableObjects).toEqual({ WALL: {} });

    await world.upgrade(broken);
    expect(await list()).toEqual({ error: "Something went wrong." });
    expect(JSON.stringify(await world.logs())).toContain("The migration 0002_change.sql fails: no such table: absent");

    for (const version of [second, first, second]) {
      await world.upgrade(version);
      expect(await list()).toEqual(greeted);
    }
    await fetch(`${world.url}/api/count`);
    expect((await world.dump()).durableObjects).toEqual({ WALL: {} });
    expect(await list()).toEqual(greeted);
  });
});

test.each([
  ["as declared", "CREATE INDEX by_text ON messages (text);", []],
  ["a column too many", "ALTER TABLE messages ADD more TEXT;", ["table_mismatch"]],
  ["an undeclared table", "CREATE TABLE others (id TEXT);", ["table_mismatch"]],
  ["bad SQL", "ALTER TABLE absent ADD more TEXT;", ["migration_failed"]],
])("a new object's tables are held to the blueprint: %s", async (_, sql, codes) => {
  const findings = await tableFindings(await underTest(wall({ ...built, [SECOND]: sql })), { tables: ["messages"] });
  expect(findings).toMatchObject(codes.map((code) => ({ code, message: expect.stringContaining("migrations/WALL/") })));
});

describe("the upgrade rehearsal", () => {
  test.each([
    ["changed values", { [SECOND]: "UPDATE messages SET text = upper(text);" }, "data_lost"],
    [
      "SQL that fails on data",
      { [SECOND]: "ALTER TABLE messages ADD n INT DEFAULT 0 CHECK (n > 0);" },
      "migration_failed",
    ],
    ["an edit to an accepted migration", { [FIRST]: `-- Edited.\n${built[FIRST]}` }, "migration_changed"],
  ])("refuses %s", async (_, files, code) => {
    expect((await rehearsal(wall({ ...built, ...files }))).findings).toMatchObject([{ code }]);
  });

  test("lets a column go when the plan says so, and reports that the old code needs it", async () => {
    const files = { ...built, [SECOND]: "ALTER TABLE messages DROP COLUMN text;" };
    expect(await rehearsal(wall(files, { lose: ["messages.text"] }))).toMatchObject({
      findings: [],
      rehearsal: { permittedLoss: ["messages.text"], oldCodeBreaks: [expect.stringContaining("seed fails")], gaps: [] },
    });
  });

  test("lets a class that made its own table have it declared", async () => {
    const create = "CREATE TABLE IF NOT EXISTS messages (id INTEGER PRIMARY KEY, text TEXT NOT NULL)";
    const { [FIRST]: _, ...code } = built;
    const selfMade = code["src/wall.js"].replace(
      "  pin(",
      `  constructor(ctx, env) { super(ctx, env); ctx.storage.sql.exec("${create}"); }\n  pin(`,
    );
    const previous = wall({ ...code, "src/wall.js": selfMade }, { blueprint: { ...objectBlueprint, tables: [] } });
    expect(
      await rehearsal(wall({ ...built, [FIRST]: `${create};\nALTER TABLE messages ADD n INT;` }), previous),
    ).toMatchObject({
      findings: [],
      rehearsal: { oldCodeBreaks: [], gaps: [] },
    });
  });
});

test("a dropped parent is tried on the filled tables of its own store", async () => {
  const migrations = {
    "migrations/0001_store.sql": "CREATE TABLE posts (id INTEGER PRIMARY KEY);",
    [FIRST]:
      "CREATE TABLE posts (id INTEGER PRIMARY KEY); CREATE TABLE likes (post INTEGER REFERENCES posts ON DELETE CASCADE);",
    [SECOND]:
      "CREATE TABLE copy (id INTEGER PRIMARY KEY); INSERT INTO copy SELECT * FROM posts; DROP TABLE posts; ALTER TABLE copy RENAME TO posts;",
  };
  expect(await runOnFilledTables(tools.sandbox, migrations, () => true)).toMatchObject({
    findings: [{ code: "migration_drops_parent", file: SECOND }],
    notes: [],
  });
});

test("static checks see a hidden method, a misspelled one, and a migration that was added by hand", async () => {
  const part = built["src/count.js"]
    .replace("    count() {", "    list() { return []; }\n    pin(text) { super.pin(text); }\n    count() {")
    .replace(").count()", ").cuont()");
  const { dir, spec } = wall({ ...built, "src/count.js": part });
  writeFiles(dir, { [SECOND]: "ALTER TABLE messages ADD at TEXT DEFAULT CURRENT_TIMESTAMP;" });
  expect(await staticChecks(dir, spec.blueprint, "all")).toMatchObject([
    { code: "method_hidden", message: "list() in src/count.js#withCount hides the one in src/wall.js#Wall." },
    { code: "migration_not_copied" },
    { code: "sql_clock", file: SECOND },
    { code: "compile_error", message: expect.stringContaining("cuont") },
  ]);
});
