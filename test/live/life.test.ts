import { cpSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { recordResource } from "../../src/cloudflare/deploy/state.ts";
import type { RunView } from "../../src/operations/views/run-view.ts";
import { endOf, git, killGroup, startCli, story } from "../deploy/support.ts";
import { connect } from "../mcp/support/connect.ts";
import { openProject, PATIENTLY } from "../support/cli.ts";
import { openShipyard, publishWall, type Shipyard } from "../support/cloudflare-stand-in/shipyard.ts";
import { refused, STAND_IN_ACCOUNT } from "../support/cloudflare-stand-in/stand-in.ts";
import { DB, everythingIn, KV, putObject, QUEUE, R2, storeALittle, storeALot, WITH_STORES, WORKER } from "./support.ts";

// One app's life in staging. Each test goes on from the one before, since every call of Wrangler costs seconds.
const target = { app: "wall", env: "staging" } as const;
const STAGING = ["--env", "staging"];
let yard: Shipyard;
let smallBackup: string;
let lastBackup: string;
let dataBefore: unknown;

const cli = () =>
  openProject({ ...yard.env, WORKERWRIGHT_HOME: yard.settings.home, WORKERWRIGHT_OUT: yard.settings.out });
const resume = (runId: string) => yard.call("run_resume", { runId });
const refuseRead = (match: RegExp) => yard.cloudflare.intercept(match, () => refused(), { reads: true });

/** Nothing but a person's approval moves the run on. */
async function expectToWait({ id: runId }: RunView): Promise<void> {
  const writes = [...yard.cloudflare.writes];
  expect(endOf(await resume(runId))).toBe("needs_approval");
  expect((await cli().json("approve", runId)).value.error.code).toBe("terminal_required");
  await expect(yard.approve(runId, { typedName: "yes" })).rejects.toMatchObject({ code: "wrong_name" });
  await yard.call("run_cancel", { runId });
  expect(endOf(await resume(runId))).toBe("needs_approval");
  expect(yard.cloudflare.writes).toEqual(writes);
}

/** Cloudflare refuses each step once. The run stops there, and goes on from there. */
async function failEach(runId: string, steps: [step: string, request: RegExp][]): Promise<void> {
  for (const [step, request] of steps) {
    yard.cloudflare.intercept(request, () => refused());
    expect(endOf(await resume(runId))).toContain(`unavailable: deploy_step_failed: The step "${step}" failed`);
  }
}

/** Approves a run whose first backup cannot be taken, so that it stops before its first write. */
async function approveWithoutBackup(runId: string): Promise<void> {
  const writes = [...yard.cloudflare.writes];
  refuseRead(/bookmark$/);
  expect(endOf(await yard.approve(runId))).toMatch(/^unavailable: cloudflare_refused/);
  expect(yard.cloudflare.writes).toEqual(writes);
}

beforeAll(async () => {
  yard = await openShipyard(WITH_STORES);
  yard.cloudflare.account.longestPage = 2;
});
afterAll(() => yard.close());

test("apps says what is live, and how far behind", async () => {
  await expect(yard.call("destroy_request", target)).rejects.toMatchObject({ code: "not_deployed" });
  expect((await cli().json("apps")).value).toMatchObject([{ app: "wall", state: "proven", live: [] }]);
  const run = await yard.request("staging");
  expect(endOf(run)).toBe("deployed");
  const live = { env: "staging", worker: WORKER, url: run.deploy?.url, checked: true };
  expect((await yard.call("app_status", target)).live).toMatchObject([{ ...live, behind: 0 }]);

  await publishWall(yard.appDir, { ...WITH_STORES, files: { "public/more.txt": "More" } });
  writeFileSync(join(yard.appDir, "src/draft.js"), "");
  expect((await cli().run("apps")).stdout).toMatch(/wall {2}edited.*\n {2}staging {2}http.* 1 commit behind/);
  rmSync(join(yard.appDir, "src/draft.js"));
});

test("tail shows requests and errors, outlasts a dropped socket, and keeps a report with no private value", async () => {
  const { cloudflare } = yard;
  const tail = cli().start(["tail", "wall", ...STAGING]);
  const listened = (times: number) =>
    vi.waitFor(() => expect(tail.stderr().match(/Listening/g)).toHaveLength(times), PATIENTLY);
  await listened(1);
  cloudflare.tails.dropAll();
  await listened(2);
  await cloudflare.fetch(WORKER, "/api/count", { headers: { cookie: "session=private" } });
  await cloudflare.fetch(WORKER, "/api/boom/lovelace?code=493817");
  await vi.waitFor(() => expect(tail.stdout()).toMatch(/api\/count 200.*fix wall/s), PATIENTLY);
  tail.pressCtrlC();
  const { stdout } = await tail.finished;
  expect(stdout).toMatch(/✗ .*GET .*boom\/lovelace.* 500\n +log looking up\n +error .*No wall for lovelace/);
  expect(stdout).not.toContain("session=private");
  expect(cloudflare.tails.count()).toBe(0);

  const errorId = /fix wall (\w+)/.exec(stdout)?.[1] ?? "";
  const { text } = await yard.call("error_report", { app: "wall", errorId });
  expect(text).toMatch(/^Trigger: GET \/api\/boom\/:who\?code=.*No wall for \[removed\].*stored\.js:\d+/s);
  expect(text).not.toMatch(/lovelace|493817|ada@/);
  const unsent = await cli().run("fix", "wall", errorId);
  expect(unsent).toMatchObject({ code: 2, stderr: expect.stringContaining(text) });
  refuseRead(/tails$/);
  await expect(yard.call("app_tail", target)).rejects.toMatchObject({ code: "cloudflare_refused" });
});

test("a backup pages through every store, and one that fails at any call leaves nothing", async () => {
  const { cloudflare } = yard;
  await storeALittle(cloudflare);
  await putObject(cloudflare, "third", "on the second page");
  for (const request of [/raw$/, /keys$/, /values\//, /objects$/, /objects\//]) {
    refuseRead(request);
    await expect(yard.call("app_backup", target), String(request)).rejects.toMatchObject({
      code: "cloudflare_refused",
    });
  }
  expect(readdirSync(join(yard.settings.home, "backups", "wall"))).toEqual([]);

  cloudflare.intercept(/objects\//, async () => undefined, { reads: true });
  const { value } = await cli().json("backup", "wall", ...STAGING);
  expect(value).toMatchObject({
    stores: [1, 3, 3].map((count) => ({ count, notes: [] })),
    notHeld: [`messages in queues (${QUEUE})`, "the values of secrets (WALL_KEY)"],
  });
  if (process.platform !== "win32") expect(statSync(value.dir).mode & 0o077).toBe(0);
  expect((await cli().json("backups", "wall")).value).toEqual([value]);
  smallBackup = value.name;
});

test("query reads as a table, JSON or CSV, page after page, and writes nothing", async () => {
  const { cloudflare } = yard;
  await storeALot(cloudflare, { rows: 100_000, objectBytes: 20 * 1024 * 1024 });
  const writes = [...cloudflare.writes];
  const query = (sql: string, ...flags: string[]) => cli().run("query", "wall", sql, ...STAGING, ...flags);
  expect((await query("SELECT id, text FROM messages")).stdout).toMatch(
    /^id +text\n1 +kept\n.*100 rows. There are more/s,
  );
  const odd = `SELECT '=1+1' AS a, 'x;"y"' AS b, NULL AS c, X'00ff' AS d; -- done`;
  expect((await query(odd, "--csv")).stdout).toBe(`a,b,c,d\r\n'=1+1,"x;""y""",,x'00ff'\r\n`);
  const { rows } = JSON.parse(
    (await query("SELECT id FROM messages WHERE id <= 10002 ORDER BY id DESC", "--json")).stdout,
  );
  expect(rows.flat()).toEqual(Array.from({ length: 10_002 }, (_, index) => 10_002 - index));
  expect(await query("SELECT * FROM nowhere")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no such table"),
  });
  expect((await query("WITH x AS (SELECT 1) DELETE FROM messages")).code).toBe(2);
  expect(cloudflare.writes).toEqual(writes);
});

test("over MCP, production's data and logs are closed until the person opens them", async () => {
  const calls = { app_query: { sql: "SELECT 1" }, app_tail: {}, app_backup: {} };
  const closed = await connect(yard);
  const env = { ...yard.settings.env, WORKERWRIGHT_MCP_PRODUCTION_DATA: "on" };
  const opened = await connect({ settings: { ...yard.settings, env } });
  for (const [tool, input] of Object.entries(calls)) {
    const production = { ...input, app: "wall", env: "production" };
    expect(await closed.refusal(tool, production)).toMatchObject({ code: "production_closed" });
    expect(await opened.refusal(tool, production)).toMatchObject({ code: "not_deployed" });
  }
  expect(await closed.call("app_query", { ...target, sql: "SELECT 1" })).toMatchObject({ rows: [[1]] });
  expect(await closed.call("app_tail", { ...target, waitSeconds: 0 })).toEqual({ worker: WORKER, events: [] });
});

test("a deploy rehearses its migrations on a backup", async () => {
  const planWith = async (sql: string) => {
    await publishWall(yard.appDir, { ...WITH_STORES, files: { "migrations/0003_next.sql": sql } });
    return (await yard.call("deploy_request", { ...target, rehearse: smallBackup, dryRun: true })).plan;
  };
  const commit = await git(yard, "rev-parse", "HEAD");
  await expect(planWith("UPDATE messages SET text = NULL;")).rejects.toMatchObject({
    code: "migration_fails_on_backup",
  });
  expect(await planWith("DELETE FROM messages;")).toMatchObject({
    rehearsal: expect.stringContaining("0003_next.sql ran on the 1 row of"),
    warnings: [expect.stringContaining("the table messages, with 1 row(s), is left with 0")],
  });
  await git(yard, "reset", "--hard", commit);
});

test("destroy waits for a person, backs up first, spares what is not ours, and outlasts failures and a crash", async () => {
  const { cloudflare } = yard;
  await cloudflare.query(
    DB,
    `INSERT INTO odd (value) VALUES (9007199254740993), (1.0), (0.1), (''), (X''), (NULL), (X'00ff'),
       ('it''s' || char(10, 0, 13) || '\\n; -- 😀'), (hex(randomblob(150000))), ('gone');
     DELETE FROM odd WHERE value = 'gone'; INSERT INTO tags VALUES ('blue', 1), ('red', 2)`,
  );
  dataBefore = await everythingIn(cloudflare);
  const theirs = { id: "f".repeat(32), title: "theirs" };
  cloudflare.account.namespaces.push(theirs);
  const place = { appDir: yard.appDir, env: target.env, account: STAND_IN_ACCOUNT.id };
  recordResource(place, { kind: "kv", name: theirs.title, id: theirs.id, action: "adopt" });
  cloudflare.account.dependants.push("gateway");

  const asked = await cli().json("destroy", "wall", ...STAGING);
  const { id: runId } = asked.value;
  expect(asked.code).toBe(3);
  expect((await yard.call("deploy_approval", { runId })).warnings.join("\n")).toMatch(
    /will break: gateway.*100,014 rows.*3 keys.*4 objects.*Lost for good.*queues.*leaves them as they are: theirs/s,
  );
  await expectToWait(asked.value);
  await approveWithoutBackup(runId);
  await failEach(runId, [
    [`detach queue ${QUEUE}`, /DELETE .*consumers/],
    [`delete worker ${WORKER}`, /DELETE \/workers\/services/],
    [`delete d1 ${DB}`, /DELETE \/d1/],
    [`delete kv ${KV}`, /DELETE \/storage/],
    [`empty r2 ${R2}`, /DELETE .*objects/],
    [`delete r2 ${R2}`, /DELETE \/r2\/buckets\/[^/]+$/],
    [`delete queue ${QUEUE}`, /DELETE \/queues\/\w+$/],
  ]);
  const driver = startCli(yard, ["resume", runId]);
  cloudflare.intercept(/DELETE \/queues/, async (apply) => void (await apply().then(() => killGroup(driver.pid))));
  expect((await driver.ended).exitCode).toBeNull();

  const writes = [...cloudflare.writes];
  const run = await resume(runId);
  expect(run, endOf(run)).toMatchObject({ status: "done", deploy: { outcome: "destroyed" } });
  expect(cloudflare.writes).toEqual(writes);
  expect(story(yard, runId).filter((step) => step === "approved")).toHaveLength(1);
  expect(cloudflare.account).toMatchObject({ databases: [], namespaces: [theirs], buckets: [], queues: [] });
  expect(cloudflare.account.workers.size).toBe(0);
  expect((await yard.call("app_status", target)).live).toEqual([]);
  lastBackup = run.deploy?.backup ?? "";
});

test("restore refuses a damaged backup, waits for a person, outlasts failures, and gives back the same data", async () => {
  const { cloudflare } = yard;
  expect(endOf(await yard.request("staging"))).toBe("deployed");
  await cloudflare.query(DB, "INSERT INTO messages (text) VALUES ('since'); CREATE TABLE stray (id)");
  await cloudflare.data(KV, "putValues", [{ key: "since", value: "then" }]);
  await putObject(cloudflare, "since", "then");

  const damaged = join(yard.dir, "damaged");
  cpSync(join(yard.settings.home, "backups", "wall", smallBackup), damaged, { recursive: true });
  rmSync(join(damaged, `r2-${R2}`), { recursive: true });
  const dryRun = yard.call("restore_request", { ...target, backup: damaged, dryRun: true });
  await expect(dryRun).rejects.toMatchObject({ code: "backup_damaged" });

  const { value: asked } = await cli().json("restore", "wall", lastBackup, ...STAGING);
  expect((await yard.call("deploy_approval", {})).warnings[0]).toMatch(/holds 1 row. .* replaced by the 100,014 rows/);
  await expectToWait(asked);
  await approveWithoutBackup(asked.id);
  await failEach(asked.id, [
    [`restore d1 ${DB}`, /import$/],
    [`restore kv ${KV}`, /PUT .*bulk$/],
    [`restore kv ${KV}`, /bulk\/delete$/],
    [`restore r2 ${R2}`, /PUT .*objects/],
    [`restore r2 ${R2}`, /DELETE .*objects/],
  ]);
  const run = await resume(asked.id);
  expect(run, endOf(run)).toMatchObject({ status: "done", deploy: { outcome: "restored" } });
  expect(await everythingIn(cloudflare)).toEqual(dataBefore);
  const { items } = await yard.call("backup_list", { app: "wall" });
  expect(items.find(({ dir }) => dir === run.deploy?.backup)?.stores.map(({ count }) => count)).toEqual([1, 1, 1]);
});
