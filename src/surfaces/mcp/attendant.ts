import type { OperationContext } from "../../operations/define.ts";
import { recordFor } from "../../operations/runs/records.ts";
import type { RunView } from "../../operations/views/run-view.ts";
import { liveStatus } from "../../store/runs/runs.ts";
import type { HumanChannel } from "../human/channel.ts";
import { forModel, nextMove } from "./advice.ts";

const LOOK_EVERY_MS = 1000;

export type Attendant = {
  /** From now on, opens the person's page when this run stops for them, whether or not a tool is being called. */
  follow(runId: string): void;
  /** The view with its advice written for a model. */
  present(run: RunView): Promise<RunView>;
};

export function attendRuns(human: HumanChannel, context: OperationContext): Attendant {
  const followed = new Set<string>();
  const pages = new Map<string, Promise<boolean>>();

  /** Once for each time that a followed run stops for the person. */
  async function openPage(runId: string): Promise<boolean> {
    const record = recordFor(context, runId);
    const status = liveStatus(record);
    if (status === "running") return false;
    if (status !== "needs_answer" && status !== "needs_approval") {
      followed.delete(runId);
      return false;
    }
    const stop = `${runId}/${record.events.findLast(({ type }) => type === "run.stopped")?.seq}`;
    if (followed.has(runId) && !pages.has(stop)) {
      const opened = human.openRun(runId).then(
        () => true,
        () => false,
      );
      pages.set(stop, opened);
    }
    return pages.get(stop) ?? false;
  }

  const timer = setInterval(() => {
    // A run whose log cannot be read is reported by the next tool that reads it.
    for (const runId of followed) openPage(runId).catch(() => followed.delete(runId));
  }, LOOK_EVERY_MS).unref();
  context.signal.addEventListener("abort", () => clearInterval(timer));

  return {
    follow(runId) {
      if (human.medium !== "off") followed.add(runId);
    },
    async present(run) {
      const pageOpen = human.medium !== "off" && (await openPage(run.id));
      return { ...run, cause: run.cause && forModel(run.cause), next: nextMove(run, pageOpen) };
    },
  };
}
