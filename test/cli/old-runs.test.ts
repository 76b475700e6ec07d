import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { updateEnvironment } from "../../src/cloudflare/deploy/state.ts";
import type { RunStatus } from "../../src/domain/events.ts";
import type { Settings } from "../../src/domain/settings.ts";
import { openAppRepo } from "../../src/store/git/app-repo.ts";
import { runBranch } from "../../src/store/git/branches.ts";
import { createRun, listRunIds, readRun } from "../../src/store/runs/runs.ts";
import { startOf } from "../store/support.ts";
import { openProject } from "../support/cli.ts";
import { gitAsOwner, releasedPath } from "../support/owner.ts";

/** A run with a branch and a blob, as a build leaves them. */
async function pastRun(settings: Settings, status: Exclude<RunStatus, "running">, app = "wall"): Promise<string> {
  const journal = createRun(settings, startOf(settings, app));
  const repo = await openAppRepo(journal.run.started.appDir);
  const ref = `refs/heads/${runBranch(journal.id)}`;
  const commit = await repo.commit({ ref, parent: await repo.head(), files: { "a.js": journal.id }, message: "Work" });
  if (status === "ready") {
    await repo.publish(commit, []);
    journal.append({ type: "app.published", commit, tree: {}, spec: journal.putJson({}) });
  }
  journal.append({ type: "run.stopped", status });
  journal.close();
  return journal.id;
}

test("an app's name finds its runs, and a long list is cut short for a person only", async () => {
  const project = openProject();
  const ids = Array.from({ length: 22 }, (_, n) => {
    const journal = createRun(project.settings, startOf(project.settings, n < 2 ? "wishes" : "wall"));
    journal.close();
    return journal.id;
  });
  expect((await project.json("status", "wishes")).value.id).toBe(ids[1]);
  expect((await project.json("runs", "wishes")).value).toMatchObject([{ id: ids[1] }, { id: ids[0] }]);
  expect((await project.json("status", "nothing")).value.error.code).toBe("run_not_found");
  expect((await project.json("runs")).value).toHaveLength(22);
  const { stdout, stderr } = await project.run("runs");
  expect([stdout.includes("wishes"), stderr]).toEqual([false, expect.stringContaining("--all")]);
  expect((await project.run("runs", "--all")).stdout).toContain("wishes");
});

test("clean frees runs that are over, with their branches, and keeps all that is still needed", async () => {
  const project = openProject();
  const { settings } = project;
  const appDir = join(settings.out, "wall");
  const old = await pastRun(settings, "ready");
  const live = await pastRun(settings, "ready");
  // What is deployed is often a later commit than the build's own.
  const release = {
    commit: "a".repeat(40),
    version: "1",
    at: new Date().toISOString(),
    oldCodeBreaks: [],
    checked: true,
  };
  updateEnvironment({ appDir, env: "production", account: "account" }, () => ({ releases: [release] }));
  const stuck = await pastRun(settings, "stuck");
  const waiting = await pastRun(settings, "needs_answer");
  const overtaken = await pastRun(settings, "ready");
  const damaged = await pastRun(settings, "ready");
  writeFileSync(join(readRun(settings, damaged).dir, "events.jsonl"), "damaged\n");
  const latest = await pastRun(settings, "ready");
  const other = await pastRun(settings, "ready", "other");
  const running = createRun(settings, startOf(settings, "busy"));
  onTestFinished(running.close);
  const all = listRunIds(settings);

  const { value: dry } = await project.json("clean", "--dry-run");
  expect(dry.removed.map(({ id }: { id: string }) => id)).toEqual([overtaken, old]);
  expect(dry.kept).toEqual([
    { id: running.id, why: "is running" },
    { id: other, why: "is the latest build" },
    { id: latest, why: "is the latest build" },
    { id: damaged, why: expect.stringContaining("damaged") },
    { id: waiting, why: "waits for a person" },
    { id: stuck, why: "can be resumed" },
    { id: live, why: "is behind a deploy" },
  ]);
  expect((await project.json("clean", "--older-than", "1")).value.removed).toEqual([]);
  expect(listRunIds(settings)).toEqual(all);

  expect((await project.run("clean")).stdout).toMatch(/^Deleted 2 runs/);
  expect((await project.json("clean", "--stopped")).value.removed).toMatchObject([{ id: stuck }]);
  expect(listRunIds(settings)).toEqual([running.id, other, latest, damaged, waiting, live]);
  expect(existsSync(join(settings.home, "runs", `${old}.deleted`))).toBe(false);
  const branches = gitAsOwner(appDir, "branch", "--format=%(refname:short)").trim().split("\n");
  expect(branches).toEqual(["main", ...[live, waiting, damaged, latest].map(runBranch)]);
  expect(readFileSync(join(appDir, "a.js"), "utf8")).toBe(latest);
});

test("a copied project's runs, the first release's too, name the copy's app", async () => {
  const [original, copy] = [openProject(), openProject()];
  const id = await pastRun(original.settings, "ready");
  cpSync(releasedPath("runs"), join(original.settings.home, "runs"), { recursive: true });
  cpSync(original.dir, copy.dir, { recursive: true });
  const appDirs = listRunIds(copy.settings).map((each) => readRun(copy.settings, each).run.started.appDir);
  expect(appDirs).toEqual([join(copy.settings.out, "wall"), join(copy.settings.out, "wall")]);
  expect(readRun(original.settings, id).run.started.appDir).toBe(join(original.settings.out, "wall"));
});
