import { existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { writingTo } from "../files/disk.ts";
import { deleteFiles, isAppPath, readFolder, writeFiles } from "../files/trees.ts";
import type { CommandListener } from "../processes/commands.ts";
import { type CommitRequest, fullRef, readCommit, writeCommit } from "./commits.ts";
import { clearAbandonedLock, type Git, gitIn } from "./git.ts";
import { findHandLines } from "./hand-lines.ts";

export interface AppRepo {
  /** Null before the first commit is published. */
  head(): Promise<string | null>;
  /** Records a whole tree under `ref` and leaves the folder alone. Safe to call concurrently. */
  commit(request: CommitRequest): Promise<string>;
  /** The folder as it stands, without what git is told to ignore. */
  readWorkTree(): Promise<Record<string, Uint8Array>>;
  readCommit(commit: string): Promise<Record<string, Uint8Array>>;
  diff(from: string | null, to: string): Promise<string>;
  /**
   * Points the current branch and the index at the commit, writes its files, and deletes those of `replacing` that
   * it lacks. It touches nothing else, and can be repeated after a crash.
   */
  publish(commit: string, replacing: string[]): Promise<void>;
  /** By file, the non-blank lines in the folder, committed or not, that the factory did not write. */
  handLines(): Promise<Record<string, string[]>>;
  isDirty(): Promise<boolean>;
}

/** The app's own repository, made if need be. A repository further up the tree is never used. */
export async function openAppRepo(appDir: string, onCommand?: CommandListener): Promise<AppRepo> {
  const dir = resolve(appDir);
  writingTo(dir, () => mkdirSync(dir, { recursive: true }));
  const git = gitIn(dir, onCommand);
  await initialise(dir, git);

  async function head(): Promise<string | null> {
    // Unlike rev-parse, this succeeds on a branch that has no commit yet.
    return (await git.text(["rev-list", "--ignore-missing", "--max-count=1", "HEAD", "--"])).trim() || null;
  }

  async function readWorkTree(): Promise<Record<string, Uint8Array>> {
    const files = Object.entries(readFolder(dir));
    if (files.length === 0) return {};
    const listed = await git.text(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    const ignored = listed.split("\0");
    const isIgnored = (path: string): boolean =>
      ignored.some((entry) => (entry.endsWith("/") ? path.startsWith(entry) : path === entry));
    return Object.fromEntries(files.filter(([path]) => !isIgnored(path)));
  }

  // Two updates of one ref would fight over git's lock on it.
  let lastCommit: Promise<unknown> = Promise.resolve();

  return {
    head,
    readWorkTree,
    commit(request) {
      const written = lastCommit
        .then(() => clearAbandonedLock(dir, fullRef(request.ref)))
        .then(() => writeCommit(git, request));
      lastCommit = written.catch(() => {});
      return written;
    },
    readCommit: (commit) => readCommit(git, commit),
    async diff(from, to) {
      const base = from ?? (await git.text(["hash-object", "-t", "tree", "--stdin"])).trim();
      return git.text(["diff-tree", "-r", "--patch", "--no-ext-diff", "--no-textconv", "--end-of-options", base, to]);
    },
    async publish(commit, replacing) {
      const files = await readCommit(git, commit);
      const gone = replacing.filter((path) => !Object.hasOwn(files, path));
      deleteFiles(dir, gone);
      writeFiles(dir, files);
      const branch = (await git.text(["branch", "--show-current"])).trim();
      await Promise.all(["index", "HEAD", `refs/heads/${branch}`].map((name) => clearAbandonedLock(dir, name)));
      await git.text(["read-tree", "--reset", commit]);
      await git.text(["update-ref", "-m", "workerwright: publish", "HEAD", commit]);
    },
    handLines: async () => findHandLines(git, await readWorkTree(), await head()),
    async isDirty() {
      const status = await git.text(["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"]);
      return status.split("\0").some((entry) => entry !== "" && isAppPath(entry.slice("XY ".length)));
    },
  };
}

async function initialise(dir: string, git: Git): Promise<void> {
  const gitDir = join(dir, ".git");
  // `objects` is made last, so a repository without it is one whose making was cut short. A linked worktree has a
  // file in place of the folder.
  if (existsSync(join(gitDir, "objects")) || statSync(gitDir, { throwIfNoEntry: false })?.isFile()) return;
  for (const lock of ["HEAD.lock", "config.lock"]) rmSync(join(gitDir, lock), { force: true });
  await git.text(["-c", "init.defaultBranch=main", "init", "--quiet", "--template="]);
}
