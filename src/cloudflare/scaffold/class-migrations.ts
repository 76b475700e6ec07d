import { classNameOf } from "../../bindings/durable-object.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import type { ClassMigration } from "../../domain/spec.ts";

/** Wrangler's history of Durable Object classes, with one more step if the blueprint adds or drops any. */
export function nextClassMigrations(before: readonly ClassMigration[], blueprint: Blueprint): ClassMigration[] {
  const live = new Set<string>();
  for (const step of before) {
    for (const name of step.new_sqlite_classes ?? []) live.add(name);
    for (const name of step.deleted_classes ?? []) live.delete(name);
  }
  const wanted = new Set(blueprint.bindings.filter(({ kind }) => kind === "durable_object").map(classNameOf));
  const added = [...wanted].filter((name) => !live.has(name));
  const deleted = [...live].filter((name) => !wanted.has(name));
  if (added.length + deleted.length === 0) return [...before];
  return [
    ...before,
    {
      tag: `v${before.length + 1}`,
      ...(added.length > 0 && { new_sqlite_classes: added }),
      ...(deleted.length > 0 && { deleted_classes: deleted }),
    },
  ];
}
