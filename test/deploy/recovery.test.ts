import { expect, test, vi } from "vitest";
import { driverPid, liveStatus, readRun } from "../../src/store/runs/runs.ts";
import { publishWall, type Shipyard, WALL_KEY } from "../support/cloudflare-stand-in/shipyard.ts";
import { refused } from "../support/cloudflare-stand-in/stand-in.ts";
import {
  countThat,
  EVERY_BINDING,
  endOf,
  filesHolding,
  getJson,
  git,
  killGroup,
  startCli,
  story,
  TALLY,
  yardForTest,
} from "./support.ts";

const CREATES = [
  /^POST \/d1\/database$/,
  /^POST \/storage\/kv\/namespaces$/,
  /^POST \/r2\/buckets$/,
  /^POST \/queues$/,
];
const QUERY = /^POST \/d1\/.*\/query$/;
const FIRST_UPLOAD = /^PUT \/workers\/scripts\/[^/]+$/;
const SCHEDULES = /^PUT .*\/schedules$/;
const DEPLOYMENT = /^POST .*\/deployments$/;
const BROKEN = countThat('json({ error: "broken" }, 500)');
const PATIENT = { timeout: 120_000, interval: 100 };

const count = ({ cloudflare }: Shipyard, write: RegExp): number =>
  cloudflare.writes.filter((line) => write.test(line)).length;

/** Runs a command, and kills it once Cloudflare has made the write and before it has answered. */
async function crashAt(yard: Shipyard, write: RegExp, args: string[], skip = 0): Promise<void> {
  const cli = startCli(yard, args);
  for (let passed = 0; passed < skip; passed += 1) yard.cloudflare.intercept(write, (apply) => apply());
  yard.cloudflare.intercept(write, async (apply) => {
    await apply();
    killGroup(cli.pid);
    return undefined;
  });
  const { stdout, stderr } = await cli.ended;
  expect(liveStatus(readRun(yard.settings)), stdout + stderr).toBe("interrupted");
}

async function expectEveryBindingWorks(yard: Shipyard): Promise<void> {
  await vi.waitFor(async () => {
    expect(await getJson(yard, "wall-staging", "/api/all")).toEqual({
      r2: "stored",
      queueThroughKv: "delivered",
      object: true,
      limit: { success: true },
      ai: { response: "scripted answer from some-model" },
    });
  }, PATIENT);
  expect(await getJson(yard, "wall-staging", "/api/count")).toEqual({ count: 0 });
  expect(await (await yard.cloudflare.fetch("wall-staging", "/")).text()).toContain("<h1>The wall</h1>");
  expect(yard.cloudflare.worker("wall-staging").crons).toEqual(["0 3 * * *"]);
}

test("a refusal at each remote step stops the run, and resuming goes on from there", async () => {
  const yard = await yardForTest(EVERY_BINDING);
  for (const write of [...CREATES, QUERY, FIRST_UPLOAD, SCHEDULES, SCHEDULES])
    yard.cloudflare.intercept(write, () => refused());
  let run = await yard.request("staging");
  const creates = ["d1 staging-wall-db", "kv staging-wall-cache", "r2 staging-wall-files", "queue staging-wall-jobs"];
  for (const step of [...creates.map((each) => `create ${each}`), "migrate", "upload", "triggers"]) {
    expect(endOf(run)).toMatch(
      new RegExp(`^unavailable: deploy_step_failed: .*The step "${step}" failed: .*told to refuse`),
    );
    expect(await git(yard, "status", "--porcelain")).toBe("");
    run = await yard.call("run_resume", { runId: run.id });
  }
  expect(endOf(run)).toBe("deployed");
  expect(run.next).toMatch(/secret set wall WALL_KEY --env staging$/);
  // Wrangler failed after the code was live, so that upload was not made again.
  expect(yard.cloudflare.worker("wall-staging").versions).toHaveLength(1);
  expect(story(yard, run.id).filter((fact) => fact === "planned")).toHaveLength(1);
  await expectEveryBindingWorks(yard);

  const { plan } = await yard.call("deploy_request", { app: "wall", env: "production", dryRun: true });
  expect(plan?.resources.map(({ action }) => action)).toEqual(Array(6).fill("create"));
});

test("after a crash at each remote step, Cloudflare is asked and no write is made twice", async () => {
  const yard = await yardForTest(EVERY_BINDING);
  const deploy = ["deploy", "wall", "--env", "staging"];
  const [d1, kv, r2, queue] = CREATES as [RegExp, RegExp, RegExp, RegExp];
  await crashAt(yard, d1, deploy);
  await crashAt(yard, kv, ["resume"]);
  // A new run, which has no log of the crash, must know the namespace for its own too.
  await crashAt(yard, r2, deploy);
  await crashAt(yard, queue, ["resume"]);
  // Wrangler's first write only makes its own table.
  await crashAt(yard, QUERY, ["resume"], 1);
  expect(await yard.cloudflare.query("staging-wall-db", "SELECT name FROM d1_migrations")).toHaveLength(1);
  await crashAt(yard, FIRST_UPLOAD, ["resume"]);
  await crashAt(yard, SCHEDULES, ["resume"]);
  expect(endOf(await yard.call("run_resume", {}))).toBe("deployed");
  expect([...CREATES, QUERY, FIRST_UPLOAD].map((write) => count(yard, write))).toEqual([1, 1, 1, 2, 2, 1]);
  await expectEveryBindingWorks(yard);

  const working = yard.cloudflare.live("wall-staging").id;
  const triggers = EVERY_BINDING.blueprint.triggers.filter(({ kind }) => kind !== "cron");
  await publishWall(yard.appDir, { blueprint: { ...EVERY_BINDING.blueprint, triggers }, files: BROKEN });
  await crashAt(yard, DEPLOYMENT, deploy, 1);
  expect(story(yard, readRun(yard.settings).id).at(-1)).toBe("rollback: intent");
  expect(endOf(await yard.call("run_resume", {}))).toMatch(/^stuck: rolled_back/);
  expect(count(yard, DEPLOYMENT)).toBe(2);
  expect(yard.cloudflare.live("wall-staging").id).toBe(working);
  expect(yard.cloudflare.worker("wall-staging").crons).toEqual(["0 3 * * *"]);
});

test("where nothing can be rolled back it says so, and a refused rollback can be tried again", async () => {
  const yard = await yardForTest({ files: BROKEN });
  const first = await yard.request("staging");
  expect(endOf(first)).toMatch(/^stuck: live_check_failed: .*first deploy, so there is nothing to roll back to/);
  expect(first.cause?.hint).toContain("workerwright tail wall --env staging");

  await publishWall(yard.appDir, { files: countThat("json({ count })") });
  expect(endOf(await yard.call("run_resume", { runId: first.id }))).toBe("deployed");

  await publishWall(yard.appDir, { files: BROKEN });
  yard.cloudflare.intercept(DEPLOYMENT, (apply) => apply());
  yard.cloudflare.intercept(DEPLOYMENT, () => refused());
  expect(endOf(await yard.request("staging"))).toMatch(/^unavailable: .*The step "rollback" failed/);
  expect(endOf(await yard.call("run_resume", {}))).toMatch(/^stuck: rolled_back/);

  const bindings = [{ name: "DB", kind: "d1", purpose: "Messages" }, TALLY.binding];
  await publishWall(yard.appDir, { blueprint: { bindings }, files: TALLY.files });
  expect(endOf(await yard.request("staging"))).toMatch(/^stuck: live_check_failed: .*Durable Object migration/);
  await expect(yard.request("staging", "rollback")).rejects.toMatchObject({ code: "cannot_roll_back" });
});

test("a production deploy that dies takes its secrets with it, so a person is asked again for what is left", async () => {
  const yard = await yardForTest();
  const { id } = await yard.request("production");
  const killed = Promise.withResolvers<void>();
  yard.cloudflare.intercept(FIRST_UPLOAD, async () => {
    killGroup(Number(driverPid(readRun(yard.settings, id))));
    killed.resolve();
    return undefined;
  });
  await yard.approve(id, { detach: true });
  await killed.promise;
  await vi.waitFor(() => expect(liveStatus(readRun(yard.settings, id))).toBe("interrupted"), PATIENT);

  expect(endOf(await yard.call("run_resume", { runId: id }))).toBe("needs_approval");
  expect(filesHolding(yard.dir, WALL_KEY)).toEqual([]);
  const { plan } = await yard.call("deploy_approval", { runId: id });
  expect(plan).toMatchObject({ migrations: [], resources: [{ action: "keep" }, { action: "create" }] });

  yard.cloudflare.intercept(FIRST_UPLOAD, () => refused(`The value ${WALL_KEY} is not allowed.`));
  expect(endOf(await yard.approve(id))).toContain("The value [redacted] is not allowed.");
  expect(filesHolding(yard.dir, WALL_KEY)).toEqual([]);
});
