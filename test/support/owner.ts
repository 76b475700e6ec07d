import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../src/domain/package-root.ts";

// What an app's owner does in their own folders.

export const gitAsOwner = (cwd: string, ...args: string[]): string =>
  execFileSync("git", ["-c", "user.name=Owner", "-c", "user.email=owner@example.com", ...args], {
    cwd,
    encoding: "utf8",
    stdio: "pipe",
  });

/** Makes the repository if there is none. */
export function commitAll(dir: string, message = "The owner's work"): void {
  for (const args of [
    ["init", "-q"],
    ["add", "-A"],
    ["commit", "-qm", message],
  ])
    gitAsOwner(dir, ...args);
}

export function editFile(dir: string, path: string, from: string | RegExp, to: string): void {
  const before = readFileSync(join(dir, path), "utf8");
  const after = before.replace(from, to);
  if (after === before) throw new Error(`${path} does not hold ${from}.`);
  writeFileSync(join(dir, path), after);
}

export const releasedPath = (...path: string[]): string =>
  packagePath("test", "fixtures", "released", "0.1.0", ...path);

/** The wall as the first release built it, without its git history. */
export const copyReleasedWall = (to: string): void => cpSync(releasedPath("app"), to, { recursive: true });
