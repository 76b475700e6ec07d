import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createSandbox } from "../../src/cloudflare/sandbox/sandbox.ts";
import type { World, WorldOptions } from "../../src/cloudflare/sandbox/types.ts";
import { openPreview } from "../../src/operations/preview/preview.ts";

const SINK = join(import.meta.dirname, "../support/sink-app");
const HOUR = 3_600_000;
const scratch = mkdtempSync(join(tmpdir(), "workerwright-test-"));
const sandbox = createSandbox();
const app = await sandbox.load(SINK);
afterAll(async () => {
  await sandbox.close();
  rmSync(scratch, { recursive: true, force: true });
});

async function open(options: Partial<WorldOptions> = {}) {
  const world = await app.open({ secrets: {}, ...options });
  onTestFinished(() => world.close());
  return world;
}
const act = async ({ url }: Pick<World, "url">, action: string, argument = "", init?: RequestInit) =>
  (await fetch(`${url}/${action}?with=${encodeURIComponent(argument)}`, init)).json();
const marks = async (world: World) => (await world.query("SELECT name FROM marks")).map(({ name }) => name);

function variant(files: Record<string, string>) {
  const dir = mkdtempSync(join(scratch, "app-"));
  cpSync(SINK, dir, { recursive: true });
  for (const [path, text] of Object.entries(files)) writeFileSync(join(dir, path), text);
  return dir;
}

test("worlds share no storage, module state or secret", async () => {
  const [one, other] = await Promise.all([open({ secrets: { KEY: "k" } }), open()]);
  await act(one, "store", "mine");
  expect([await act(one, "visit"), await act(one, "visit"), await act(other, "visit")]).toEqual([
    { result: 1 },
    { result: 2 },
    { result: 1 },
  ]);
  expect([await act(one, "secret"), await act(other, "secret")]).toEqual([{ result: "k" }, { result: null }]);
  expect(await other.dump()).toEqual({
    d1: { DB: { marks: { columns: ["name", "at"], rows: [] } } },
    kv: { CACHE: {} },
    r2: { FILES: {} },
    durableObjects: { ROOM: {} },
  });
  expect(await (await fetch(`${one.url}/hello.txt`)).text()).toBe("Hello from an asset.\n");
});

test("a snapshot restores every store, and the clock then expires a key and rings an alarm across a restart", async () => {
  const world = await open({ now: Date.UTC(2030, 0, 1) });
  await act(world, "store", "kept");
  const stored = await world.dump();
  expect([stored.kv.CACHE, stored.r2.FILES?.text?.text, Object.values(stored.durableObjects.ROOM ?? {})]).toEqual([
    { text: "kept" },
    "kept",
    [{ text: "kept" }],
  ]);
  await world.snapshot(join(scratch, "snapshot"));

  const copy = await open({ from: join(scratch, "snapshot") });
  expect(await copy.dump()).toEqual(stored);
  await act(copy, "visit");
  await copy.restart();
  expect(await act(copy, "visit")).toEqual({ result: 1 });
  await copy.advance(167 * HOUR);
  expect([(await copy.dump()).kv.CACHE, await marks(copy)]).toEqual([{}, ["kept"]]);
  await copy.advance(2 * HOUR);
  const [, alarm] = await copy.query("SELECT at FROM marks");
  expect(new Date(Number(alarm?.at)).toISOString()).toMatch(/^2030-01-08T00:0/);
  expect((await copy.dump()).durableObjects.ROOM).toEqual({});
  expect(await world.dump()).toEqual(stored);
});

test("a queue's time-outs, delays and retries run on the sandbox's clock, and end at max_retries", async () => {
  const world = await open({ outbound: () => ({ fail: "hang" }) });
  await act(world, "enqueue", "https://example.com/");
  await world.settle();
  await world.restart();
  await world.advance(HOUR - 60_000);
  expect(await marks(world)).toEqual(["try 1"]);
  await world.advance(24 * HOUR);
  expect(await marks(world)).toEqual(["try 1", "try 2", "try 3"]);
  expect(await act(world, "fetch", "https://example.com/")).toEqual({ error: expect.stringContaining("timeout") });
});

test("waitUntil, cron, rate limits, AI, WebSockets and large bodies", async () => {
  const world = await open({ ai: (model, input) => ({ model, input }) });
  await act(world, "later");
  await act(world, "unbound");
  await world.settle();
  await world.cron("0 * * * *");
  expect(await marks(world)).toEqual(["later", "unbound", "0 * * * *"]);
  const allowed = async () => (await act(world, "limit")).result;
  expect([await allowed(), await allowed(), await allowed(), await world.advance(60_000).then(allowed)]).toEqual([
    true,
    true,
    false,
    true,
  ]);
  expect(await act(world, "ask", "hi")).toEqual({ result: { model: "some-model", input: { prompt: "hi" } } });
  expect(await act(world, "upload", "", { method: "POST", body: new Uint8Array(26_000_000) })).toEqual({
    result: 26_000_000,
  });

  const socket = new WebSocket(`${world.url.replace("http", "ws")}/room`);
  await once(socket, "open");
  const echo = async (text: string) => {
    socket.send(text);
    return (await once(socket, "message"))[0].data;
  };
  expect([await echo("a"), await echo("b"), await world.hibernate(), await echo("c")]).toEqual([
    "echo 1: a",
    "echo 2: b",
    true,
    "echo 1: c",
  ]);
  await Promise.all([once(socket, "close"), world.restart()]);
});

test.each([
  { action: "racy", winners: 5 },
  { action: "atomic", winners: 1 },
])("slow storage gives the $action handler $winners winners", async ({ action, winners }) => {
  const world = await open();
  await world.withSlowStorage(() => Promise.all(Array.from({ length: 5 }, () => act(world, action))));
  expect(Math.min((await marks(world)).length, 2)).toBe(Math.min(winners, 2));
});

test.each(["DB", "CACHE", "FILES", "ROOM"])("dropping the writes to %s empties that store alone", async (binding) => {
  const world = await open({ dropWrites: binding });
  expect(await act(world, "store", "x")).toEqual({});
  const { d1, kv, r2, durableObjects } = await world.dump();
  const stores = Object.entries({ DB: d1.DB?.marks?.rows, ...kv, ...r2, ...durableObjects });
  expect(stores.filter(([, content]) => Object.keys(content ?? {}).length === 0).map(([name]) => name)).toEqual([
    binding,
  ]);
});

test("fetch, WebSocket and TCP reach nothing but a mock", async () => {
  let connections = 0;
  const server = createServer((socket) => {
    connections += 1;
    socket.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const url = `http://127.0.0.1:${(server.address() as { port: number }).port}/`;
  const world = await open();
  for (const action of ["fetch", "socket", "tcp"]) expect(await act(world, action, url)).toHaveProperty("error");
  const mocked = await open({ outbound: (call) => ({ status: 200, body: `mock of ${call.url}` }) });
  expect(await act(mocked, "fetch", url)).toEqual({ result: `mock of ${url}` });
  expect(connections).toBe(0);
});

test("production's limits and floating rejections show in the log, even where the app catches them", async () => {
  const world = await open();
  expect(await act(world, "hash", "100000")).toEqual({});
  await act(world, "hash", "100001");
  await act(world, "float");
  await world.settle();
  expect(await world.logs()).toMatchObject([
    { level: "limit", text: expect.stringContaining("PBKDF2") },
    { level: "uncaught", text: expect.stringMatching(/Nobody waits.*src\/index\.js:\d+/s) },
  ]);
  await expect(world.query("DELETE FROM marks")).rejects.toMatchObject({ code: "query_failed" });
});

test("an endless loop and runaway memory end their own world and no other", async () => {
  const [looping, hoarding, bystander] = await Promise.all([open(), open(), open()]);
  await expect(act(looping, "loop", "", { signal: AbortSignal.timeout(300) })).rejects.toThrow();
  expect(await act(bystander, "visit")).toEqual({ result: 1 });
  await looping.abandon();
  await expect(act(hoarding, "hoard")).rejects.toThrow();
  await expect
    .poll(() => hoarding.logs(), { timeout: 30_000 })
    .toMatchObject([{ level: "limit", text: expect.stringContaining("memory") }]);
  expect(await act(bystander, "visit")).toEqual({ result: 2 });
});

test.each([
  { path: "src/index.js", text: "export default {", code: "boot_failed" },
  { path: "src/index.js", text: 'import "./gone.js";', code: "boot_failed" },
  { path: "src/index.js", text: "for (;;);", code: "deadline_missed" },
  { path: "migrations/0002_bad.sql", text: "ALTER TABLE gone ADD x;", code: "migration_failed" },
])("an app whose $path is `$text` is refused as $code", async ({ path, text, code }) => {
  await expect(sandbox.load(variant({ [path]: text }))).rejects.toMatchObject({ kind: "failed", code });
});

test("an upgrade applies only the new migrations, on the same data and address", async () => {
  const world = await open();
  await act(world, "store", "old");
  await world.upgrade(
    await sandbox.load(variant({ "migrations/0002_tag.sql": "ALTER TABLE marks ADD tag TEXT DEFAULT 'none';" })),
  );
  expect(await world.query("SELECT name, tag FROM marks")).toEqual([{ name: "old", tag: "none" }]);
  expect(await act(world, "visit")).toEqual({ result: 1 });
});

test("a preview reads .dev.vars, keeps its data from one time to the next, and names a port that is taken", async () => {
  const dir = variant({ ".dev.vars": "KEY=local\n" });
  const first = await openPreview(dir);
  expect(await act(first, "secret")).toEqual({ result: "local" });
  await act(first, "racy");
  await expect(openPreview(variant({}), { port: Number(new URL(first.url).port) })).rejects.toMatchObject({
    code: "port_taken",
  });
  await first.close();
  expect(await marks(await open({ from: join(dir, ".wrangler", "workerwright") }))).toEqual(["won"]);
});
