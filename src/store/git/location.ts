import { existsSync, realpathSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { type CommandListener, runCommand } from "../processes/commands.ts";

/**
 * An app that is a plain folder of a larger repository gets no `.git`. The commits that runs and deploys need are kept
 * here, which that repository ignores, so its index and branches are never touched.
 */
export const privateHistoryOf = (appDir: string): string => join(appDir, ".workerwright", "history");

export const isPlainFolder = (appDir: string): boolean =>
  !existsSync(join(appDir, ".git")) && existsSync(privateHistoryOf(appDir));

export const gitDirOf = (appDir: string): string =>
  isPlainFolder(appDir) ? privateHistoryOf(appDir) : join(appDir, ".git");

/** The repository further up, and the app's path in it. */
function outerOf(appDir: string): { root: string; prefix: string } | undefined {
  const dir = realpathSync(appDir);
  let root = dirname(dir);
  while (!existsSync(join(root, ".git"))) {
    if (root === dirname(root)) return undefined;
    root = dirname(root);
  }
  return { root, prefix: `${relative(root, dir).split(sep).join("/")}/` };
}

/** Only for commands that read. */
const askOuter = (root: string, args: string[], onCommand?: CommandListener) =>
  runCommand("git", args, { cwd: root, env: { GIT_DIR: join(root, ".git"), GIT_WORK_TREE: "." }, onCommand });

/** Whether a repository further up would take in the app's files. One that ignores the folder does not. */
export async function liesInRepository(appDir: string, onCommand?: CommandListener): Promise<boolean> {
  const NOT_IGNORED = 1;
  const outer = outerOf(appDir);
  if (!outer) return false;
  const args = ["check-ignore", "-q", "--", `./${outer.prefix}wrangler.jsonc`];
  return (await askOuter(outer.root, args, onCommand)).exitCode === NOT_IGNORED;
}

/** Ignored files count, and line ends that a checkout changed do not. */
export const STATUS = [
  "-c",
  "core.autocrlf=input",
  "status",
  "--porcelain",
  "-z",
  "--untracked-files=all",
  "--ignored",
  "--no-renames",
];

export const pathsInStatus = (status: string, prefix = ""): string[] =>
  status.split("\0").flatMap((entry) => entry.slice(`XY ${prefix}`.length) || []);

/** Those of the app's files under `paths` that the repository further up has not committed. Undefined if it cannot say. */
export async function uncommittedOutside(
  appDir: string,
  paths: string[],
  onCommand?: CommandListener,
): Promise<string[] | undefined> {
  const outer = outerOf(appDir);
  if (!outer) return undefined;
  const args = ["--literal-pathspecs", ...STATUS, "--", ...paths.map((path) => outer.prefix + path)];
  const { exitCode, stdout } = await askOuter(outer.root, args, onCommand);
  return exitCode === 0 ? pathsInStatus(stdout, outer.prefix) : undefined;
}
