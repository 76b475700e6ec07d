import { afterAll, expect, test } from "vitest";
import { createSandbox } from "../../src/cloudflare/sandbox/sandbox.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import { openProver } from "../../src/proof/prover.ts";
import { type Rehearsed, rehearse } from "../../src/proof/rehearsal/rehearsal.ts";
import { runScenario } from "../../src/proof/scenario/runner.ts";
import { closing, createQueue, type ProofTools } from "../../src/proof/tools.ts";
import { type Changes, shedApp } from "../support/proof-subjects.ts";
import { shedSpec } from "../support/shed-spec.ts";

const tools: ProofTools = { sandbox: createSandbox(), queue: createQueue(new AbortController().signal) };
afterAll(() => tools.sandbox.close());

const scenarios = shedSpec.scenarios.filter(({ id }) => id === "seed" || id === "lend-once");

async function rehearsal(changes: Changes, earlierScenarios = scenarios): Promise<Rehearsed> {
  const subject = shedApp(changes);
  return closing(await tools.sandbox.load(subject.dir), (app) => {
    const underTest = { app, blueprint: subject.spec.blueprint, seed: subject.seed, queue: tools.queue };
    const previous = shedApp({ spec: { scenarios: earlierScenarios } });
    return rehearse({
      tools,
      underTest,
      subject,
      previous,
      run: (scenario, earlier) => runScenario(scenario, { ...underTest, previous: earlier }),
    });
  });
}

const migration = (sql: string): Changes => ({ files: { "migrations/0002_change.sql": sql } });

test("blocks a rebuilt parent table whose children vanish", async () => {
  const { findings } = await rehearsal(
    migration(`PRAGMA defer_foreign_keys = ON;
      CREATE TABLE new_sheds (id TEXT PRIMARY KEY, keeper TEXT NOT NULL, name TEXT NOT NULL);
      INSERT INTO new_sheds SELECT * FROM sheds;
      DROP TABLE sheds;
      ALTER TABLE new_sheds RENAME TO sheds;`),
  );
  expect(findings).toMatchObject([{ code: "data_lost", message: expect.stringMatching(/tools had 1 row.*Spade/) }]);
});

test("lets a column go when the plan says so, and reports that the old code needs it", async () => {
  const plan = { ...shedSpec.plan, dataLoss: [{ what: "tools.lent", sentences: ["S2"] }] };
  const result = await rehearsal({ ...migration("ALTER TABLE tools DROP COLUMN lent;"), spec: { plan } });
  expect(result.findings).toEqual([]);
  expect(result.rehearsal).toEqual({
    permittedLoss: ["tools.lent"],
    oldCodeBreaks: [expect.stringContaining("lend-once fails at step 4")],
    gaps: [],
  });
});

test("blocks a migration that works only on an empty database", async () => {
  const { findings } = await rehearsal(migration("ALTER TABLE tools ADD size INTEGER DEFAULT 0 CHECK (size > 0);"));
  expect(findings).toMatchObject([{ code: "migration_failed" }]);
});

test("a seed that stops leaves a gap, which is not passed off as a rehearsal", async () => {
  const steps = [{ http: "GET /nowhere", route: "none", expect: { status: 200 } }];
  const { rehearsal: result } = await rehearsal({}, [
    scenarioSchema.parse({ id: "seed", name: "x", kind: "seed", steps }),
  ]);
  expect(result.gaps).toContainEqual(expect.stringMatching(/seed stopped at step 1/));
});

test("blocks an edit to an accepted migration", async () => {
  const { findings } = await rehearsal({ edits: [["lent INTEGER NOT NULL DEFAULT 0", "lent INTEGER DEFAULT 0"]] });
  expect(findings).toMatchObject([{ code: "migration_changed", file: "migrations/0001_sheds.sql" }]);
});

test("a hand edit to a version is not held to the upgrade scenario that led to that version", async () => {
  const steps = [{ http: "GET /api/retired", route: "retired", expect: { status: 200 } }, { upgrade: true }];
  const upgrade = scenarioSchema.parse({ id: "from-first", name: "Starts on a retired route", kind: "upgrade", steps });
  const edited = { files: { "public/mine.css": "" }, spec: { scenarios: [...scenarios, upgrade] } };
  expect(await rehearsal(edited, edited.spec.scenarios)).toMatchObject({ findings: [], scenarios: [] });
  expect((await rehearsal(edited)).scenarios).toMatchObject([{ id: "from-first", status: "failed" }]);
});

test("verify passes an added index, and runs the upgrade scenarios only with an earlier version", async () => {
  const upgrade = scenarioSchema.parse({
    id: "tools-survive",
    name: "Old tools are still listed",
    kind: "upgrade",
    steps: [
      ...(scenarios.at(-1)?.steps ?? []),
      { upgrade: true },
      { http: "GET /api/sheds/{{shed}}/tools", route: "list-tools", expect: { json: { tools: [{ name: "Spade" }] } } },
    ],
  });
  const subject = shedApp({ ...migration("CREATE INDEX by_shed ON tools (shed);\n"), spec: { scenarios: [upgrade] } });
  await closing(openProver({ env: process.env, browser: false }), async (prover) => {
    const proof = await prover.verify(subject, { previous: shedApp({ spec: { scenarios } }) });
    expect(proof).toMatchObject({
      findings: [],
      scenarios: [{ status: "passed" }],
      rehearsal: { permittedLoss: [], oldCodeBreaks: [] },
    });
    const alone = await prover.check(subject, { scenarios: [upgrade.id], files: [], tables: [], routes: [] });
    expect(alone.scenarios).toMatchObject([{ status: "skipped" }]);
  });
});

test("the check of the engineer who writes a migration runs its upgrade scenario, and tries it on filled tables", async () => {
  const steps = [
    ...(scenarios.at(-1)?.steps ?? []),
    { upgrade: true },
    { http: "GET /api/sheds/{{shed}}/tools", route: "list-tools", expect: { json: { tools: [{ name: "Spade" }] } } },
  ];
  const upgrade = scenarioSchema.parse({ id: "tools-survive", name: "Old tools stay", kind: "upgrade", steps });
  const rebuilt = `CREATE TABLE sheds2 (id TEXT PRIMARY KEY, keeper TEXT NOT NULL, name TEXT NOT NULL);
    INSERT INTO sheds2 SELECT * FROM sheds; DROP TABLE sheds; ALTER TABLE sheds2 RENAME TO sheds;`;
  const subject = shedApp({ ...migration(rebuilt), spec: { scenarios: [upgrade] } });
  const scope = { scenarios: [upgrade.id], files: ["migrations/0002_change.sql"], tables: [], routes: [] };
  const { findings } = await closing(openProver({ env: process.env, browser: false }), (prover) =>
    prover.check(subject, { ...scope, previous: shedApp({ spec: { scenarios } }) }),
  );
  expect(findings.map(({ code }) => code)).toEqual(["migration_drops_parent", "scenario_failed", "data_lost"]);
});
