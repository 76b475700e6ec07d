import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createSandbox } from "../src/cloudflare/sandbox/sandbox.ts";
import { WITH_STORES } from "./live/support.ts";
import { openProject, PATIENTLY } from "./support/cli.ts";
import { publishWall } from "./support/cloudflare-stand-in/shipyard.ts";
import { describeInterface } from "./support/interface.ts";

const RELEASED = join(import.meta.dirname, "fixtures", "released");

const releasesWith = (part: string): string[] =>
  readdirSync(RELEASED).filter((release) => existsSync(join(RELEASED, release, part)));

// Each folder holds what one release stored for a scripted build. They are added to, and never changed.
describe.each(releasesWith("runs"))("what release %s stored", (release) => {
  const from = (...path: string[]) => join(RELEASED, release, ...path);

  test("its run verifies, and gives its status and report", async () => {
    const project = openProject();
    cpSync(from("runs"), join(project.settings.home, "runs"), { recursive: true });
    expect(await project.json("log", "--verify")).toMatchObject({ code: 0, value: { ok: true } });
    const total = readdirSync(from("app", "spec", "scenarios")).length;
    expect((await project.json("report")).value.run).toMatchObject({
      status: "ready",
      scenarios: { total, passed: total - 1 },
      requirements: { proven: 3 },
    });
  });

  test("its recording replays", async () => {
    const project = openProject();
    const replayed = await project.json(
      "build",
      from("wall.md"),
      "--no-browser",
      "--model",
      `replay:${from("wall.jsonl")}`,
    );
    expect(replayed).toMatchObject({ code: 0, value: { status: "ready" } });
    const predates = /its recording, predates\n.*Calibration in two turns/;
    expect(predates.test((await project.run("report")).stdout)).toBe(release === "0.1.0");
  });

  test("its app verifies, and its snapshot restores", async () => {
    expect(await openProject().json("verify", from("app"), "--no-browser")).toMatchObject({
      code: 0,
      value: { passed: true },
    });
    const sandbox = createSandbox();
    onTestFinished(() => sandbox.close());
    const world = await (await sandbox.load(from("app"))).open({ secrets: {}, from: from("snapshot") });
    expect(await (await fetch(`${world.url}/api/messages`)).json()).toEqual({ messages: ["kept"] });
  });

  test("its commands, flags, exit codes, exports and schemas all still stand, and demand nothing new", async () => {
    const released = JSON.parse(readFileSync(from("interface.json"), "utf8"));
    const { facts, demands } = await describeInterface();
    expect([...new Set(released.facts).difference(new Set(facts))]).toEqual([]);
    for (const [name, inputs] of Object.entries(released.demands))
      expect(inputs, name).toEqual(expect.arrayContaining(demands[name]));
  });
});

test.each(releasesWith("backup"))("a preview starts from a backup that release %s took", async (release) => {
  const project = openProject();
  const later = { "migrations/0003_loud.sql": "UPDATE messages SET text = upper(text);\n" };
  await publishWall(join(project.settings.out, "wall"), { ...WITH_STORES, files: { ...WITH_STORES.files, ...later } });
  const args = ["preview", "wall", "--from", join(RELEASED, release, "backup"), "--json"];
  const preview = project.start(args);
  onTestFinished(() => void preview.pressCtrlC());
  await vi.waitFor(() => expect(preview.stdout(), preview.stderr()).not.toBe(""), PATIENTLY);
  const { url, data, error } = JSON.parse(preview.stdout());
  expect(error ?? data).toBe("backup");
  expect(await (await fetch(`${url}/api/messages`)).json()).toEqual({ messages: ["KEPT"] });
  expect(await (await fetch(`${url}/api/stored`)).json()).toEqual({
    note: { value: "hello", metadata: { by: "Zoë" } },
    file: { text: "a page", type: "text/plain", custom: { owner: "Zoë" } },
  });
  preview.pressCtrlC();
  await preview.finished;
  expect(JSON.parse((await project.run(...args)).stdout).error.code).toBe("preview_has_data");
});
