import { expect, test } from "vitest";
import { objectMigrationWarnings } from "../../src/cloudflare/deploy/shipment.ts";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { planSchema } from "../../src/domain/plan.ts";
import { checkBlueprint } from "../../src/rules/blueprint/gates.ts";
import { migrationName } from "../../src/rules/work/migration-names.ts";
import { wallPlan } from "../support/wall-app.ts";
import { objectBlueprint } from "../support/wall-object.ts";

const [wall] = objectBlueprint.bindings;
const [messages] = objectBlueprint.tables;
const cache = { name: "CACHE", kind: "kv", purpose: "." };

test.each([
  ["tables and a part", {}, []],
  ["a table in no binding", { tables: [{ ...messages, object: "WALLS" }] }, ["unknown_reference"]],
  ["a table in KV", { bindings: [wall, cache], tables: [{ ...messages, object: "CACHE" }] }, ["unknown_reference"]],
  ["a D1 table with no D1", { tables: [{ ...messages, object: undefined }] }, ["unknown_reference"]],
  ["parts of KV", { bindings: [wall, { ...cache, parts: ["src/count.js#more"] }] }, ["field_misplaced"]],
  ["a part in an unlisted file", { bindings: [{ ...wall, parts: ["src/more.js#more"] }] }, ["file_unlisted"]],
  ["a handler as a part", { bindings: [{ ...wall, parts: ["src/count.js#count"] }] }, ["export_reused"]],
  [
    "a part before its class",
    { bindings: [{ ...wall, class: "src/count.js#Wall", parts: ["src/wall.js#more"] }] },
    ["task_order"],
  ],
  ["a second binding of the class", { bindings: [wall, { ...wall, name: "TWIN", parts: [] }] }, ["too_many_bindings"]],
])("the blueprint gate, given %s", (_, change, codes) => {
  const findings = checkBlueprint(blueprintSchema.parse({ ...objectBlueprint, ...change }), planSchema.parse(wallPlan));
  expect(findings.map(({ code }) => code)).toEqual(codes);
});

test("each store numbers its own migrations", () => {
  const earlier = ["migrations/0007_a.sql", "migrations/WALL/0002_a.sql", "migrations/WALLS/0009_a.sql"];
  expect([undefined, "WALL", "NEW"].map((binding) => migrationName(earlier, 1, "my-task", binding))).toEqual([
    "migrations/0008_my_task.sql",
    "migrations/WALL/0003_my_task.sql",
    "migrations/NEW/0001_my_task.sql",
  ]);
});

test("a deploy warns of the migrations that live objects have yet to apply", () => {
  const shipment = (...paths: string[]) => ({
    files: Object.fromEntries(paths.map((path) => [path, new Uint8Array()])),
  });
  const live = "migrations/WALL/0001_a.sql";
  expect(
    objectMigrationWarnings(shipment(live), shipment(live, "migrations/0002_b.sql", "migrations/WALL/0002_b.sql")),
  ).toEqual([expect.stringContaining("migrations/WALL/0002_b.sql")]);
});
