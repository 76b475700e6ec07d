import { allEnded } from "../../domain/all-ended.ts";
import { jobs } from "../../domain/jobs.ts";
import type { RunRecord } from "../../domain/journal.ts";
import { migratedBindings } from "../../domain/migrations.ts";
import { modeOf } from "../../domain/mode.ts";
import type { Plan, Task } from "../../domain/plan.ts";
import type { Run } from "../../domain/run.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { pageFilePath } from "../../rules/blueprint/refs.ts";
import { mentions } from "../../rules/change/rename.ts";
import { isHtmlFile } from "../../rules/code/syntax.ts";
import { ancestorsOf, taskOrder } from "../../rules/plan/task-graph.ts";
import { dueAfter } from "../../rules/scenario/due.ts";
import { suiteChanges } from "../../rules/scenario/suite-change.ts";
import { isSettled } from "../../rules/work/defects.ts";
import { migrationName } from "../../rules/work/migration-names.ts";
import { roleFor } from "../../rules/work/repair.ts";
import { readHandEdits } from "../app-state/hand-edits.ts";
import { required } from "../app-state/spec-of.ts";
import { textsOf } from "../app-state/trees.ts";
import { builtCode, startingSpec } from "../change/change-of.ts";
import { stopForParked } from "../engine/attempts.ts";
import { enter, type Session } from "../engine/session.ts";
import type { Job } from "../jobs/job.ts";
import { runJob } from "../jobs/run-job.ts";

/** The migrations that an engineer's job may write, one for each store. Repairs come after every task, in the order of their rounds. */
export function migrationsFor(run: Run, { plan, blueprint }: AppSpec, job: string, round = 0): string[] {
  const engineers = taskOrder(plan).filter(({ role }) => role === "engineer");
  const offset = round > 0 ? engineers.length + round : engineers.findIndex(({ id }) => id === job) + 1;
  if (offset === 0) return [];
  const earlier = run.earlierMigrations;
  return [
    ...(blueprint.bindings.some(({ kind }) => kind === "d1") ? [migrationName(earlier, offset, job)] : []),
    ...migratedBindings(blueprint, earlier).map((binding) => migrationName(earlier, offset, job, binding)),
  ];
}

/** A look or a bug has no architect to deal out files, so its builder may write all those of its role. */
function directFiles(record: RunRecord, { role }: Task): { owns: string[]; opens: string[] } | undefined {
  const { sorted, folder, blueprint } = record.run;
  if (!sorted || sorted.path === "feature") return undefined;
  const code = textsOf(record, builtCode(record, folder?.base ?? {}, required(blueprint, "blueprint")));
  const owns = Object.keys(code).filter((path) => roleFor(path) === role && !path.startsWith("migrations/"));
  const holdsLabel = (path: string): boolean => sorted.renames.some(({ from }) => mentions(code[path] ?? "", from));
  const named = owns.filter((path) => sorted.files.includes(path) || holdsLabel(path));
  // A style or a script cannot be changed well without the markup that it is for.
  const pages = blueprint?.pages.flatMap(({ id, file }) =>
    file && (sorted.pages.includes(id) || sorted.pages.length === 0) ? [pageFilePath(file)] : [],
  );
  return { owns, opens: named.some(isHtmlFile) ? named : [...named, ...(pages ?? []).slice(0, 1)] };
}

function taskJob(record: RunRecord, plan: Plan, task: Task): Job {
  const ancestors = ancestorsOf(plan, task.id);
  const upstream = taskOrder(plan)
    .map(({ id }) => id)
    .filter((id) => ancestors.includes(id));
  const lineage = [...upstream, task.id];
  const direct = directFiles(record, task);
  return {
    ...task,
    ...jobs.task(task.id),
    lineage,
    owns: (spec) => [
      ...new Set([
        ...(direct?.owns ?? []),
        ...spec.blueprint.files.filter((file) => file.task === task.id).map(({ path }) => path),
      ]),
      ...migrationsFor(record.run, spec, task.id),
    ],
    opens: direct?.opens,
    due: (spec) => dueAfter(lineage, spec),
    focus(spec) {
      const old = startingSpec(record)?.scenarios ?? [];
      const { changed } = suiteChanges(old, spec.scenarios);
      const passing = [
        ...old.filter(({ id }) => !changed.includes(id)),
        ...(upstream.length > 0 ? dueAfter(upstream, spec).scenarios : []),
      ];
      return dueAfter(lineage, spec).scenarios.filter(({ id }) => !passing.some((scenario) => scenario.id === id));
    },
    mayWriteNothing: modeOf(record) !== "new",
  };
}

/** Starts each task the moment its dependencies are accepted. A parked task blocks its dependents and no others. */
export async function tasks(session: Session): Promise<void> {
  const { journal } = session;
  const plan = required(journal.run.plan, "plan");
  const order = taskOrder(plan);
  if (order.every(({ id }) => isSettled(journal, id))) return;
  enter(session, "build");
  await readHandEdits(session);

  const accepted = new Map<string, Promise<boolean>>();
  for (const task of order) {
    const unblocked = Promise.all(task.dependsOn.map((id) => accepted.get(id))).then((results) =>
      results.every(Boolean),
    );
    accepted.set(
      task.id,
      unblocked.then((ready) => ready && runJob(session, taskJob(journal, plan, task))),
    );
  }
  // One task's outage must not throw away the turns that its siblings are being paid for.
  if (!(await allEnded([...accepted.values()])).every(Boolean))
    stopForParked(
      session,
      order.map(({ id }) => id),
    );
}
