import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { expect, test, vi } from "vitest";
import { listRunIds } from "../../src/store/runs/runs.ts";
import { openProject, PATIENTLY } from "../support/cli.ts";
import { WALL_VISION } from "../support/wall-app.ts";
import { connect, toolsOf } from "./support/connect.ts";
import { writePantry } from "./support/pantry.ts";
import { cancelRunsAfterTest, http2025, http2026, serveHttp, stdio2025, stdio2026 } from "./support/processes.ts";

const START = { vision: "wall.md", model: "relay" };

function projectWithVision() {
  const project = openProject();
  writeFileSync(join(project.dir, "wall.md"), WALL_VISION);
  cancelRunsAfterTest(project);
  return project;
}

test("both generations of client are served on HTTP, and the newer on stdio", async () => {
  const project = openProject();
  const served = await serveHttp(project);
  for (const client of [await http2025(served), await http2026(served), await stdio2026(project)]) {
    const { call, refusal } = toolsOf(client);
    expect(await call("run_list")).toMatchObject({ items: [], nextCursor: null });
    expect(await refusal("run_status")).toMatchObject({ code: "no_runs" });
    expect((await client.listPrompts()).prompts).toMatchObject([{ name: "relay_build" }]);
  }
});

test("HTTP listens on loopback, and wants its token, its own Host and no foreign Origin", async () => {
  const { url, token } = await serveHttp(openProject());
  const { hostname, port, origin } = new URL(url);
  expect(hostname).toBe("127.0.0.1");
  async function post(headers: Record<string, string>): Promise<[number | undefined, string | undefined]> {
    const json = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const sent = request(url, { method: "POST", headers: { ...json, ...headers } });
    sent.end(JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }));
    const [response] = (await once(sent, "response")) as [IncomingMessage];
    const body = await text(response);
    return [response.statusCode, response.statusCode === 200 ? undefined : JSON.parse(body).error.code];
  }
  const authorization = `Bearer ${token}`;
  expect(await post({ authorization })).toEqual([200, undefined]);
  expect(await post({ authorization, origin })).toEqual([200, undefined]);
  expect(await post({ authorization, host: `localhost:${port}` })).toEqual([200, undefined]);
  expect(await post({})).toEqual([401, "bad_token"]);
  expect(await post({ authorization: `${authorization}x` })).toEqual([401, "bad_token"]);
  expect(await post({ authorization, host: `rebound.example:${port}` })).toEqual([403, "foreign_host"]);
  for (const foreign of ["https://site.example", "http://127.0.0.1", "null"]) {
    expect(await post({ authorization, origin: foreign })).toEqual([403, "foreign_origin"]);
  }
  expect(await openProject().json("mcp", "--http", "--port", port)).toMatchObject({
    code: 4,
    value: { error: { code: "cannot_listen" } },
  });
});

test.each([
  { argv: ["--port", "0"], env: {}, code: "usage" },
  { argv: ["--workspace", "missing"], env: {}, code: "usage" },
  { argv: ["--http", "--port", "0"], env: { WORKERWRIGHT_MCP_TOKEN: "short" }, code: "weak_token" },
  { argv: ["--http", "--port", "0", "--app", "missing"], env: {}, code: expect.any(String) },
])("mcp $argv is refused before it serves", async ({ argv, env, code }) => {
  expect(await openProject(env).json("mcp", ...argv)).toMatchObject({ code: 2, value: { error: { code } } });
});

test("stdout holds only JSON-RPC while libraries, children and the app log, and the run outlives the client", async () => {
  const project = projectWithVision();
  writePantry(project.settings);
  const [library, cue] = [join(project.dir, "chatty.mjs"), join(project.dir, "cue")];
  const source = `import { existsSync } from "node:fs";
    if (process.send) console.log("chatter from a child");
    setInterval(() => existsSync(${JSON.stringify(cue)}) && console.log("chatter"), 200).unref();`;
  writeFileSync(library, source);

  const client = await stdio2025({
    ...project,
    env: { ...project.env, NODE_OPTIONS: `--import ${pathToFileURL(library)}` },
  });
  writeFileSync(cue, "");
  const { call } = toolsOf(client);
  const { id } = await call("run_start", START);
  await call("sandbox_start", { app: "pantry" });
  await call("sandbox_populate");
  await vi.waitFor(() => expect(client.seen.stderr).toContain("chatter"), PATIENTLY);
  await client.close();
  expect(client.seen.unreadable).toEqual([]);

  const later = await connect(project);
  expect(await later.refusal("run_start", START)).toMatchObject({
    code: "app_busy",
    hint: expect.stringContaining(id),
  });
  await vi.waitFor(async () => expect((await later.call("turn_next", { runId: id })).turn).not.toBeNull(), PATIENTLY);
  expect(listRunIds(project.settings)).toEqual([id]);
});

test("a client that gives up on a start and calls again gets the one run", async () => {
  const project = projectWithVision();
  const client = await http2026(await serveHttp(project));
  const { call } = toolsOf(client);
  const patience = new AbortController();
  const abandoned = client
    .callTool({ name: "run_start", arguments: START }, { signal: patience.signal })
    .catch(() => {});
  await vi.waitFor(() => expect(listRunIds(project.settings)).toHaveLength(1), PATIENTLY);
  patience.abort();
  await abandoned;

  const retries = await Promise.all([call("run_start", START), call("run_start", START)]);
  const [id] = listRunIds(project.settings);
  expect(retries).toMatchObject(Array(2).fill({ id, status: "running", alreadyStarted: true }));
  expect(listRunIds(project.settings)).toEqual([id]);

  expect(await call("run_cancel", { dryRun: true })).toMatchObject({ status: "running" });
  expect(await call("run_cancel")).toMatchObject({ status: "cancelled" });
  expect((await call("run_start", START)).id).not.toBe(id);
});
