import type { RunMode } from "./events.ts";
import type { RunRecord } from "./journal.ts";
import type { AppSpec } from "./spec.ts";

/** The mode of a run that starts from this vision, over the app's last spec if it has one. */
export function modeFor(visionDigest: string, previous: AppSpec | undefined): RunMode {
  if (!previous) return "new";
  return previous.vision.digest === visionDigest ? "recheck" : "change";
}

export function modeOf(record: RunRecord): RunMode {
  const { vision } = record.run;
  if (!vision?.previous) return "new";
  // Release 0.1.0 did not log it.
  return vision.mode ?? modeFor(vision.digest, record.json<AppSpec>(vision.previous));
}
