import type { ClassMigration } from "../../domain/spec.ts";

/** Joins two tags of the app's history into the tag of a Worker that has the classes of both. */
const BOTH = "+";

export type ClassChanges = { added: string[]; deleted: string[] };

function classesAt(history: readonly ClassMigration[], tag: string | undefined): string[] {
  function upTo(part: string): string[] {
    const classes = new Set<string>();
    for (const step of history.slice(0, history.findIndex((each) => each.tag === part) + 1)) {
      for (const name of step.new_sqlite_classes ?? []) classes.add(name);
      for (const name of step.deleted_classes ?? []) classes.delete(name);
    }
    return [...classes];
  }
  return [...new Set(tag?.split(BOTH).flatMap(upTo))];
}

/** What separates the Worker's Durable Object classes from those at the end of the app's history. */
export function classChanges(history: readonly ClassMigration[], liveTag: string | undefined): ClassChanges {
  const [live, wanted] = [classesAt(history, liveTag), classesAt(history, history.at(-1)?.tag)];
  return {
    added: wanted.filter((name) => !live.includes(name)),
    deleted: live.filter((name) => !wanted.includes(name)),
  };
}

/**
 * The history to give Wrangler: where the Worker stands, and one step from there. Cloudflare refuses a history that
 * makes a class and deletes it again. With `keepDeleted`, the step only adds.
 */
export function netMigrations(
  history: readonly ClassMigration[],
  liveTag: string | undefined,
  { keepDeleted = false } = {},
): ClassMigration[] {
  const { added, deleted } = classChanges(history, liveTag);
  const sofar = liveTag ? [{ tag: liveTag, new_sqlite_classes: classesAt(history, liveTag) }] : [];
  const last = history.at(-1)?.tag;
  if (!last || added.length + (keepDeleted ? 0 : deleted.length) === 0) return sofar;
  const step = keepDeleted
    ? { tag: `${liveTag}${BOTH}${last}`, new_sqlite_classes: added }
    : { tag: last, new_sqlite_classes: added, deleted_classes: deleted };
  return [...sofar, step];
}

/** Cloudflare wants every class exported until the upload that deletes it. */
export const emptyClasses = (names: readonly string[]): string =>
  names.map((name, index) => `\nclass Unbound${index} {}\nexport { Unbound${index} as ${name} };\n`).join("");
