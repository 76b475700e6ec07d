import { mkdirSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { exportRecording } from "../../src/models/recording.ts";
import { planDemo } from "../../src/operations/demo/plan.ts";
import { writeFiles } from "../../src/store/files/trees.ts";
import { openAppRepo } from "../../src/store/git/app-repo.ts";
import { openProject } from "../support/cli.ts";
import { beginLog, logTurn } from "../support/logged-run.ts";

/** A package with two versions of a demo, and the first version as a build with `model` left it. */
async function openDemos(model?: string) {
  const { dir, settings } = openProject();
  const appDir = join(settings.out, "wall");
  const journal = beginLog(settings, { model });
  logTurn(journal, "planner", "plan", {});
  const recording = exportRecording(settings, journal);
  writeFiles(dir, {
    "vision-docs/wall.md": "A wall.",
    "vision-docs/wall-v2.md": "A better wall.",
    "evals/recordings/wall.jsonl": recording,
    "evals/recordings/wall-look.jsonl": recording.replace('"visionDigest":"d"', '"visionDigest":"f"'),
    "evals/changes.json": JSON.stringify({ format: 1, changes: { "wall-look": { over: "wall", text: "Go green" } } }),
    "evals/recordings/wall-v2.jsonl": recording.replace('"visionDigest":"d"', '"visionDigest":"e"'),
  });
  if (model) {
    mkdirSync(appDir, { recursive: true });
    const repo = await openAppRepo(appDir);
    const commit = await repo.commit({ ref: "demo", parent: null, files: { "a.js": "1\n" }, message: "Build" });
    await repo.publish(commit, []);
    journal.append({ type: "app.published", commit, tree: {}, spec: journal.putJson({}) });
  }
  journal.close();
  const plan = async (name: string) => {
    const { app, earlier, last } = await planDemo(settings, name, dir);
    return [app, ...[...earlier, last].map(({ vision }) => basename(vision))];
  };
  return { appDir, plan };
}

test("a second version replays the first before it", async () => {
  expect(await (await openDemos()).plan("wall-v2")).toEqual(["wall", "wall.md", "wall-v2.md"]);
});

test("a demo's untouched app is used again, until somebody edits it", async () => {
  const { appDir, plan } = await openDemos("replay:/wall.jsonl");
  expect(await plan("wall")).toEqual(["wall", "wall.md"]);
  expect(await plan("wall-v2")).toEqual(["wall", "wall-v2.md"]);
  writeFiles(appDir, { "a.js": "2\n" });
  expect(await plan("wall-v2")).toEqual(["wall-2", "wall.md", "wall-v2.md"]);
});

test("a request is replayed over the app, which is built only if it is not there", async () => {
  expect(await (await openDemos()).plan("wall-look")).toEqual(["wall", "wall.md", "wall-look.md"]);
  expect(await (await openDemos("replay:/wall.jsonl")).plan("wall-look")).toEqual(["wall", "wall-look.md"]);
});

test("the user's own build of the same vision is left alone", async () => {
  expect(await (await openDemos("relay")).plan("wall")).toEqual(["wall-2", "wall.md"]);
});

test("an unknown demo names the ones that exist", async () => {
  await expect((await openDemos()).plan("../wall")).rejects.toMatchObject({
    code: "demo_not_found",
    hint: expect.stringContaining("wall, wall-look, wall-v2"),
  });
});
