import { appendFileSync, mkdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { describeLogin, openAccount } from "../../src/cloudflare/deploy/account.ts";
import { planAddresses } from "../../src/cloudflare/deploy/addresses.ts";
import { currentShipment } from "../../src/cloudflare/deploy/shipment.ts";
import { STATE_FILE } from "../../src/cloudflare/deploy/state.ts";
import { listRunIds } from "../../src/store/runs/runs.ts";
import { publishWall } from "../support/cloudflare-stand-in/shipyard.ts";
import { startCloudflare } from "../support/cloudflare-stand-in/stand-in.ts";
import { endOf as endOfRecord, openWorkshop, scriptedTeam } from "../support/scripted-team.ts";
import { wallBlueprint, wallFiles, wallScenarios } from "../support/wall-app.ts";
import { countThat, endOf, git, yardForTest } from "./support.ts";

test("edits that are in no commit stop a deploy before a run exists, and edits that do not ship do not", async () => {
  const yard = await yardForTest();
  appendFileSync(join(yard.appDir, "README.md"), "A note.\n");
  writeFileSync(join(yard.appDir, "public/.env"), "NEVER=shipped\n");
  expect((await yard.call("deploy_request", { app: "wall", env: "staging", dryRun: true })).run).toBeNull();

  appendFileSync(join(yard.appDir, "src/count.js"), "// An edit.\n");
  appendFileSync(join(yard.appDir, ".gitignore"), "*.png\n");
  writeFileSync(join(yard.appDir, "public/logo.png"), "ignored by git");
  await expect(yard.request("staging")).rejects.toMatchObject({
    code: "uncommitted_changes",
    message: expect.stringContaining("src/count.js, public/logo.png"),
  });
  expect(listRunIds(yard.settings)).toEqual([]);

  await git(yard, "add", "--force", ".");
  await git(yard, "commit", "--author=A person <person@example.test>", "-m", "Edit");
  const paths = Object.keys((await currentShipment(yard.appDir)).files);
  expect([paths.includes("public/logo.png"), paths.includes("public/.env")]).toEqual([true, false]);

  writeFileSync(join(yard.appDir, STATE_FILE), '{"format": 2}');
  await expect(yard.request("staging")).rejects.toMatchObject({ code: "deploy_state_damaged" });
  expect(yard.cloudflare.writes).toEqual([]);
});

test("a hand edit is proven even for staging, and one that fails is not deployed", async () => {
  const yard = await yardForTest();
  await publishWall(yard.appDir, { files: countThat("json({ count: count + 1 })"), author: "user" });
  expect(endOf(await yard.request("staging"))).toMatch(/^stuck: proof_failed: .*Scenario counts/);
  const secret = { app: "wall", env: "staging", name: "WALL_KEY", value: "too early" } as const;
  await expect(yard.call("secret_set", secret)).rejects.toMatchObject({ code: "not_deployed" });
  expect(yard.cloudflare.writes).toEqual([]);
});

test("what we did not create is adopted only through an approval that says so, even in staging", async () => {
  const yard = await yardForTest();
  const theirs = { uuid: crypto.randomUUID(), name: "staging-wall-db", version: "production" };
  yard.cloudflare.account.databases.push(theirs);
  const { id, status } = await yard.request("staging");
  expect([status, yard.cloudflare.writes]).toEqual(["needs_approval", []]);
  expect((await yard.call("deploy_approval", {})).warnings).toEqual([
    expect.stringMatching(/d1 staging-wall-db exists.*did not create/),
  ]);
  expect(endOf(await yard.approve(id))).toBe("deployed");
  expect(yard.cloudflare.account.databases).toEqual([theirs]);

  const worker = { ...yard.cloudflare.worker("wall-staging"), workersDev: false, domains: ["wall.example.test"] };
  yard.cloudflare.account.workers.set("wall", worker);
  const { plan } = await yard.call("deploy_request", { app: "wall", env: "production", dryRun: true });
  expect(plan).toMatchObject({
    workersDev: false,
    url: "https://wall.example.test",
    routes: [],
    live: { commit: null },
  });
  expect(plan?.warnings[0]).toMatch(/worker wall exists.*code will be replaced/);

  worker.domains = [];
  const target = { worker: "wall", env: "production", exists: true, settled: true } as const;
  const unreachable = planAddresses(await openAccount(yard), target, await currentShipment(yard.appDir));
  await expect(unreachable).rejects.toMatchObject({ code: "no_live_url" });
});

test("the approval says first what data the vision destroys, and where the live code breaks", async () => {
  const columns = [...(wallBlueprint.tables[0]?.columns ?? []), "mood TEXT DEFAULT 'calm'"];
  const moody = {
    "migrations/0001_store.sql": `CREATE TABLE messages (${columns.join(", ")});\n`,
    "src/messages.js": wallFiles.store["src/messages.js"].replace("SELECT text", "SELECT text, mood"),
  };
  const yard = await yardForTest({ files: moody, blueprint: { tables: [{ ...wallBlueprint.tables[0], columns }] } });
  expect(endOf(await yard.request("staging"))).toBe("deployed");
  // The staging Worker and its record become production's, which saves proving and approving a first release.
  const state = readFileSync(join(yard.appDir, STATE_FILE), "utf8");
  writeFileSync(
    join(yard.appDir, STATE_FILE),
    state.replace('"staging"', '"production"').replace(/staging-|-staging/g, ""),
  );
  yard.cloudflare.account.workers.set("wall", yard.cloudflare.worker("wall-staging"));

  await publishWall(yard.appDir, {
    plan: { dataLoss: [{ what: "messages.mood", sentences: ["S1"] }] },
    scenarios: wallScenarios,
    files: {
      "src/messages.js": wallFiles.store["src/messages.js"],
      "migrations/0002_calm.sql": "ALTER TABLE messages DROP COLUMN mood;\n",
    },
  });
  expect(endOf(await yard.request("production"))).toBe("needs_approval");
  const { warnings } = await yard.call("deploy_approval", {});
  expect(warnings[0]).toBe("Data will be destroyed, as the vision asks: messages.mood.");
  expect(warnings[1]).toMatch(/^The live code fails on the new schema/);
});

test("the login is a token or Wrangler's own, and without one the run waits for it", async () => {
  const yard = await yardForTest();
  const home = join(yard.dir, "home");
  const none = {
    CLOUDFLARE_API_TOKEN: "",
    CLOUDFLARE_ACCOUNT_ID: "",
    HOME: home,
    USERPROFILE: home,
    XDG_CONFIG_HOME: home,
  };
  const loginWith = (env: object) =>
    describeLogin({ settings: { ...yard.settings, env: { ...yard.settings.env, ...env } } });
  const { run } = await yard.call("deploy_request", { app: "wall", env: "staging" }, none);
  expect(run && endOf(run)).toMatch(/^unavailable: not_logged_in/);
  await expect(loginWith({ CLOUDFLARE_API_TOKEN: "wrong" })).rejects.toMatchObject({ code: "cloudflare_refused" });

  mkdirSync(join(home, ".wrangler", "config"), { recursive: true });
  const stored = `oauth_token = "${yard.cloudflare.env.CLOUDFLARE_API_TOKEN}"\nexpiration_time = "2999-01-01T00:00:00.000Z"\n`;
  writeFileSync(join(home, ".wrangler", "config", "default.toml"), stored);
  expect(await loginWith(none)).toBe("Stand-in account, on stand-in.workers.dev");
  expect((await yard.call("doctor", {})).checks).toContainEqual(
    expect.objectContaining({ name: "cloudflare", status: "ok" }),
  );

  // Wrangler picks a profile by the folder: the app's own login is not the default one.
  writeFileSync(join(home, ".wrangler", "config", "work.toml"), stored);
  writeFileSync(join(home, ".wrangler", "config", "default.toml"), stored.replace(/stand-in-token/, "another-token"));
  mkdirSync(join(home, ".wrangler", "profiles"));
  const profiles = JSON.stringify({ [realpathSync(yard.appDir)]: "work" });
  writeFileSync(join(home, ".wrangler", "profiles", "directory-bindings.json"), profiles);
  const { plan } = await yard.call("deploy_request", { app: "wall", env: "staging", dryRun: true }, none);
  expect(plan?.account.name).toBe("Stand-in account");
});

test("build --deploy goes on from the release gate to the deploy", async () => {
  const cloudflare = await startCloudflare();
  onTestFinished(cloudflare.close);
  const workshop = await openWorkshop(scriptedTeam());
  Object.assign(workshop.settings, { env: { ...workshop.settings.env, ...cloudflare.env } });
  expect(endOfRecord(await workshop.build({ deploy: "staging" }))).toBe("deployed");
  expect(await (await cloudflare.fetch("wall-staging", "/api/count")).json()).toEqual({ count: 0 });

  const writes = [...cloudflare.writes];
  const again = await workshop.build({ deploy: "production" });
  expect([endOfRecord(again), cloudflare.writes]).toEqual(["needs_approval", writes]);
  expect(Object.values(again.run.folder?.handLines ?? {}).flat()).toEqual([]);
  expect(JSON.parse(workshop.read(STATE_FILE)).environments).toHaveLength(1);
});
