import { randomBytes } from "node:crypto";
import { closeSync, existsSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import { namesIn } from "../files/disk.ts";
import { logPath, parseLine } from "../log/format.ts";

const RUN_ID = /^\d{8}-\d{6}-[0-9a-f]{7}$/;

let lastTime = 0;

/** UTC date and time, then milliseconds and four random digits in hex. Ids sort by age. */
export function newRunId(): string {
  lastTime = Math.max(Date.now(), lastTime + 1);
  const second = new Date(lastTime).toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  return `${second}-${(lastTime % 1000).toString(16).padStart(3, "0")}${randomBytes(2).toString("hex")}`;
}

export const runDirOf = (settings: Settings, id: string): string => join(settings.home, "runs", id);

const runExists = (settings: Settings, id: string): boolean =>
  RUN_ID.test(id) && existsSync(logPath(runDirOf(settings, id)));

/** Newest first. */
export function listRunIds(settings: Settings): string[] {
  return namesIn(join(settings.home, "runs"))
    .filter((id) => runExists(settings, id))
    .sort()
    .reverse();
}

const FIRST_LINE_BYTES = 64 * 1024;

/** Reads only the log's first line, so that hundreds of runs can be searched. */
export function appOfRun(settings: Settings, id: string): string | undefined {
  const file = openSync(logPath(runDirOf(settings, id)), "r");
  try {
    const bytes = Buffer.allocUnsafe(FIRST_LINE_BYTES);
    const [line = ""] = bytes.toString("utf8", 0, readSync(file, bytes)).split("\n", 1);
    const event = parseLine(line)?.event;
    return event?.type === "run.started" ? event.app : undefined;
  } finally {
    closeSync(file);
  }
}

/** The folder of the run with this id, of the latest run of the app with this name, or of the latest run. */
export function findRunDir(settings: Settings, id = listRunIds(settings)[0]): string {
  if (id === undefined) {
    throw new FactoryError("input", {
      code: "no_runs",
      message: `There are no runs in ${settings.home} yet.`,
      hint: "Start one with `workerwright build VISION` or `workerwright demo`.",
    });
  }
  const found = runExists(settings, id) ? id : listRunIds(settings).find((run) => appOfRun(settings, run) === id);
  if (found === undefined) {
    throw new FactoryError("input", {
      code: "run_not_found",
      message: `There is no run ${JSON.stringify(id.slice(0, 80))} in ${settings.home}.`,
      hint: "`workerwright runs` lists the runs. Give a run's id, or an app's name for its latest.",
    });
  }
  return runDirOf(settings, found);
}
