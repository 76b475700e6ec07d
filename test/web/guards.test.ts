import { type OutgoingHttpHeaders, request } from "node:http";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { cacheRecords } from "../../src/operations/runs/records.ts";
import { listRunIds, readRun } from "../../src/store/runs/runs.ts";
import { readAssets } from "../../src/surfaces/web/assets.ts";
import { startDashboard } from "../../src/surfaces/web/server.ts";
import { openProject, PATIENTLY } from "../support/cli.ts";
import { publishWall } from "../support/cloudflare-stand-in/shipyard.ts";
import { beginLog, logDesign } from "../support/logged-run.ts";
import { serve } from "./support.ts";

async function openServer() {
  const project = openProject();
  const journal = beginLog(project.settings);
  journal.append({ type: "run.stopped", status: "planned" });
  journal.close();
  const dashboard = await serve(project.settings);
  const { port, pathname: base } = new URL(dashboard.link());

  /** Always to this server's own socket. Only the headers pretend. */
  const send = (path: string, headers: OutgoingHttpHeaders = {}, body?: string) =>
    new Promise<{ status?: number; text: string; headers: OutgoingHttpHeaders }>((resolve, reject) => {
      const method = body === undefined ? "GET" : "POST";
      request({ host: "127.0.0.1", port, path, method, headers }, async (response) => {
        resolve({ status: response.statusCode, text: (await response.toArray()).join(""), headers: response.headers });
      })
        .on("error", reject)
        .end(body);
    });
  const post = (name: string, body: string) => send(`${base}api/${name}`, { origin: dashboard.origin }, body);
  return { ...project, dashboard, base, port, send, post };
}

test("a request without the token, or from a foreign Host or Origin, reads nothing and changes nothing", async () => {
  const { settings, dashboard, base, port, send, post } = await openServer();
  const { origin } = dashboard;
  const refused: [prefix: string, headers: OutgoingHttpHeaders, status: number][] = [
    ["/", { origin }, 401],
    ["//", { origin }, 401],
    [`${base.slice(0, -2)}/`, { origin }, 401],
    [`/x/..${base}`, { origin }, 401],
    [base, { origin: "https://elsewhere.example" }, 403],
    [base, { origin: `http://127.0.0.1:${Number(port) + 1}` }, 403],
    [base, { origin: "null" }, 403],
    [base, { host: `elsewhere.example:${port}`, origin: `http://elsewhere.example:${port}` }, 403],
    [base, { host: `127.0.0.1.elsewhere.example:${port}` }, 403],
  ];
  for (const [prefix, headers, status] of refused) {
    const answers = await Promise.all([
      ...["", ...readAssets().keys()].map((path) => send(prefix + path, headers)),
      ...["run_status", "run_cancel", "deploy_approve"].map((name) => send(`${prefix}api/${name}`, headers, "{}")),
    ]);
    expect(new Set(answers.map((answer) => answer.status)), JSON.stringify([prefix, headers])).toEqual(
      new Set([status]),
    );
    expect(answers.filter(({ text }) => text.includes("wall") || text.includes(base))).toEqual([]);
  }
  expect((await send(`${base}api/run_cancel`, {}, "{}")).status).toBe(403);
  expect((await send(`${base}api/run_cancel`)).status).toBe(404);
  expect(readRun(settings).run.status).toBe("planned");

  expect(JSON.parse((await post("run_cancel", "{}")).text).status).toBe("cancelled");
});

test("with the token, only the pages' own files and operations are served, under a strict policy", async () => {
  const { base, send, post } = await openServer();
  const { status, headers } = await send(base);
  expect(status).toBe(200);
  expect(headers["content-security-policy"]).toMatch(/^default-src 'none'.*frame-ancestors 'none'/);
  expect(headers["content-security-policy"]).not.toContain("unsafe");
  expect(headers).not.toHaveProperty("set-cookie");
  for (const path of ["../../package.json", "%2e%2e/%2e%2e/package.json"]) {
    expect((await send(base + path)).status).toBe(404);
  }
  for (const name of ["run_start", "constructor", "__proto__"]) expect((await post(name, "{}")).status).toBe(404);
});

test.each([
  ["run_status", "{not json", "invalid_json"],
  ["run_status", JSON.stringify({ runId: "../.." }), "run_not_found"],
  ["run_start_pasted", JSON.stringify({ text: "x".repeat(3_000_000) }), "too_large"],
  ["run_start_pasted", JSON.stringify({ text: "A wall.", name: "../out" }), "invalid_input"],
  ["run_start_pasted", JSON.stringify({ text: " ", name: "wall" }), "invalid_input"],
  ["run_start_pasted", JSON.stringify({ text: "A wall.", name: "wal", change: true, model: "relay" }), "app_not_found"],
  ["app_revise", JSON.stringify({ app: "wal", text: "A wall.", digest: "" }), "app_not_found"],
  ["file_keep", JSON.stringify({ name: "..", base64: "AAAA" }), "unsafe_path"],
  ["prompt_reply", JSON.stringify({ id: "gone", value: true }), "prompt_closed"],
])("bad input %#, to %s, gets a code and starts nothing", async (name, body, code) => {
  const { settings, post } = await openServer();
  const { status, text } = await post(name, body);
  expect([status, JSON.parse(text).error.code]).toEqual([400, code]);
  expect(listRunIds(settings)).toHaveLength(1);
});

test("a pasted vision does not change an app unless it says so", async () => {
  const { settings, post } = await openServer();
  await publishWall(join(settings.out, "wall"));
  const { text } = await post("run_start_pasted", JSON.stringify({ text: "A shop.", name: "wall", model: "relay" }));
  expect(JSON.parse(text).error.code).toBe("app_exists");
});

test("an edit of a vision that has changed meanwhile is refused", async () => {
  const { settings, post } = await openServer();
  await publishWall(join(settings.out, "wall"));
  const { text } = await post("app_revise", JSON.stringify({ app: "wall", text: "A shop.", digest: "older" }));
  expect(JSON.parse(text).error.code).toBe("vision_moved_on");
});

test("a page is given no advice about flags", async () => {
  const { post } = await openServer();
  const { error } = JSON.parse(
    (await post("run_start_pasted", JSON.stringify({ text: "A shop.", name: "shop" }))).text,
  );
  expect(error).toMatchObject({ code: "model_not_set", hint: expect.not.stringContaining("--") });
});

test("an app that is previewed again keeps its address", async () => {
  const { settings, post } = await openServer();
  await publishWall(join(settings.out, "wall"));
  const { url } = JSON.parse((await post("app_preview", "{}")).text);
  expect(JSON.parse((await post("app_preview", "{}")).text)).toMatchObject({ url });
  expect(await (await fetch(url)).text()).toContain("The wall");
});

test("a ticket opens its page once", async () => {
  const { dashboard, base, send } = await openServer();
  const { pathname } = new URL(dashboard.ticket("/new"));
  expect(pathname).not.toContain(base);
  expect((await send(pathname)).headers.location).toBe(`${base}#/new`);
  expect((await send(pathname)).status).toBe(401);
});

test("a port that is taken is bad input", async () => {
  const { settings, port } = await openServer();
  await expect(startDashboard({ settings, port: Number(port) })).rejects.toMatchObject({ code: "port_unavailable" });
});

test("ui prints its token at a terminal, and nowhere else", async () => {
  const { start } = openProject({ BROWSER: "none" });
  const piped = await start(["ui"]).finished;
  expect(piped.code).toBe(4);
  expect(piped.stdout + piped.stderr).not.toContain("http");

  const serving = start(["ui", "--json"], { terminal: true });
  const link = await vi.waitFor(() => /http:\S+/.exec(serving.stderr())?.[0] ?? expect.unreachable(), PATIENTLY);
  expect((await fetch(link)).status).toBe(200);
  serving.pressCtrlC();
  const { code, stdout } = await serving.finished;
  expect([code, JSON.parse(stdout)]).toEqual([0, { origin: new URL(link).origin, opened: false }]);
});

test("a cached run follows its log without parsing it again", () => {
  const { settings } = openProject();
  const journal = beginLog(settings);
  const records = cacheRecords(settings);
  const [first] = records(journal.id).events;
  logDesign(journal);
  journal.close();
  expect(records().events[0]).toBe(first);
  expect(records().events).toEqual(journal.events);
});
