import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test, vi } from "vitest";
import { formatLineRecord, LINE_RECORD, linesOf, recordLines } from "../../src/rules/work/line-record.ts";
import { readFolder, syncFolder, writeFiles } from "../../src/store/files/trees.ts";
import { openAppRepo } from "../../src/store/git/app-repo.ts";
import { runCommand } from "../../src/store/processes/commands.ts";
import { commitAll, editFile, gitAsOwner } from "../support/owner.ts";
import { failsWith, scratch } from "./support.ts";

const asText = (files: Record<string, Uint8Array>) =>
  Object.fromEntries(Object.entries(files).map(([path, bytes]) => [path, Buffer.from(bytes).toString()]));

test("commits leave the folder alone, in a repository of the app's own where no other takes it in", async () => {
  const outer = scratch();
  execFileSync("git", ["init", "-q"], { cwd: outer });
  writeFiles(outer, { ".gitignore": "app/\n" });
  const dir = join(outer, "app");
  const repo = await openAppRepo(dir);
  const files = { "src/ä b.js": "one\r\n", "logo.png": Buffer.from([0, 255, 10]), empty: "" };
  const commits = await Promise.all(
    ["a", "b"].map((message) => repo.commit({ ref: "work", parent: null, files, message })),
  );
  for (const commit of commits) {
    expect(await repo.readCommit(commit)).toEqual({
      ...files,
      "src/ä b.js": Buffer.from("one\r\n"),
      empty: Buffer.alloc(0),
    });
    expect(await repo.diff(null, commit)).toContain("+one");
  }
  expect(await repo.head()).toBeNull();
  expect(readdirSync(dir)).toEqual([".git"]);
});

test("publishing replaces only the named files, even after a git was killed", async () => {
  const dir = scratch();
  const repo = await openAppRepo(dir);
  const first = await repo.commit({
    ref: "work",
    parent: null,
    files: { "a.js": "1", "old/b.js": "2" },
    message: "One",
  });
  await repo.publish(first, []);
  writeFiles(dir, { ".dev.vars": "A=1" });
  expect(await repo.isDirty()).toBe(false);

  writeFiles(dir, { "mine.txt": "mine" });
  writeFileSync(join(dir, ".git/index.lock"), "");
  utimesSync(join(dir, ".git/index.lock"), 0, 0);
  const second = await repo.commit({ ref: "work", parent: first, files: { "a.js": "3" }, message: "Two" });
  await repo.publish(second, ["a.js", "old/b.js"]);
  await repo.publish(second, ["a.js", "old/b.js"]);
  expect(asText(readFolder(dir))).toEqual({ "a.js": "3", "mine.txt": "mine" });
  expect([await repo.head(), await repo.isDirty(), existsSync(join(dir, ".dev.vars"))]).toEqual([second, true, true]);
});

test("hand lines are those that the factory did not write, committed or not", async () => {
  const dir = scratch();
  const repo = await openAppRepo(dir);
  const commit = (parent: string | null, a: string, author?: "user") =>
    repo.commit({ ref: "work", parent, files: { "a.js": a, "b.js": "b\n", "c.js": "c\n" }, message: "Change", author });
  const edited = await commit(await commit(null, "one\n"), "one\n\nmine\n", "user");
  await repo.publish(await commit(edited, "one\n\nmine\ntwo\n"), []);
  writeFiles(dir, { "b.js": "b\r\nunsaved\r\n", "new.txt": "new\n" });
  expect(await repo.handLines()).toEqual({ "a.js": ["mine"], "b.js": ["unsaved"], "new.txt": ["new"] });
});

test.each<[string, (origin: string, copy: string) => void]>([
  [
    "a shallow clone",
    (origin, copy) => gitAsOwner(origin, "clone", "-q", "--depth=1", pathToFileURL(origin).href, copy),
  ],
  ["a clone with CRLF", (origin, copy) => gitAsOwner(origin, "-c", "core.autocrlf=true", "clone", "-q", ".", copy)],
  ["a linked worktree", (origin, copy) => gitAsOwner(origin, "worktree", "add", "-q", copy)],
  ["a copy without history", (origin, copy) => writeFiles(copy, readFolder(origin))],
  [
    "a squashed history",
    (origin, copy) => {
      writeFiles(copy, readFolder(origin));
      commitAll(copy);
    },
  ],
])("the owner's lines are told from ours in %s", async (_kind, copyOf) => {
  const [origin, copy] = [scratch(), join(scratch(), "copy")];
  writeFiles(origin, { "src/a.js": "one();\ntwo();\n", "src/b.js": "three();\n" });
  writeFiles(origin, { [LINE_RECORD]: formatLineRecord(recordLines(linesOf(readFolder(origin)))) });
  commitAll(origin);
  editFile(origin, "src/a.js", "two", "mine();\ntwo");
  commitAll(origin);
  copyOf(origin, copy);
  const { "src/a.js": mine = [], ...others } = await (await openAppRepo(copy)).handLines();
  expect([mine.map((line) => line.trim()), others]).toEqual([["mine();"], {}]);
});

test.each(["../x", "/x", "a/../../x", ".GIT/config", "a\\b", "C:x", "link/x"])("a write to %s is refused", (path) => {
  const dir = scratch();
  symlinkSync(scratch(), join(dir, "link"), "junction");
  expect(() => writeFiles(dir, { [path]: "" })).toThrow(failsWith("unsafe_path"));
});

test("a folder is read without secrets or tools' files, and synced exactly", () => {
  const dir = scratch();
  writeFiles(dir, {
    "a/b": "1",
    c: "2",
    "public/.env": "",
    ".dev.vars.staging": "",
    ".dev.vars.example": "",
    "node_modules/x": "",
  });
  expect(Object.keys(readFolder(dir))).toEqual([".dev.vars.example", "a/b", "c"]);
  syncFolder(dir, { a: "3", "c/d": "4" });
  expect([asText(readFolder(dir)), readdirSync(dir)]).toEqual([{ a: "3", "c/d": "4" }, ["a", "c"]]);
});

test("commands are reported, and do not inherit the environment", async () => {
  vi.stubEnv("GIT_AUTHOR_NAME", "inherited");
  const onCommand = vi.fn();
  const args = ["-c", "user.name=own", "-c", "user.email=own@example.com", "var", "GIT_AUTHOR_IDENT"];
  expect((await runCommand("git", args, { cwd: scratch(), onCommand })).stdout).toMatch(/^own /);
  expect(onCommand).toHaveBeenCalledWith(expect.objectContaining({ program: "git", args, exitCode: 0 }));
  vi.unstubAllEnvs();
});

test("a command that misses its deadline is killed", async () => {
  expect((await runCommand("wrangler", ["--help"], { cwd: scratch(), timeoutMs: 1 })).exitCode).toBeNull();
});
