import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { inWorkspace, openWorkspace } from "../../bench/workspace.ts";
import { underWranglerDev } from "../../bench/wrangler-dev.ts";
import { readAppSpec } from "../../src/store/app/spec.ts";

const workspace = openWorkspace();
const appDir = join(workspace.settings.out, "shortlinks");
let said = "";
beforeAll(async () => {
  const { stdout, stderr } = await workspace.run(["demo"]);
  said = stderr + stdout;
});
afterAll(() => workspace.remove());

test("the demo says that it is a replay, and how to see the app and build your own", () => {
  expect(said).toMatch(/replay/i);
  expect(said).toMatch(/preview shortlinks/);
  expect(said).toMatch(/build \S+\.md/);
});

test("its report proves the requirements, within 20 turns and 300,000 characters of prompts", async () => {
  const { run, requirements, characters } = JSON.parse((await workspace.run(["report", "--json"])).stdout);
  expect(run.status).toBe("ready");
  expect(requirements.filter(({ state }) => state === "failed" || state === "unproven")).toEqual([]);
  expect(run.usage.turns).toBeLessThanOrEqual(20);
  expect(run.usage.promptChars).toBeLessThanOrEqual(300_000);
  expect(characters).toMatchObject({ turns: run.usage.turns, read: run.usage.promptChars });
});

test("the app runs under plain wrangler dev", async () => {
  writeFileSync(join(appDir, ".dev.vars"), "ADMIN_TOKEN=a-local-token\n");
  let address = "";
  const followed = await underWranglerDev(appDir, async (url) => {
    address = url;
    const headers = { authorization: "Bearer a-local-token", "content-type": "application/json" };
    await fetch(`${url}/api/links`, {
      method: "POST",
      headers,
      body: JSON.stringify({ url: "https://example.com/?a=1", slug: "abc" }),
    });
    return fetch(`${url}/abc`, { redirect: "manual" });
  });
  expect([followed.status, followed.headers.get("location")]).toEqual([302, "https://example.com/?a=1"]);
  // A stopped command takes the runtime that it started with it.
  await expect(fetch(address)).rejects.toThrow("fetch failed");
});

test("verify fails, naming the requirement, when a handler is broken by hand", async () => {
  const { plan, blueprint } = readAppSpec(appDir);
  for (const { path } of blueprint.files.filter((file) => file.path.startsWith("src/"))) {
    writeFileSync(join(appDir, path), readFileSync(join(appDir, path), "utf8").replaceAll("409", "400"));
  }
  const { code, stdout } = await workspace.start(["verify", "shortlinks", "--no-browser"]).ended;

  expect(code).toBe(1);
  const broken = plan.requirements.find(({ text }) => text.includes("409"));
  expect(stdout).toContain(`${broken?.id} `);
  expect(stdout).toMatch(/409.*400/s);
});

test("with no browser the demo still replays, and leaves its pages unproven", () =>
  inWorkspace(async ({ run }) => {
    const { status, scenarios } = JSON.parse((await run(["demo", "--no-browser", "--json"])).stdout);
    expect([status, scenarios.failed, scenarios.skipped > 0]).toEqual(["ready", 0, true]);
  }));
