import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { FactoryError } from "../../domain/errors.ts";
import { diskFull, isDiskFull } from "../files/disk.ts";
import { type CommandListener, runCommandForBytes } from "../processes/commands.ts";
import { gitDirOf } from "./location.ts";

/** Runs git in one repository, and throws when it fails. */
export type Git = {
  bytes(args: string[], input?: string | Uint8Array): Promise<Buffer>;
  text(args: string[], input?: string | Uint8Array): Promise<string>;
};

export const AUTHORS = {
  factory: { name: "Workerwright", email: "factory@workerwright.invalid" },
  user: { name: "Edited by hand", email: "by-hand@workerwright.invalid" },
};

export function gitIn(dir: string, onCommand?: CommandListener): Git {
  const env = {
    GIT_WORK_TREE: ".",
    GIT_LITERAL_PATHSPECS: "1",
    GIT_COMMITTER_NAME: AUTHORS.factory.name,
    GIT_COMMITTER_EMAIL: AUTHORS.factory.email,
  };

  async function bytes(args: string[], input?: string | Uint8Array): Promise<Buffer> {
    // `init` would store the work tree's absolute path, and the app could then not be moved.
    const options = {
      cwd: dir,
      env: args.includes("init") ? {} : { ...env, GIT_DIR: gitDirOf(dir) },
      input,
      onCommand,
    };
    const { exitCode, stdout, stderr } = await runCommandForBytes("git", args, options);
    if (exitCode === 0) return stdout;
    if (isDiskFull(new Error(stderr))) throw diskFull(dir, stderr);
    throw new FactoryError("unavailable", {
      code: "git_failed",
      message: `\`git ${args.join(" ")}\` failed in ${dir}: ${stderr.trim() || "it was killed"}`,
      hint: "Mend what git reports (such as another git still at work there), then run `workerwright resume`.",
    });
  }

  return { bytes, text: async (args, input) => (await bytes(args, input)).toString() };
}

const ABANDONED_AFTER_MS = 3000;

/**
 * Removes the lock file that a killed git left on `name`, a ref or the index. In a repository this small git holds
 * one for milliseconds, so one that stays for seconds is taken to have no owner.
 */
export async function clearAbandonedLock(dir: string, name: string): Promise<void> {
  const lock = join(gitDirOf(dir), `${name}.lock`);
  const madeAt = (): number | undefined => {
    try {
      return statSync(lock).mtimeMs;
    } catch {
      return undefined;
    }
  };
  const seen = madeAt();
  if (seen === undefined) return;
  await sleep(Math.min(ABANDONED_AFTER_MS, Math.max(0, seen + ABANDONED_AFTER_MS - Date.now())));
  if (madeAt() === seen) rmSync(lock, { force: true });
}
