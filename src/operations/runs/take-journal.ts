import type { Journal } from "../../domain/journal.ts";
import { driverPid, openJournal, readRun } from "../../store/runs/runs.ts";
import type { OperationContext } from "../define.ts";
import { poll } from "./polling.ts";

const TIDYING_MS = 10_000;

/** Becomes a run's writer. A driver that has logged its stop is given a moment to tidy up and let go. */
export async function takeJournal(runId: string, { settings, signal }: OperationContext): Promise<Journal> {
  const record = readRun(settings, runId);
  if (record.run.status !== "running") {
    await poll(() => (driverPid(record) === undefined ? true : undefined), TIDYING_MS, signal);
  }
  return openJournal(settings, record.id);
}
