import { kindOf } from "../../../bindings/table.ts";
import { tablesIn } from "../../../domain/migrations.ts";
import type { Json, StepOf } from "../../../domain/scenario.ts";
import type { Walk } from "../request-gates.ts";
import { checkValue } from "../value-gates.ts";
import { requireKnown } from "./walk.ts";

export function checkStore(step: StepOf<"store">, walk: Walk): void {
  checkValue(step.expect as Json, walk, "matcher");
  if (Object.keys(step.expect).length === 0) walk.report("no_expectation", "it expects nothing.", "Add count or text.");
  if (!walk.blueprint) return;
  const stores = walk.blueprint.bindings.filter((binding) => kindOf(binding).holdsData);
  requireKnown("binding", step.store, ["all", ...stores.map(({ name }) => name)], walk);
  const isDatabase = stores.some(({ name, kind }) => name === step.store && kind === "d1");
  const tables = isDatabase ? tablesIn(walk.blueprint).map(({ name }) => name) : [];
  if (step.table) requireKnown("table", step.table, tables, walk);
}
