import { existsSync, lstatSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { releasesInUse } from "../../cloudflare/deploy/state.ts";
import { foldDeploy } from "../../domain/deploy-state.ts";
import { faultOf } from "../../domain/errors.ts";
import type { RunStatus } from "../../domain/events.ts";
import type { RunRecord } from "../../domain/journal.ts";
import type { Settings } from "../../domain/settings.ts";
import { namesIn } from "../../store/files/disk.ts";
import { deleteBranch, runBranch } from "../../store/git/branches.ts";
import { lockRun } from "../../store/runs/locks.ts";
import { driverPid, listRunIds, readRun } from "../../store/runs/runs.ts";

type Request = { olderThanDays: number; stopped: boolean; dryRun: boolean };

const DAY_MS = 86_400_000;
const RESUMABLE = "can be resumed";
const DOOMED = ".deleted";

/** Why a run with this status is kept. Undefined for those that are over. */
const UNFINISHED: Record<RunStatus, string | undefined> = {
  running: RESUMABLE,
  planned: "waits for a person",
  needs_answer: "waits for a person",
  needs_approval: "waits for a person",
  stuck: RESUMABLE,
  unavailable: RESUMABLE,
  interrupted: RESUMABLE,
  cancelled: RESUMABLE,
  ready: undefined,
  deployed: undefined,
  done: undefined,
  rejected: undefined,
};

/** Gives a function that says why a run must stay. It is to be shown the runs newest first. */
function keeper({ olderThanDays, stopped }: Request): (record: RunRecord) => string | undefined {
  const seen = new Set<string>();
  const isFirst = (...key: string[]): boolean => !seen.has(key.join()) && Boolean(seen.add(key.join()));

  /** It shipped a release that is in use, or was the last build before one. */
  function isBehindDeploy({ run: { started, published }, events }: RunRecord): boolean {
    if (started.kind === "eval") return false;
    const shipped = foldDeploy(events).round?.planned.plan.commit;
    const behind = releasesInUse(started.appDir).filter(
      ({ commit, at }) =>
        (published?.spec && published.at <= at && isFirst(started.appDir, at)) ||
        [shipped, published?.commit].includes(commit),
    );
    return behind.length > 0;
  }

  return (record) => {
    const { status, started, updatedAt } = record.run;
    const isOver = !UNFINISHED[status];
    // These two remember what they have met, so they are asked of every run.
    const [isLatest, isDeployed] = [isOver && isFirst(started.kind, started.appDir), isBehindDeploy(record)];
    if (driverPid(record) !== undefined) return "is running";
    // A deploy that stopped part way is the only record of what it has done on Cloudflare.
    const isGivenUp = stopped && UNFINISHED[status] === RESUMABLE && record.run.stage !== "deploy";
    if (!isOver && !isGivenUp) return UNFINISHED[status];
    if (isDeployed) return "is behind a deploy";
    if (isLatest) return `is the latest ${started.kind}`;
    return Date.now() - Date.parse(updatedAt) < olderThanDays * DAY_MS ? "is recent" : undefined;
  };
}

const sizeOf = (dir: string): number =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .reduce((sum, entry) => sum + lstatSync(join(entry.parentPath, entry.name)).size, 0);

async function remove({ id, dir, run }: RunRecord): Promise<void> {
  const release = lockRun(dir);
  try {
    if (existsSync(run.started.appDir)) await deleteBranch(run.started.appDir, runBranch(id));
    // In one step, so that no reader meets half a run.
    renameSync(dir, dir + DOOMED);
  } catch (error) {
    release();
    throw error;
  }
}

/** Also deletes what a `clean` that was killed has left. */
function emptyDoomed({ home }: Settings): void {
  const runs = join(home, "runs");
  for (const name of namesIn(runs).filter((each) => each.endsWith(DOOMED)))
    rmSync(join(runs, name), { recursive: true, force: true });
}

/** Deletes the runs that nothing needs any more. One that cannot be read or deleted is kept, with the reason. */
export async function cleanRuns(settings: Settings, request: Request, signal: AbortSignal) {
  const whyKept = keeper(request);
  const removed: { id: string; app: string; bytes: number }[] = [];
  const kept: { id: string; why: string }[] = [];
  for (const id of listRunIds(settings)) {
    signal.throwIfAborted();
    try {
      const record = readRun(settings, id);
      const why = whyKept(record);
      if (why) {
        kept.push({ id, why });
        continue;
      }
      const bytes = sizeOf(record.dir);
      if (!request.dryRun) await remove(record);
      removed.push({ id, app: record.run.started.app, bytes });
    } catch (error) {
      kept.push({ id, why: `could not be cleaned: ${faultOf(error).message}` });
    }
  }
  if (!request.dryRun) emptyDoomed(settings);
  return { dryRun: request.dryRun, removed, freedBytes: removed.reduce((sum, { bytes }) => sum + bytes, 0), kept };
}
