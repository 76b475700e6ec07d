import { existsSync } from "node:fs";
import { gitIn } from "./git.ts";
import { gitDirOf } from "./location.ts";

/** A run commits to a branch of its own, so that a change that fails leaves the app as it was. */
export const runBranch = (runId: string): string => `workerwright/${runId}`;

/** Does nothing where there is no such branch. Git refuses to delete one that is checked out. */
export async function deleteBranch(appDir: string, branch: string): Promise<void> {
  if (!existsSync(gitDirOf(appDir))) return;
  const git = gitIn(appDir);
  if (await git.text(["for-each-ref", `refs/heads/${branch}`])) await git.text(["branch", "-D", branch]);
}
