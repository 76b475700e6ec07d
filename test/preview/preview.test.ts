import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { writeFiles } from "../../src/store/files/trees.ts";
import { startLoopbackServer } from "../support/loopback-server.ts";
import { EXTRAS, openSheds } from "./support.ts";

test("a first preview is seeded and has made-up secrets, and its data lasts until a reset", async () => {
  const { dir, project, preview } = openSheds();
  writeFiles(dir, { ".dev.vars": "WARDEN_KEY=\n" });
  const first = await preview();
  expect(first.pages.map(({ url }) => url)).toEqual([`${first.url}/`, null]);
  expect(await first.text("/api/census")).toBe('{"people":1}');
  const body = JSON.stringify({ email: "lee@example.com", password: "spade" });
  await fetch(`${first.url}/api/people`, { method: "POST", headers: { "content-type": "application/json" }, body });
  expect((await project.json("preview", dir, "--reset")).value.error.code).toBe("preview_running");
  expect((await first.stop()).code).toBe(0);

  const second = await preview("--empty");
  expect(second).toMatchObject({ secrets: first.secrets, data: "kept" });
  expect(await second.text("/api/census")).toBe('{"people":2}');
  await second.stop();

  expect(await (await preview("--reset", "--empty")).text("/api/census")).toBe('{"people":0}');
});

test("a preview follows edits, outlives broken ones, and prints requests, logs and stacks", async () => {
  const { dir, preview } = openSheds();
  const { url, get, text, says, stop } = await preview();
  expect((await get("/trip")).status).toBe(500);
  await says(/GET \/trip 500[\s\S]*about to trip[\s\S]*Error: tripped\s+at .*src\/extras\.js:\d+/);

  const socket = new WebSocket(`${url.replace("http", "ws")}/echo`);
  await once(socket, "open");
  socket.send("hello");
  expect(String(await once(socket, "message"))).toContain("hello");
  socket.terminate();

  writeFiles(dir, { "src/extras.js": EXTRAS.replace("First", "Second"), ".dev.vars": "WARDEN_KEY=my-own-key\n" });
  expect(await text("/")).toContain("Second edition");
  expect(await text("/api/census", "my-own-key")).toBe('{"people":1}');

  writeFiles(dir, { "src/extras.js": "export function (" });
  await says(/Not reloaded.*does not start/);
  // It passes on an empty database, and fails on the preview's.
  const migration = "CREATE TABLE few (n CHECK (n = 0)); INSERT INTO few SELECT count(*) FROM people;";
  writeFiles(dir, { "src/extras.js": EXTRAS, "migrations/0002_few.sql": migration });
  expect(await text("/")).toContain("Second edition");
  await says(/Not reloaded.*0002_few\.sql/);
  expect(await text("/api/census", "my-own-key")).toBe('{"people":1}');
  expect((await stop()).stderr).not.toContain("\u001b");
});

test("a call is really sent only to a host that was asked for and that the blueprint allows", async () => {
  const server = await startLoopbackServer(() => ({ status: 200, body: { id: "real" } }));
  onTestFinished(() => server.close());
  const { dir, project, preview } = openSheds();
  const refused = await project.json("preview", dir, "--real-calls", "localhost");
  expect(refused.value.error.message).toContain("localhost is not a host of this app");

  const mocked = await preview("--empty");
  expect(await mocked.text(`/ask?via=${server.url}`)).toBe("{}");
  await mocked.stop();
  expect(server.received).toEqual([]);

  const { text, get, says } = await preview("--real-calls", "127.0.0.1");
  expect(await text(`/ask?via=${server.url}`)).toBe('{"id":"real"}');
  expect((await get(`/ask?via=${server.url.replace("127.0.0.1", "localhost")}`)).status).toBe(500);
  expect(await text("/ask")).toBe('{"id":"m1"}');
  await says(/mock answered\)\s+Mail to reader@example\.com: <b>Come in<\/b>\s+http:\S+\/enter\/\w+/);
  expect(server.received).toHaveLength(1);
});
