import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createSandbox } from "../../src/cloudflare/sandbox/sandbox.ts";
import type { LoadedApp } from "../../src/cloudflare/sandbox/types.ts";
import { nextClassMigrations } from "../../src/cloudflare/scaffold/class-migrations.ts";
import { factoryFiles } from "../../src/cloudflare/scaffold/scaffold.ts";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { describeFindings } from "../../src/domain/finding.ts";
import type { Scenario } from "../../src/domain/scenario.ts";
import { parseScenario } from "../../src/rules/scenario/gates.ts";
import { readFolder, writeFiles } from "../../src/store/files/trees.ts";

function route(id: string, line: string, statuses: number[], kind?: string): object {
  const [method, path] = line.split(" ");
  const handler = `src/depot.js#${id.replace(/-(.)/g, (_, letter) => letter.toUpperCase())}`;
  return { id, method, path, statuses, handler, does: id, body: kind && { kind, maxBytes: 1_000_000 } };
}

const COLUMNS = ["id INTEGER PRIMARY KEY", "label TEXT", "at INTEGER", "claimed INTEGER DEFAULT 0"];

/** An app with a little of everything that a scenario can touch. */
export const depotBlueprint = blueprintSchema.parse({
  bindings: [
    { name: "DB", kind: "d1", purpose: "Parcels" },
    { name: "PHOTOS", kind: "r2", purpose: "One photo" },
    { name: "NOTICES", kind: "queue", purpose: "Notices for the courier" },
    { name: "BELL", kind: "durable_object", class: "src/depot.js#Bell", purpose: "A bell for each room" },
    { name: "AI", kind: "ai", purpose: "Descriptions" },
  ],
  tables: [{ name: "parcels", task: "all", columns: COLUMNS }],
  secrets: [{ name: "DEPOT_KEY", kind: "token", purpose: "Signs notices" }],
  routes: [
    route("add-parcel", "POST /api/parcels", [201], "json"),
    route("list-parcels", "GET /api/parcels", [200]),
    route("remove-parcel", "DELETE /api/parcels/:id", [204]),
    route("claim", "POST /api/parcels/:id/claim", [200, 409]),
    route("sign-in", "POST /api/session", [200], "json"),
    route("who-am-i", "GET /api/me", [200, 401]),
    route("put-photo", "POST /api/photo", [201], "multipart"),
    route("get-photo", "GET /api/photo", [200]),
    route("notify", "POST /api/notices", [202, 401]),
    route("listen", "GET /api/bell/:room", [101, 403]),
    route("misc", "ANY /api/misc/:what", [200, 404]),
  ],
  triggers: [
    { id: "sweep", kind: "cron", schedule: "0 * * * *", handler: "src/depot.js#sweep", does: "Sweeps" },
    { id: "deliver", kind: "queue", binding: "NOTICES", handler: "src/depot.js#deliver", does: "Delivers" },
  ],
  pages: [{ id: "home", path: "/", file: "public/index.html", labels: [], calls: ["remove-parcel"], does: "All" }],
  files: ["src/depot.js", "public/index.html", "public/depot.js"].map((path) => ({ path, task: "all", purpose: path })),
});

export function scenarioOf(steps: unknown[], rest: object = {}): Scenario {
  const parsed = parseScenario({ id: "sample", name: "A sample", covers: ["R1"], steps, ...rest });
  if ("findings" in parsed) throw new Error(describeFindings(parsed.findings));
  return parsed.scenario;
}

export const addParcel = (label: unknown, rest: object = {}): object => ({
  http: "POST /api/parcels",
  route: "add-parcel",
  json: { label },
  expect: { status: 201 },
  ...rest,
});

export const listParcels = (parcels: unknown, rest: object = {}): object => ({
  http: "GET /api/parcels",
  route: "list-parcels",
  expect: { status: 200, json: { parcels } },
  ...rest,
});

export const whoAmI = (as: string, name?: string): object => ({
  as,
  http: "GET /api/me",
  route: "who-am-i",
  expect: name ? { status: 200, json: { name } } : { status: 401 },
});

export const signIn = (as: string, expect: object = { status: 200 }): object => ({
  as,
  http: "POST /api/session",
  route: "sign-in",
  json: { name: as },
  expect,
});

export type Depot = { app: LoadedApp; dir: string; close(): Promise<void> };

/** The app on the real scaffold and runtime. */
export async function openDepot(): Promise<Depot> {
  const dir = mkdtempSync(join(tmpdir(), "workerwright-test-"));
  const classMigrations = nextClassMigrations([], depotBlueprint);
  writeFiles(dir, {
    ...factoryFiles({ app: "depot", summary: "A depot.", blueprint: depotBlueprint, classMigrations }),
    ...readFolder(join(import.meta.dirname, "depot-app")),
    "migrations/0001_parcels.sql": `CREATE TABLE parcels (${COLUMNS.join(", ")});\n`,
  });
  const sandbox = createSandbox();
  const close = (): Promise<void> => sandbox.close().finally(() => rmSync(dir, { recursive: true, force: true }));
  return { app: await sandbox.load(dir), dir, close };
}
