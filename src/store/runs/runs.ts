import { mkdirSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { type EventBody, type EventOf, LOG_FORMAT, type RunStatus } from "../../domain/events.ts";
import { ALL_FEATURES } from "../../domain/features.ts";
import type { Journal, RunRecord } from "../../domain/journal.ts";
import type { Settings } from "../../domain/settings.ts";
import { readIfPresent, writeWhole, writingTo } from "../files/disk.ts";
import { copyBlobs } from "../log/blobs.ts";
import { checkLog, type LogCheck, readChain } from "../log/check.ts";
import { damagedLog, readLogEnd } from "../log/format.ts";
import { pathNow, projectOf } from "../log/moved.ts";
import { followLog, type RunFollower } from "../log/reader.ts";
import { redactorFor } from "../log/redact.ts";
import { beginLog, continueLog } from "../log/writer.ts";
import { forgetCancel } from "./cancel.ts";
import { findRunDir, newRunId, runDirOf } from "./ids.ts";
import { lockApp, lockRun, runLockHolder } from "./locks.ts";

export { listRunIds } from "./ids.ts";

export type RunStart = Omit<EventOf<"run.started">, "seq" | "at" | "type" | "format" | "id" | "project">;

/** Starts a run, holding its lock and its app's until the journal is closed. */
export const createRun = (settings: Settings, started: RunStart): Journal => beginRun(settings, started, []);

/** Starts a run that already holds `events`, with the blobs of `source`. The source is left whole. */
export function forkRun(settings: Settings, source: RunRecord, events: EventBody[], started: RunStart): Journal {
  const carried = events.filter((event) => event.type !== "run.started");
  return beginRun(settings, started, carried, source.dir);
}

function beginRun(settings: Settings, started: RunStart, events: EventBody[], blobsFrom?: string): Journal {
  const id = newRunId();
  const dir = runDirOf(settings, id);
  const { kind, app, appDir, seed, settings: runSettings, rewoundFrom, features = ALL_FEATURES } = started;
  const first = {
    format: LOG_FORMAT,
    id,
    kind,
    app,
    appDir,
    seed,
    settings: runSettings,
    features,
    rewoundFrom,
  } as const;
  return holdingLocks((hold, release) => {
    hold(lockApp(settings, started));
    prepareRunsFolder(settings);
    try {
      hold(lockRun(dir));
      if (blobsFrom) copyBlobs(blobsFrom, dir);
      const redact = redactorFor(settings, appDir);
      beginLog(dir, [{ type: "run.started", ...first, project: projectOf(settings.cwd, dir) }, ...events], redact);
      return continueLog(dir, readChain(dir), redact, release);
    } catch (error) {
      rmSync(dir, { recursive: true, force: true });
      throw error;
    }
  });
}

/** Logs hold whole visions and prompts, so they stay out of any git repository that they lie in. */
function prepareRunsFolder(settings: Settings): void {
  const runs = join(settings.home, "runs");
  writingTo(runs, () => mkdirSync(runs, { recursive: true }));
  // A home that the user chose may hold files of theirs.
  const ignore = join(basename(settings.home) === ".workerwright" ? settings.home : runs, ".gitignore");
  if (!readIfPresent(ignore)) writeWhole(ignore, "*\n");
}

/** Becomes the one writer of a run. Drops a torn last line, and refuses a log whose chain is broken. */
export function openJournal(settings: Settings, id: string): Journal {
  const dir = findRunDir(settings, id);
  return holdingLocks((hold, release) => {
    hold(lockRun(dir));
    forgetCancel(dir);
    const chain = readChain(dir);
    const [started] = chain.events;
    if (chain.problems.length > 0 || started?.type !== "run.started") {
      throw damagedLog(dir, chain.problems[0]?.message ?? "It does not begin with a run.started event.");
    }
    const appDir = pathNow(dir, started, started.appDir);
    hold(lockApp(settings, { ...started, appDir }));
    const journal = continueLog(dir, chain, redactorFor(settings, appDir), release);
    hold(journal.close);
    if (chain.tornBytes > 0) journal.append({ type: "log.repaired", droppedBytes: chain.tornBytes });
    return journal;
  });
}

/** Gives up whatever `open` has taken if it throws. Otherwise that is left to the journal, through `release`. */
function holdingLocks(open: (hold: (undo: () => void) => void, release: () => void) => Journal): Journal {
  const held: (() => void)[] = [];
  const release = (): void => {
    for (let undo = held.pop(); undo; undo = held.pop()) undo();
  };
  try {
    return open((undo) => held.push(undo), release);
  } catch (error) {
    release();
    throw error;
  }
}

/** The run with this id, or the latest. */
export const readRun = (settings: Settings, id?: string): RunRecord => followRun(settings, id).record;

export const followRun = (settings: Settings, id?: string): RunFollower => followLog(findRunDir(settings, id));

/** Reports edits, gaps and damaged or missing blobs. It works on a log too damaged for `readRun`. */
export const verifyLog = (settings: Settings, id?: string): LogCheck => checkLog(findRunDir(settings, id));

/** The live process that holds the run's journal, if any. */
export const driverPid = (record: RunRecord): number | undefined => runLockHolder(record.dir);

/** The logged status, except that a run whose driver died is `interrupted`. */
export function liveStatus(record: RunRecord): RunStatus {
  if (record.run.status !== "running" || driverPid(record) !== undefined) return record.run.status;
  // The driver may have finished in good order just after `record` was read.
  const end = readLogEnd(record.dir);
  const finishedSince = end && end.seq > record.events.length && end.status !== "running" && hasGrown(record);
  return finishedSince ? end.status : "interrupted";
}

const hasGrown = (record: RunRecord): boolean => followLog(record.dir).record.events.length > record.events.length;
