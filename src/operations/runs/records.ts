import type { RunRecord } from "../../domain/journal.ts";
import type { Settings } from "../../domain/settings.ts";
import type { RunFollower } from "../../store/log/reader.ts";
import { findRunDir } from "../../store/runs/ids.ts";
import { followRun, readRun } from "../../store/runs/runs.ts";
import type { OperationContext } from "../define.ts";

const MOST_EVENTS_KEPT = 300_000;

/** For a long-lived surface: each read of a run parses only what was appended since the last one. */
export function cacheRecords(settings: Settings): (runId?: string) => RunRecord {
  const followers = new Map<string, RunFollower>();
  return (runId) => {
    const dir = findRunDir(settings, runId);
    const follower = followers.get(dir) ?? followRun(settings, runId);
    // Out of the map while it reads, so that a damaged log is not kept, and back in as the most recently used.
    followers.delete(dir);
    follower.refresh();
    let kept = [...followers.values(), follower].reduce((sum, { record }) => sum + record.events.length, 0);
    for (const [oldest, { record }] of followers) {
      if (kept <= MOST_EVENTS_KEPT) break;
      kept -= record.events.length;
      followers.delete(oldest);
    }
    followers.set(dir, follower);
    return follower.record;
  };
}

/** The run with this id, or the latest, through the surface's cache where it has one. */
export const recordFor = ({ records, settings }: OperationContext, runId?: string): RunRecord =>
  records ? records(runId) : readRun(settings, runId);
