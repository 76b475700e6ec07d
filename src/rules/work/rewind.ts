import type { EventBody } from "../../domain/events.ts";
import { isReleaseJob, ownerOf } from "../../domain/jobs.ts";
import type { RunRecord } from "../../domain/journal.ts";
import type { Plan } from "../../domain/plan.ts";
import { ancestorsOf } from "../plan/task-graph.ts";

/** What belongs to the earlier run itself, or to its release. */
const LEFT_BEHIND =
  /^(run|log|command|deploy|release|sabotage|review|stage)\.|^scenario\.revealed$|^app\.publishing$|^change\.pictured$|^vision\.saved$/;

/** A run's history without a task, the tasks that depend on it and all that came after them. */
export function eventsBefore({ events, run }: RunRecord, plan: Plan, task: string): EventBody[] {
  const undone = plan.tasks.map(({ id }) => id).filter((id) => id === task || ancestorsOf(plan, id).includes(task));
  return events.flatMap(({ seq, at, ...event }): EventBody[] => {
    if (LEFT_BEHIND.test(event.type)) return [];
    const owner = "task" in event ? run.work.get(ownerOf(event.task)) : undefined;
    if (owner && (undone.includes(owner.id) || isReleaseJob(owner))) return [];
    // The new run must know what the folder holds, to tell hand edits from it, but it has released nothing.
    if (event.type === "app.published") return [{ type: event.type, commit: event.commit, tree: event.tree }];
    return [event];
  });
}
