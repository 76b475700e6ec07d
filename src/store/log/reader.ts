import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { basename } from "node:path";
import type { RunEvent } from "../../domain/events.ts";
import type { RunRecord } from "../../domain/journal.ts";
import { applyEvent, type Run, startRun } from "../../domain/run.ts";
import { readBlob } from "./blobs.ts";
import { damagedLog, logPath, parseLine, refuseNewerFormat, wholeLines } from "./format.ts";
import { followProject } from "./moved.ts";

export type RunFollower = {
  record: RunRecord;
  /** Reads what was appended since the last call, brings `record` up to date, and returns the new events. */
  refresh(): RunEvent[];
};

export function recordOf(dir: string, events: readonly RunEvent[], run: Run): RunRecord {
  const text = (blob: string): string => readBlob(dir, blob).toString();
  return {
    id: basename(dir),
    dir,
    events,
    run,
    bytes: (blob) => readBlob(dir, blob),
    text,
    json: (blob) => JSON.parse(text(blob)),
  };
}

/** Folds a whole log. */
export function foldLog(dir: string, events: readonly RunEvent[]): Run {
  const [first] = events;
  if (first?.type !== "run.started") throw damagedLog(dir, "It does not begin with a run.started event.");
  const run = startRun(first);
  for (const event of events) applyLogged(dir, run, event);
  followProject(dir, run);
  return run;
}

function applyLogged(dir: string, run: Run, event: RunEvent): void {
  try {
    applyEvent(run, event);
  } catch {
    throw damagedLog(dir, `Event ${event.seq} lacks what a ${event.type} event holds.`);
  }
}

/** Readers take no lock and do not check the chain. They stop before a torn last line. */
export function followLog(dir: string): RunFollower {
  const events: RunEvent[] = [];
  let offset = 0;

  function readMore(): RunEvent[] {
    const { lines, length } = wholeLines(readFrom(logPath(dir), offset));
    const fresh = lines.map((line, index) => {
      const event = parseLine(line)?.event;
      if (!event) throw damagedLog(dir, `Line ${events.length + index + 1} is not an event.`);
      refuseNewerFormat(dir, event);
      return event;
    });
    offset += length;
    for (const event of fresh) events.push(event);
    return fresh;
  }

  const run = foldLog(dir, readMore());
  return {
    record: recordOf(dir, events, run),
    refresh() {
      const fresh = readMore();
      for (const event of fresh) applyLogged(dir, run, event);
      return fresh;
    },
  };
}

function readFrom(path: string, offset: number): Buffer {
  const file = openSync(path, "r");
  try {
    const bytes = Buffer.allocUnsafe(Math.max(0, fstatSync(file).size - offset));
    return bytes.subarray(0, readSync(file, bytes, 0, bytes.length, offset));
  } finally {
    closeSync(file);
  }
}
