import type { RunEvent } from "../../domain/events.ts";
import { ownerOf } from "../../domain/jobs.ts";
import type { Settings } from "../../domain/settings.ts";
import { followRun, liveStatus } from "../../store/runs/runs.ts";
import { badCursor } from "../schemas.ts";
import { pause } from "./polling.ts";

export type EventFilter = { type?: string; task?: string; search?: string };

/** A type matches its family (`turn` for `turn.asked`), and a task the jobs that it caused (`api` for `api.fix-2`). */
export function eventMatcher({ type, task, search }: EventFilter): (event: RunEvent) => boolean {
  // Events are searched as JSON, so the text is escaped in the same way.
  const needle = search && JSON.stringify(search).slice(1, -1).toLowerCase();
  return (event) =>
    (!type || event.type === type || event.type.startsWith(`${type}.`)) &&
    (!task || ("task" in event && (event.task === task || ownerOf(event.task) === task))) &&
    (!needle || JSON.stringify(event).toLowerCase().includes(needle));
}

/** The cursor is the `seq` of the last event on the page before. */
export function pageOfEvents(
  events: readonly RunEvent[],
  matches: (event: RunEvent) => boolean,
  { order, limit, cursor }: { order: "oldest" | "newest"; limit: number; cursor?: string },
): { items: RunEvent[]; nextCursor: string | null } {
  if (cursor && !/^\d+$/.test(cursor)) throw badCursor(cursor);
  const isPastCursor = ({ seq }: RunEvent): boolean =>
    !cursor || (order === "oldest" ? seq > Number(cursor) : seq < Number(cursor));
  const items: RunEvent[] = [];
  for (const event of order === "oldest" ? events : events.toReversed()) {
    if (!isPastCursor(event) || !matches(event)) continue;
    if (items.length === limit) return { items, nextCursor: String(items.at(-1)?.seq) };
    items.push(event);
  }
  return { items, nextCursor: null };
}

/** A run's events in batches: all so far and, with `follow`, each new one until the run stops or loses its driver. */
export async function* streamEvents(
  settings: Settings,
  runId: string | undefined,
  options: EventFilter & { follow?: boolean; signal: AbortSignal },
): AsyncGenerator<RunEvent[]> {
  const matches = eventMatcher(options);
  const { record, refresh } = followRun(settings, runId);
  yield record.events.filter(matches);
  let driven = options.follow === true;
  while (driven && !options.signal.aborted) {
    // Asked before the read, so that the last events of a driver that has just ended are not missed.
    driven = liveStatus(record) === "running";
    yield refresh().filter(matches);
    if (driven) await pause(options.signal);
  }
}
