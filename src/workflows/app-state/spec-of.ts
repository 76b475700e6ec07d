import { nextClassMigrations } from "../../cloudflare/scaffold/class-migrations.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import { isReleaseJob, jobs } from "../../domain/jobs.ts";
import type { RunRecord } from "../../domain/journal.ts";
import { modeOf } from "../../domain/mode.ts";
import { sentencesOf } from "../../domain/questions.ts";
import type { Run } from "../../domain/run.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { AmendmentNote, AppSpec, Files } from "../../domain/spec.ts";
import type { Vision } from "../../domain/vision.ts";
import { taskOrder } from "../../rules/plan/task-graph.ts";
import { type Patch, withSourceChanges } from "../../rules/suite/sources.ts";
import { BLUEPRINT_KEYS, mergePart, SUITE_KEYS } from "../../rules/work/draft.ts";

export function previousSpec(record: RunRecord): AppSpec | undefined {
  const blob = record.run.vision?.previous;
  return blob ? record.json<AppSpec>(blob) : undefined;
}

export function visionOf(record: RunRecord): Vision | undefined {
  const blob = record.run.vision?.vision;
  return blob ? { ...record.json<Vision>(blob), sentences: sentencesOf(record) } : undefined;
}

/** Every task, then the release gate's jobs: the order in which files and amendments apply, whatever the timing. */
export function fullLineage(run: Run): string[] {
  const tasks = run.plan ? taskOrder(run.plan).map(({ id }) => id) : [];
  return [...tasks, ...[...run.work.values()].filter(isReleaseJob).map(({ id }) => id)];
}

export const untestableNotes = ({ frozen }: Run): AmendmentNote[] =>
  (frozen?.untestable ?? []).map(({ id, reason }) => ({
    target: "requirement",
    ids: [id],
    task: jobs.suite.id,
    reason: `Left to the review, as no scenario can show it. ${reason}`,
  }));

/** The spec as the tasks of `lineage` know it: with their amendments and no others. */
export function specOf(record: RunRecord, lineage: readonly string[] = fullLineage(record.run)): AppSpec | undefined {
  const { run } = record;
  const vision = visionOf(record);
  if (!vision || !run.plan || !run.blueprint) return undefined;
  const previous = previousSpec(record);
  const amendments = [jobs.suite.id, ...lineage].flatMap((task) =>
    run.rulings.flatMap(({ owner, amendment }) => (owner === task && amendment ? [amendment] : [])),
  );
  if (previous && modeOf(record) === "recheck" && run.refusals.length === 0) return previous;

  let blueprint = run.blueprint;
  let suite = { scenarios: run.frozen ? record.json<Scenario[]>(run.frozen.scenarios) : [] };
  let sources = run.frozen?.sources ? record.json<Files>(run.frozen.sources) : {};
  // A patch is the difference between two artifacts that passed their gates, so it keeps their types.
  for (const { target, patch } of amendments) {
    const { sources: edited = [], ...part } = record.json<Patch>(patch);
    if (target === "blueprint") blueprint = mergePart(blueprint, part, BLUEPRINT_KEYS) as Blueprint;
    else suite = mergePart(suite, part, SUITE_KEYS) as typeof suite;
    sources = withSourceChanges(sources, edited);
  }
  return {
    app: run.started.app,
    vision,
    plan: run.plan,
    blueprint,
    scenarios: suite.scenarios,
    ...(Object.keys(sources).length > 0 && { sources }),
    amendments: [...untestableNotes(run), ...amendments.map(({ patch, ...note }) => note)],
    ...(run.review && { review: run.review.items }),
    classMigrations: nextClassMigrations(previous?.classMigrations ?? [], blueprint),
  };
}

/** For a step that runs after the one that makes the value. */
export function required<Value>(value: Value | undefined, name: string): Value {
  if (value === undefined) throw new Error(`A step ran before the ${name} was in the log.`);
  return value;
}
