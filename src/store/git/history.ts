import { existsSync } from "node:fs";
import { gitIn } from "./git.ts";
import { gitDirOf } from "./location.ts";

/** A change that was released. `before` is the commit that it started from. */
export type ReleasedChange = {
  runId: string;
  summary: string;
  before: string;
  commit: string;
  at: string;
  undone: boolean;
};

/** The history is kept in the commits' trailers, so it travels with the app and needs no run's log. */
export const changeMessage = ({
  runId,
  summary,
  before,
}: Pick<ReleasedChange, "runId" | "summary" | "before">): string =>
  `${summary}\n\nWorkerwright-Change: ${runId}\nWorkerwright-Before: ${before}`;

export const undoMessage = ({ runId, summary }: ReleasedChange): string =>
  `Undo: ${summary}\n\nWorkerwright-Undoes: ${runId}`;

const trailer = (message: string, name: string): string | undefined =>
  new RegExp(`^Workerwright-${name}: ([\\w-]+)$`, "m").exec(message)?.[1];

/** Newest first. */
export async function releasedChanges(appDir: string): Promise<ReleasedChange[]> {
  if (!existsSync(gitDirOf(appDir))) return [];
  const args = [
    "rev-list",
    "--ignore-missing",
    "--topo-order",
    "--grep=^Workerwright-",
    "--no-commit-header",
    "--format=%x01%H %cI%n%B",
  ];
  const commits = (await gitIn(appDir).text([...args, "HEAD", "--"])).split("\x01").slice(1);
  const undone = commits.map((message) => trailer(message, "Undoes"));
  return commits.flatMap((message) => {
    const [, commit = "", at = "", summary = ""] = /^(\w+) (\S+)\n(.*)/.exec(message) ?? [];
    const [runId, before] = [trailer(message, "Change"), trailer(message, "Before")];
    if (!runId || !before || !/^[0-9a-f]{40,64}$/.test(before)) return [];
    return [{ runId, summary, before, commit, at: new Date(at).toISOString(), undone: undone.includes(runId) }];
  });
}
