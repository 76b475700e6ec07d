import { describe, expect, test, vi } from "vitest";
import { writeFiles } from "../../src/store/files/trees.ts";
import { openProject, PATIENTLY } from "../support/cli.ts";
import { connect } from "./support/connect.ts";
import { AS_COOK, writePantry } from "./support/pantry.ts";

const STORES = ["d1", "kv", "r2", "durableObjects"] as const;

async function openPantry(settings = openProject().settings) {
  const dir = writePantry(settings);
  const server = await connect({ settings });
  const started = await server.call("sandbox_start", { app: "pantry" });
  return {
    ...server,
    settings,
    dir,
    started,
    stock: (label: string, rest = {}) =>
      server.call("sandbox_request", { method: "POST", path: "/jars", json: { label }, headers: AS_COOK, ...rest }),
    async stored(sandbox?: string) {
      const state = await server.call("sandbox_state", { sandbox });
      return Object.fromEntries(STORES.map((store) => [store, state[store]]));
    },
  };
}

test("restoring a snapshot brings back every kind of storage, at the same address, and can branch", async () => {
  const { call, stock, stored, started } = await openPantry();
  const empty = await stored();
  const { response } = await stock("Figs");
  const saved = await stored();
  const { digest, counts } = await call("sandbox_snapshot", { name: "figs" });
  expect(counts).toMatchObject({ "DB.jars": 1, LABELS: 1, PHOTOS: 1, SHELF: 1 });

  await stock("Dates");
  const later = await stored();
  for (const store of STORES) expect(later[store]).not.toEqual(saved[store]);
  await call("sandbox_reset");
  expect(await stored()).toEqual(empty);

  expect(await call("sandbox_restore", { name: "figs" })).toMatchObject({ digest, url: started.url });
  expect(await stored()).toEqual(saved);
  const found = await call("sandbox_request", { path: "/jars/Figs" });
  expect(found.response.json).toMatchObject({ id: response.json.id, cookie: `last=${response.json.id}` });

  await call("sandbox_start", { app: "pantry", sandbox: "branch" });
  await call("sandbox_restore", { sandbox: "branch", name: "figs" });
  expect(await stored("branch")).toEqual(saved);
  await stock("Limes", { sandbox: "branch" });
  expect(await stored("pantry")).toEqual(saved);
  expect((await call("snapshot_list", { sandbox: "branch" })).items).toMatchObject([{ name: "figs", digest }]);
  expect(await call("sandbox_list", { limit: 1 })).toMatchObject({
    items: [{ sandbox: "branch" }],
    nextCursor: "branch",
  });
  expect(await call("sandbox_list", { cursor: "branch" })).toMatchObject({
    items: [{ sandbox: "pantry" }],
    nextCursor: null,
  });
});

test("populate gives equal state every time, on a later server too, with the seed's actors signed in", async () => {
  const first = await openPantry();
  const populated = await first.call("sandbox_populate");
  expect(populated).toMatchObject({ counts: { "DB.jars": 2, PHOTOS: 2 }, actors: ["cook"] });
  const state = await first.stored();
  expect((await first.stock("Figs", { as: "cook", headers: {} })).response.status).toBe(201);
  await first.call("sandbox_populate");
  expect(await first.stored()).toEqual(state);
  await first.host.close();

  const second = await openPantry(first.settings);
  await second.call("sandbox_populate");
  expect(await second.stored()).toEqual(state);
});

test("dry runs and refused calls lose nothing", async () => {
  const { call, refusal, stock, stored } = await openPantry();
  await call("sandbox_snapshot", { name: "empty" });
  await stock("Figs");
  const before = await stored();

  expect(await stock("Dates", { dryRun: true })).toMatchObject({ route: "stock", response: null });
  expect(await call("sandbox_snapshot", { name: "empty", dryRun: true })).toMatchObject({ replaces: true });
  await call("sandbox_restore", { name: "empty", dryRun: true });
  await call("sandbox_advance", { cron: "0 3 * * *", dryRun: true });
  for (const tool of ["sandbox_populate", "sandbox_reset", "sandbox_stop"]) await call(tool, { dryRun: true });

  const refused: [string, Record<string, unknown>, string][] = [
    ["sandbox_reset", { dry_run: true }, "invalid_input"],
    ["sandbox_reset", { sandbox: "other" }, "sandbox_unknown"],
    ["sandbox_restore", { name: "missing" }, "snapshot_unknown"],
    ["sandbox_snapshot", { name: "../up" }, "invalid_input"],
    ["sandbox_request", { path: "jars" }, "invalid_input"],
    ["sandbox_request", { path: "/jars", json: {}, text: "" }, "invalid_input"],
    ["sandbox_request", { path: "/jars", headers: { key: "{{secret.NONE}}" } }, "invalid_input"],
    ["sandbox_query", { sql: "DELETE FROM jars" }, "query_failed"],
    ["sandbox_advance", { cron: "* * * * *" }, "unknown_schedule"],
  ];
  for (const [tool, input, code] of refused) expect(await refusal(tool, input)).toMatchObject({ code });
  expect(await stored()).toEqual(before);
  expect((await call("sandbox_restore", { name: "empty" })).counts["DB.jars"]).toBe(0);
});

test("a snapshot that newer migrations do not fit is refused, and the sandbox keeps its data", async () => {
  const { call, refusal, stock, dir } = await openPantry();
  for (const label of ["Figs", "Figs"]) await stock(label);
  await call("sandbox_snapshot", { name: "twins" });
  await call("sandbox_stop");
  expect(await refusal("sandbox_state")).toMatchObject({ code: "no_sandbox" });
  writeFiles(dir, { "migrations/0002_unique.sql": "CREATE UNIQUE INDEX labels ON jars (label);\n" });
  await call("sandbox_start", { app: "pantry" });
  await stock("Dates");
  expect(await refusal("sandbox_restore", { name: "twins" })).toMatchObject({ code: "migration_failed" });
  expect((await call("sandbox_query", { sql: "SELECT label FROM jars" })).items).toEqual([{ label: "Dates" }]);
});

test("state and health are live resources, and time can pass", async () => {
  const { call, read, stock, started } = await openPantry();
  const resource = async (name: string) => JSON.parse(await read(`workerwright://sandboxes/pantry/${name}`));
  expect((await stock("Figs")).logs).toEqual([{ level: "log", text: "stocked Figs" }]);
  expect((await resource("state")).kv.LABELS).toHaveProperty("Figs");
  expect(await resource("health")).toMatchObject({ healthy: true });

  const swept = await call("sandbox_advance", { seconds: 86_400, cron: started.schedules[0] });
  expect(swept.counts["DB.jars"]).toBe(0);
  expect(Date.parse(swept.clock) - Date.parse(started.clock)).toBeGreaterThanOrEqual(86_400_000);
  await call("sandbox_request", { path: "/spill" });
  expect(await resource("health")).toMatchObject({ healthy: false, down: null, faults: 1 });
});

describe("with --app", () => {
  async function openApp() {
    const { settings } = openProject();
    writePantry(settings);
    return connect({ settings, app: "pantry" });
  }

  test("each route is a typed tool", async () => {
    const { client, call, refusal } = await openApp();
    const { tools } = await client.listTools();
    const routes = tools.filter(({ name }) => name.startsWith("route_"));
    expect(routes).toHaveLength(6);
    expect(tools.map(({ name }) => name)).not.toContain("deploy_request");
    expect(routes[0]?.inputSchema.properties?.body).toMatchObject({ properties: { label: { type: "string" } } });
    expect(await refusal("route_stock", { body: { label: 7 } })).toMatchObject({ code: "invalid_input" });

    const label = "Figs & {{dates}}?";
    expect((await call("route_stock", { body: { label }, headers: { Authorization: "no" } })).response.status).toBe(
      401,
    );
    const { id } = (await call("route_stock", { body: { label } })).response.json;
    const found = await call("route_find", { params: { label }, query: { q: "a b" }, as: "stranger" });
    expect(found.response.json).toEqual({ id, cookie: null, query: "?q=a+b" });
    expect((await call("route_discard", { params: { label } })).response.status).toBe(204);

    const photo = { filename: "a.bin", content: "AAEC", encoding: "base64" };
    expect((await call("route_upload", { body: { photo } })).response.json).toEqual({ name: "a.bin", size: 3 });
    await vi.waitFor(async () => {
      const { response } = await call("route_echo", { socket: { send: ["hi"], listenMs: 200 } });
      expect(response).toMatchObject({ status: 101, messages: ["hi!"] });
    }, PATIENTLY);
  });
});
