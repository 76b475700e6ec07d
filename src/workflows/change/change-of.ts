import type { Blueprint } from "../../domain/blueprint.ts";
import type { RunRecord } from "../../domain/journal.ts";
import type { Plan } from "../../domain/plan.ts";
import type { AppSpec, Tree } from "../../domain/spec.ts";
import { fileChanges } from "../../rules/change/diff.ts";
import { withRenames } from "../../rules/change/rename.ts";
import type { Change } from "../../rules/change/touched.ts";
import { isFactoryFile } from "../../rules/code/factory-files.ts";
import { previousSpec, required, visionOf } from "../app-state/spec-of.ts";
import { appsOwn } from "../app-state/supplies.ts";
import { isAppCode, pick } from "../app-state/trees.ts";

/** What this run's stages start from: the earlier version's spec, with the labels that the change renames. */
export function startingSpec(record: RunRecord): AppSpec | undefined {
  const previous = previousSpec(record);
  return previous && withRenames(previous, record.run.sorted?.renames ?? []);
}

/** The run's sorted change, with the plan and blueprint so far. Undefined for any other run. */
export function changeOf(record: RunRecord, design: { plan?: Plan; blueprint?: Blueprint } = {}): Change | undefined {
  const { sorted, asked } = record.run;
  const previous = sorted && startingSpec(record);
  if (!sorted || !previous) return undefined;
  const { plan = previous.plan, blueprint = previous.blueprint } = design;
  return { previous, sorted, request: asked, vision: required(visionOf(record), "vision"), plan, blueprint };
}

/** The code in a tree that builders wrote. */
export const builtCode = (record: RunRecord, tree: Tree, blueprint: Blueprint): Tree =>
  appsOwn(
    record,
    pick(tree, (path) => isAppCode(path) && !isFactoryFile(path)),
    blueprint,
  );

/** The builders' files that differ from those that the run found. */
export const changedCode = (record: RunRecord, tree: Tree, blueprint: Blueprint): string[] =>
  fileChanges(builtCode(record, record.run.folder?.base ?? {}, blueprint), builtCode(record, tree, blueprint)).map(
    ({ path }) => path,
  );
