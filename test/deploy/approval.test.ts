import { appendFileSync, cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { RequestContext } from "@mastra/core/request-context";
import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from "vitest";
import type { Journal } from "../../src/domain/journal.ts";
import { drive } from "../../src/operations/driving/drive.ts";
import { APPROVAL_MINUTES } from "../../src/rules/approval.ts";
import { openJournal, readRun } from "../../src/store/runs/runs.ts";
import { approve } from "../../src/workflows/deploy/decide.ts";
import type { createDeployWorkflow } from "../../src/workflows/deploy/workflow.ts";
import { createMastra } from "../../src/workflows/engine/mastra.ts";
import type { Session } from "../../src/workflows/engine/session.ts";
import { contextFor } from "../../src/workflows/engine/steps.ts";
import { openShipyard, publishWall, type Shipyard, WALL_KEY } from "../support/cloudflare-stand-in/shipyard.ts";
import { countThat, endOf, story } from "./support.ts";

// Every test starts from a copy of one run that waits for approval, and none may cause a write.
let yard: Shipyard;
let runId: string;
const FOLDERS = [".workerwright", "workers-out"];

beforeAll(async () => {
  yard = await openShipyard();
  runId = (await yard.request("production")).id;
  for (const folder of FOLDERS) cpSync(join(yard.dir, folder), join(yard.dir, "waiting", folder), { recursive: true });
});
beforeEach(() => {
  for (const folder of FOLDERS) {
    rmSync(join(yard.dir, folder), { recursive: true });
    cpSync(join(yard.dir, "waiting", folder), join(yard.dir, folder), { recursive: true });
  }
  yard.cloudflare.account.databases.length = 0;
});
afterEach(() => {
  vi.useRealTimers();
  expect(yard.cloudflare.writes).toEqual([]);
});
afterAll(() => yard.close());

const letTimeRunOut = () =>
  vi.useFakeTimers({ toFake: ["Date"], shouldAdvanceTime: true, now: Date.now() + APPROVAL_MINUTES * 60_000 });
const lastFact = () => readRun(yard.settings, runId).events.findLast(({ type }) => type.startsWith("deploy."));

/** Logs the approval, and leaves the deploy for the test to start. */
async function approvedJournal(): Promise<Journal> {
  const { digest } = await yard.call("deploy_approval", { runId });
  const journal = openJournal(yard.settings, runId);
  approve(journal, { digest, typedName: "wall", by: "a test", secrets: { WALL_KEY } });
  return journal;
}

const driveOn = (journal: Journal, env = {}) =>
  drive(journal, {
    settings: { ...yard.settings, env: { ...yard.settings.env, ...env } },
    signal: new AbortController().signal,
    observer: {},
  });

test.each([
  { name: "another word than the app's name", input: { typedName: "yes" }, code: "wrong_name" },
  { name: "another request's digest", input: { digest: "0".repeat(64) }, code: "wrong_digest" },
  { name: "no value for a needed secret", input: { secrets: { WALL_KEY: "" } }, code: "secrets_missing" },
])("$name approves nothing, and the request stays open", async ({ input, code }) => {
  await expect(yard.approve(runId, input)).rejects.toMatchObject({ code });
  expect(endOf(await yard.call("run_resume", { runId }))).toBe("needs_approval");
  expect(lastFact()?.type).toBe("deploy.asked");
});

test("a rejection is logged with who and when, and is final", async () => {
  expect(endOf(await yard.call("deploy_reject", { runId, by: "a test", reason: "not today" }))).toBe("rejected");
  expect(lastFact()).toMatchObject({
    type: "deploy.rejected",
    by: "a test",
    reason: "not today",
    at: expect.any(String),
  });
  await expect(yard.approve(runId)).rejects.toMatchObject({ code: "not_awaiting_approval" });
  expect(endOf(await driveOn(openJournal(yard.settings, runId)))).toBe("rejected");
});

test("a cancelled request cannot be approved", async () => {
  await yard.call("run_cancel", { runId });
  await expect(yard.approve(runId)).rejects.toMatchObject({ code: "not_awaiting_approval" });
});

test("a late approval is logged as a time-out, and resuming asks afresh without proving again", async () => {
  const { digest } = await yard.call("deploy_approval", { runId });
  letTimeRunOut();
  expect(endOf(await yard.approve(runId))).toMatch(/^stuck: approval_expired/);
  expect(endOf(await yard.call("run_resume", { runId }))).toBe("needs_approval");
  expect(story(yard, runId).slice(3)).toEqual(["asked", "expired", "planned", "asked"]);
  await expect(yard.approve(runId, { digest })).rejects.toMatchObject({ code: "wrong_digest" });
});

test("a request that nobody answered in time is asked afresh by resume", async () => {
  letTimeRunOut();
  expect(endOf(await yard.call("run_resume", { runId }))).toBe("needs_approval");
  expect(story(yard, runId).slice(3)).toEqual(["asked", "expired", "planned", "asked"]);
});

test("cancelling takes an approval back, so that a resume must ask again", async () => {
  (await approvedJournal()).close();
  await yard.call("run_cancel", { runId });
  expect(endOf(await yard.call("run_resume", { runId }))).toBe("needs_approval");
  expect(readRun(yard.settings, runId).events).toContainEqual(
    expect.objectContaining({ reason: "the run was cancelled" }),
  );
});

test.each([
  { name: "it is not used in time", change: letTimeRunOut, end: /approval_expired/ },
  {
    name: "a byte is added to the folder",
    change: () => appendFileSync(join(yard.appDir, "public/index.html"), " "),
    end: /approval_void.*edited/,
  },
  {
    name: "other code is committed",
    change: () => publishWall(yard.appDir, { files: countThat("json({ count }) ") }),
    end: /approval_void.*code, config, migrations/,
  },
  {
    name: "somebody makes a database of the same name",
    change: () =>
      yard.cloudflare.account.databases.push({ uuid: crypto.randomUUID(), name: "wall-db", version: "production" }),
    end: /approval_void.*resources/,
  },
])("an approval is lost when $name", async ({ change, end }) => {
  const journal = await approvedJournal();
  await change();
  expect(endOf(await driveOn(journal))).toMatch(end);
});

test("an approval does not carry over to another account", async () => {
  const run = await driveOn(await approvedJournal(), { CLOUDFLARE_ACCOUNT_ID: "f".repeat(32) });
  expect(endOf(run)).toMatch(/approval_void.*account/);
});

/** Mastra's own API, as a program that skips the operations would call it. */
async function throughMastra(
  database: string,
  act: (workflow: ReturnType<typeof createDeployWorkflow>, requestContext: RequestContext) => Promise<unknown>,
) {
  const journal = openJournal(yard.settings, runId);
  const parts = { journal, settings: yard.settings, signal: new AbortController().signal, diagnose() {} };
  const session = parts as unknown as Session;
  const mastra = createMastra(join(journal.dir, database));
  try {
    await act(mastra.getWorkflow("deploy"), contextFor(session));
    return session.outcome;
  } finally {
    await mastra.shutdown();
    journal.close();
  }
}

test("resuming the suspended workflow directly only suspends it again", async () => {
  const outcome = await throughMastra("workflow.db", async (workflow, requestContext) => {
    expect((await workflow.getWorkflowRunById(runId))?.status).toBe("suspended");
    const result = await (await workflow.createRun({ runId })).resume({
      resumeData: { approved: true, ok: true },
      requestContext,
    });
    expect(result.status).toBe("suspended");
  });
  expect(outcome).toEqual({ status: "needs_approval" });
});

test.each(["provision", "restore-point", "migrate", "release", "live-check"])(
  "time-travelling the workflow to %s deploys nothing",
  async (step) => {
    const outcome = await throughMastra("another.db", async (workflow, requestContext) => {
      const ref = { runId };
      const steps = Object.keys(workflow.steps);
      const skipped = steps
        .slice(0, steps.indexOf(step))
        .map((id) => [id, { status: "success", payload: ref, output: ref }]);
      await (await workflow.createRun(ref)).timeTravel({
        step,
        inputData: ref,
        context: Object.fromEntries(skipped),
        requestContext,
      });
    });
    expect(outcome).toMatchObject({ status: "stuck", cause: { code: "not_approved" } });
  },
);
