import { existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { writeWhole, writingTo } from "../files/disk.ts";
import { deleteFiles, isAppPath, readFolder, withLf, writeFiles } from "../files/trees.ts";
import type { CommandListener } from "../processes/commands.ts";
import { type CommitRequest, fullRef, readCommit, writeCommit } from "./commits.ts";
import { clearAbandonedLock, type Git, gitIn } from "./git.ts";
import { findHandLines } from "./hand-lines.ts";
import { gitDirOf, liesInRepository, privateHistoryOf } from "./location.ts";

export interface AppRepo {
  /** Null before the first commit is published. */
  head(): Promise<string | null>;
  has(commit: string): Promise<boolean>;
  /** Records a whole tree under `ref` and leaves the folder alone. Safe to call concurrently. */
  commit(request: CommitRequest): Promise<string>;
  /** The folder as it stands, without what git is told to ignore or the line ends that a checkout changed. */
  readWorkTree(): Promise<Record<string, Uint8Array>>;
  readCommit(commit: string): Promise<Record<string, Uint8Array>>;
  diff(from: string | null, to: string): Promise<string>;
  /**
   * Points the current branch and the index at the commit, writes its files, and deletes those of `replacing` that
   * it lacks. It touches nothing else, and can be repeated after a crash.
   */
  publish(commit: string, replacing: string[]): Promise<void>;
  /** Points the current branch and the index at the commit, and leaves the folder alone. */
  moveHead(commit: string): Promise<void>;
  /** By file, the non-blank lines in the folder, committed or not, that the factory did not write. */
  handLines(): Promise<Record<string, string[]>>;
  isDirty(): Promise<boolean>;
}

const isSame = (a: Uint8Array, b: Uint8Array | undefined): boolean =>
  b instanceof Uint8Array && Buffer.compare(a, b) === 0;

/** The app's history, begun if need be. A repository further up the tree is never written to. */
export async function openAppRepo(appDir: string, onCommand?: CommandListener): Promise<AppRepo> {
  const dir = resolve(appDir);
  writingTo(dir, () => mkdirSync(dir, { recursive: true }));
  const git = gitIn(dir, onCommand);
  await initialise(dir, git, onCommand);

  // Unlike rev-parse, this succeeds on a branch that has no commit yet.
  const find = async (revision: string): Promise<string | null> =>
    (await git.text(["rev-list", "--ignore-missing", "--max-count=1", revision, "--"])).trim() || null;
  const head = (): Promise<string | null> => find("HEAD");

  async function readHead(): Promise<Record<string, Uint8Array>> {
    const commit = await head();
    return commit ? readCommit(git, commit) : {};
  }

  async function readWorkTree(): Promise<Record<string, Uint8Array>> {
    const files = Object.entries(readFolder(dir));
    if (files.length === 0) return {};
    const listed = await git.text(["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
    const ignored = listed.split("\0");
    const isIgnored = (path: string): boolean =>
      ignored.some((entry) => (entry.endsWith("/") ? path.startsWith(entry) : path === entry));
    const committed = files.some(([, bytes]) => withLf(bytes) !== bytes) ? await readHead() : {};
    const asCommitted = (path: string, bytes: Uint8Array): Uint8Array =>
      isSame(withLf(bytes), committed[path]) ? withLf(bytes) : bytes;
    return Object.fromEntries(
      files.flatMap(([path, bytes]) => (isIgnored(path) ? [] : [[path, asCommitted(path, bytes)]])),
    );
  }

  async function moveHead(commit: string): Promise<void> {
    const branch = (await git.text(["branch", "--show-current"])).trim();
    await Promise.all(["index", "HEAD", `refs/heads/${branch}`].map((name) => clearAbandonedLock(dir, name)));
    await git.text(["read-tree", "--reset", commit]);
    await git.text(["update-ref", "-m", "workerwright: publish", "HEAD", commit]);
  }

  // Two updates of one ref would fight over git's lock on it.
  let lastCommit: Promise<unknown> = Promise.resolve();

  return {
    head,
    has: async (commit) => (await find(commit)) !== null,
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
      await moveHead(commit);
    },
    moveHead,
    handLines: async () => findHandLines(git, await readWorkTree(), await head()),
    async isDirty() {
      const [files, committed] = await Promise.all([readWorkTree(), readHead()]);
      const isGone = (path: string): boolean => isAppPath(path) && !Object.hasOwn(files, path);
      return (
        Object.entries(files).some(([path, bytes]) => !isSame(bytes, committed[path])) ||
        Object.keys(committed).some(isGone)
      );
    },
  };
}

async function initialise(dir: string, git: Git, onCommand?: CommandListener): Promise<void> {
  let gitDir = gitDirOf(dir);
  // `objects` is made last, so a repository without it is one whose making was cut short. A linked worktree has a
  // file in place of the folder.
  if (existsSync(join(gitDir, "objects")) || statSync(gitDir, { throwIfNoEntry: false })?.isFile()) return;
  if (!existsSync(gitDir) && (await liesInRepository(dir, onCommand))) gitDir = privateHistoryOf(dir);
  for (const lock of ["HEAD.lock", "config.lock"]) rmSync(join(gitDir, lock), { force: true });
  const init = ["-c", "init.defaultBranch=main", "init", "--quiet", "--template="];
  if (gitDir !== privateHistoryOf(dir)) return void (await git.text(init));
  writingTo(gitDir, () => mkdirSync(gitDir, { recursive: true }));
  writeWhole(join(dirname(gitDir), ".gitignore"), "*\n");
  await git.text([...init, "--bare", gitDir]);
}
