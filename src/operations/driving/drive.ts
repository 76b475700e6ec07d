import { faultOf } from "../../domain/errors.ts";
import type { Journal } from "../../domain/journal.ts";
import { watchCancel } from "../../store/runs/cancel.ts";
import type { OperationContext } from "../define.ts";
import { type RunView, runView } from "../views/run-view.ts";

/** Drives a run in this process until it stops, and closes its journal. */
export async function drive(journal: Journal, { settings, signal, observer }: OperationContext): Promise<RunView> {
  const cancel = new AbortController();
  const stopWatching = watchCancel(journal, () => cancel.abort("cancelled"));
  let stopObserving: (() => void) | undefined;
  try {
    stopObserving = observer.driving?.(journal);
    const { driveRun } = await import("../../workflows/engine/drive.ts");
    await driveRun(journal, settings, AbortSignal.any([cancel.signal, signal]));
  } catch (error) {
    // The driver logs its own stop, unless it could not be loaded. Someone who detached has only the log to tell them.
    if (journal.run.status === "running")
      journal.append({ type: "run.stopped", status: "interrupted", cause: faultOf(error) });
    throw error;
  } finally {
    stopObserving?.();
    stopWatching();
    journal.close();
  }
  return runView(journal, settings);
}
