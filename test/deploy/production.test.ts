import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { deployedCommit, STATE_FILE } from "../../src/cloudflare/deploy/state.ts";
import { checkTrajectory } from "../../src/rules/trajectory/checks.ts";
import { readFolder } from "../../src/store/files/trees.ts";
import { openAppRepo } from "../../src/store/git/app-repo.ts";
import { readRun } from "../../src/store/runs/runs.ts";
import { openShipyard, publishWall, type Shipyard, WALL_KEY } from "../support/cloudflare-stand-in/shipyard.ts";
import { STAND_IN_ACCOUNT } from "../support/cloudflare-stand-in/stand-in.ts";
import { endOf, FAILS_LIVE, filesHolding, getJson, git, pin, story, WITH_COLOURS } from "./support.ts";

// One app's life in production. Each test goes on from the one before, since every deploy costs seconds.
let yard: Shipyard;
let firstCommit: string;
let firstRun: string;
beforeAll(async () => {
  yard = await openShipyard();
  firstCommit = await git(yard, "rev-parse", "HEAD");
});
afterAll(() => yard.close());

test("a request proves the app, shows the evidence and waits without a write", async () => {
  const run = await yard.request("production");
  firstRun = run.id;
  expect(endOf(run)).toBe("needs_approval");
  expect(run.next).toMatch(new RegExp(`approve ${run.id}$`));
  const view = await yard.call("deploy_approval", { runId: run.id, diff: true });
  expect(view).toMatchObject({
    state: "waiting",
    warnings: [],
    assumptions: ["Messages are kept for ever."],
    plan: {
      account: STAND_IN_ACCOUNT,
      worker: "wall",
      commit: firstCommit,
      live: null,
      resources: [
        { kind: "d1", name: "wall-db", action: "create" },
        { kind: "worker", name: "wall", action: "create" },
      ],
      migrations: ["0001_store.sql"],
      missingSecrets: [{ name: "WALL_KEY", optional: false }],
    },
  });
  expect(view.proof?.requirements.map(({ state }) => state)).toEqual(["proven", "proven", "proven", "unproven"]);
  expect(view.changedFiles).toContainEqual({ path: "migrations/0001_store.sql", added: 1, removed: 0 });
  expect(view.diff).toContain("+CREATE TABLE messages");
  expect(yard.cloudflare.writes).toEqual([]);
});

test("the approved first deploy ships the commit's own bytes, and keeps no secret", async () => {
  const run = await yard.approve(firstRun);
  expect(endOf(run)).toBe("deployed");
  expect(run.deploy).toMatchObject({ outcome: "live", unsetSecrets: [], url: expect.stringMatching(/^http:/) });
  expect(story(yard, run.id)).toEqual([
    ...["requested", "planned", "proven", "asked", "approved"],
    ...["create d1 wall-db", "migrate", "upload"].flatMap((step) => [`${step}: intent`, `${step}: done`]),
    ...["triggers: done", "checked", "finished"],
  ]);
  expect(checkTrajectory(readRun(yard.settings, run.id).events).filter(({ passed }) => !passed)).toEqual([]);
  expect((await pin(yard, "wall", "from version 1")).status).toBe(201);

  const { modules, assets } = yard.cloudflare.live("wall");
  const uploaded = [
    ...Object.entries(modules).map(([path, text]) => [`src/${path}`, text]),
    ...Object.entries(assets).map(([path, { bytes }]) => [`public${path}`, Buffer.from(bytes).toString()]),
  ];
  const own = Object.entries(readFolder(yard.appDir)).filter(([path]) => /^(src\/.*\.js$|public\/)/.test(path));
  expect(Object.fromEntries(uploaded)).toEqual(
    Object.fromEntries(own.map(([path, bytes]) => [path, Buffer.from(bytes).toString()])),
  );
  expect(filesHolding(yard.dir, WALL_KEY)).toEqual([]);
  expect(filesHolding(yard.dir, yard.cloudflare.env.CLOUDFLARE_API_TOKEN)).toEqual([]);
});

test("its record is committed as the factory's own work, and a clone plans to keep everything", async () => {
  const repo = await openAppRepo(yard.appDir);
  expect(deployedCommit(yard.appDir)).toBe(firstCommit);
  expect(await git(yard, "diff", "--name-only", firstCommit, "HEAD")).toBe(STATE_FILE);
  expect(await repo.isDirty()).toBe(false);
  expect(Object.values(await repo.handLines()).flat()).toEqual([]);

  const clone = await openAppRepo(join(yard.dir, "clone"));
  await git({ appDir: join(yard.dir, "clone") }, "pull", "--quiet", yard.appDir);
  expect(await clone.head()).toBe(await repo.head());
  const { plan } = await yard.call("deploy_request", { app: "./clone", env: "production", dryRun: true });
  expect(plan).toMatchObject({ live: { commit: firstCommit }, migrations: [], missingSecrets: [], warnings: [] });
  expect(plan?.resources.map(({ action }) => action)).toEqual(["keep", "keep"]);
});

test("an approval cannot be used again, in its own run or in another", async () => {
  const writes = [...yard.cloudflare.writes];
  const { digest, state } = await yard.call("deploy_approval", { runId: firstRun });
  expect(state).toBe("used");
  await expect(yard.approve(firstRun)).rejects.toMatchObject({ code: "not_awaiting_approval" });
  await yard.call("run_resume", { runId: firstRun });

  await publishWall(yard.appDir, WITH_COLOURS);
  yard.cloudflare.setVariable("wall", "MODE", "quiet");
  Object.assign(yard.cloudflare.worker("wall"), { routes: ["example.test/wall/*"], domains: ["wall.example.test"] });
  const second = await yard.request("production");
  expect(endOf(second)).toBe("needs_approval");
  await expect(yard.approve(second.id, { digest })).rejects.toMatchObject({ code: "wrong_digest" });
  expect(yard.cloudflare.writes).toEqual(writes);
});

test("a second deploy is rehearsed, and keeps the data, the secret and what was set in the dashboard", async () => {
  const view = await yard.call("deploy_approval", {});
  expect(view).toMatchObject({
    plan: { live: { commit: firstCommit }, migrations: ["0002_colour.sql"], missingSecrets: [] },
    proof: { rehearsed: true },
    warnings: [expect.stringContaining("from elsewhere")],
  });
  expect(view.changedFiles.map(({ path }) => path)).toEqual(["migrations/0002_colour.sql", "src/count.js"]);

  const run = await yard.approve(view.runId, { secrets: {} });
  expect(endOf(run)).toBe("deployed");
  expect(story(yard, run.id).slice(5, 7)).toEqual(["saved", "migrate: intent"]);
  expect((await pin(yard, "wall", "from version 2")).status).toBe(201);
  expect(await getJson(yard, "wall", "/api/count")).toEqual({ count: 2, version: 2 });
  expect(yard.cloudflare.live("wall").bindings).toContainEqual({ type: "plain_text", name: "MODE", text: "quiet" });
  expect(yard.cloudflare.worker("wall")).toMatchObject({
    routes: ["example.test/wall/*"],
    domains: ["wall.example.test"],
  });
});

test("a release that fails its live check is rolled back, and its routes join the dashboard's", async () => {
  const [working, commit] = [yard.cloudflare.live("wall").id, deployedCommit(yard.appDir)];
  const config = JSON.parse(readFileSync(join(yard.appDir, "wrangler.jsonc"), "utf8"));
  const routes = [
    { pattern: "example.test/new/*", zone_name: "example.test" },
    { pattern: "new.example.test", custom_domain: true },
  ];
  const files = { ...FAILS_LIVE, "wrangler.jsonc": JSON.stringify({ ...config, routes }) };
  await publishWall(yard.appDir, { ...WITH_COLOURS, files, author: "user" });
  const { id } = await yard.request("production");
  expect((await yard.call("deploy_approval", {})).warnings).toEqual([
    expect.stringContaining("new.example.test will point"),
  ]);

  const run = await yard.approve(id);
  expect(endOf(run)).toMatch(/^stuck: rolled_back: The live check .* failed .*500.* rolled back/);
  expect(run.cause?.hint).toMatch(
    /data and applied migrations do not.*time-travel restore wall-db --bookmark=bookmark-2/,
  );
  expect(yard.cloudflare.live("wall").id).toBe(working);
  expect(deployedCommit(yard.appDir)).toBe(commit);
  expect(yard.cloudflare.worker("wall")).toMatchObject({
    routes: ["example.test/new/*", "example.test/wall/*"],
    domains: ["new.example.test", "wall.example.test"],
  });
});

test("a rollback waits for the same approval, and takes the code back but not the data", async () => {
  const writes = [...yard.cloudflare.writes];
  writeFileSync(join(yard.appDir, "src/count.js"), "// A mend that is half done must not stand in the way.\n");
  const asked = await yard.request("production", "rollback");
  expect(endOf(asked)).toBe("needs_approval");
  expect(yard.cloudflare.writes).toEqual(writes);
  const view = await yard.call("deploy_approval", {});
  expect(view.plan).toMatchObject({ action: "rollback", commit: firstCommit });
  expect(view.warnings[0]).toMatch(/^Code goes back; data and applied migrations do not.*--bookmark=bookmark-1$/);

  expect(endOf(await yard.approve(asked.id))).toBe("deployed");
  expect(await getJson(yard, "wall", "/api/count")).toEqual({ count: 2 });
  expect(yard.cloudflare.live("wall").bindings.map(({ name }) => name)).toContain("WALL_KEY");
  expect(deployedCommit(yard.appDir)).toBe(firstCommit);
  expect(await git(yard, "status", "--porcelain")).toBe("M src/count.js");
  await expect(yard.request("production", "rollback")).rejects.toMatchObject({ code: "nothing_to_roll_back" });
});

test("a migration that was edited after it was applied stops the plan", async () => {
  const files = { ...WITH_COLOURS.files, "migrations/0002_colour.sql": "ALTER TABLE messages ADD COLUMN hue TEXT;\n" };
  await publishWall(yard.appDir, { files });
  await expect(yard.call("deploy_request", { app: "wall", env: "production", dryRun: true })).rejects.toMatchObject({
    code: "migration_changed",
  });
});
