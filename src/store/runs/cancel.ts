import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { RunRecord } from "../../domain/journal.ts";
import { writeWhole } from "../files/disk.ts";

// A file, not a signal: it works on every system, and reaches one run of a process that drives several.
const requestPath = (runDir: string): string => join(runDir, "cancel");

const POLL_MS = 150;

/** Asks the run's driver, in any process, to stop. */
export function requestCancel(record: RunRecord): void {
  writeWhole(requestPath(record.dir), "");
}

/** A request is meant for the driver of its time, not for a later one. */
export function forgetCancel(runDir: string): void {
  rmSync(requestPath(runDir), { force: true });
}

/** Calls `onCancel` once when a request comes. Returns a function that stops watching. */
export function watchCancel(journal: RunRecord, onCancel: () => void): () => void {
  const timer = setInterval(() => {
    if (!existsSync(requestPath(journal.dir))) return;
    clearInterval(timer);
    forgetCancel(journal.dir);
    onCancel();
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}
