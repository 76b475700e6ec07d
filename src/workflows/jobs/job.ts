import type { JobRef } from "../../domain/jobs.ts";
import type { Journal } from "../../domain/journal.ts";
import type { Picture } from "../../domain/picture.ts";
import type { BuilderRole } from "../../domain/plan.ts";
import type { Run } from "../../domain/run.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { AppSpec, Tree } from "../../domain/spec.ts";
import type { Due } from "../../rules/scenario/due.ts";
import { appTree } from "../app-state/app-tree.ts";
import { required, specOf } from "../app-state/spec-of.ts";
import { withChanges } from "../app-state/trees.ts";

/** A builder's work: a task of the plan, another task's file reopened, or a repair for the release gate. */
export type Job = JobRef & {
  role: BuilderRole;
  goal: string;
  /** Pictures that the goal refers to. */
  pictures?: Picture[];
  requirements: string[];
  /** The tasks whose files and amendments it sees, in order. The last is the one that it works for. */
  lineage: string[];
  /** These follow the spec, which a ruling may amend between attempts. */
  owns(spec: AppSpec): string[];
  due(spec: AppSpec): Due;
  /** The due scenarios that do not pass yet. The rest guard against regressions. */
  focus(spec: AppSpec): Scenario[];
  /** It may end with no file changed: its fault may turn out to be a scenario's. */
  mayWriteNothing: boolean;
  /** Of a look or a bug, which may write any file of its role: the files that it is shown in full. */
  opens?: string[];
};

export const stillHidden = ({ frozen, revealed }: Run): string[] =>
  frozen?.hidden.filter((id) => !revealed.includes(id)) ?? [];

/** The app as a job sees it: hidden scenarios and the tester's files left out, and its own files carried over. */
export function viewOf(journal: Journal, job: Job): { spec: AppSpec; tree: Tree } {
  const { work } = journal.run;
  const { sources, ...whole } = required(specOf(journal, job.lineage), "blueprint");
  const hidden = stillHidden(journal.run);
  const spec = {
    ...whole,
    scenarios: whole.scenarios.filter(({ id }) => !hidden.includes(id)),
    amendments: whole.amendments.map((note) => ({ ...note, ids: note.ids.filter((id) => !hidden.includes(id)) })),
  };
  return { spec, tree: withChanges(appTree(journal, spec, job.lineage), work.get(job.id)?.files ?? {}) };
}
