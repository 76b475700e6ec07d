import { type Blueprint, splitExportRef } from "../../domain/blueprint.ts";

/** The JSDoc type of what the generated entry imports, or a Durable Object's `class` or a `part` of one. */
export type RefKind =
  "Handler" | "Guard" | "Middleware" | "ErrorHandler" | "CronHandler" | "QueueHandler" | "class" | "part";

export type Ref = { file: string; name: string; kind: RefKind; usedBy: string };

/** Every export that the generated entry imports. */
export function refsOf(blueprint: Blueprint): Ref[] {
  const ref = (value: string | undefined, kind: RefKind, usedBy: string): Ref[] =>
    value ? [{ ...splitExportRef(value), kind, usedBy }] : [];
  return [
    ...blueprint.bindings.flatMap((binding) => ref(binding.class, "class", `binding ${binding.name}`)),
    ...blueprint.bindings.flatMap(({ name, parts = [] }) =>
      parts.flatMap((part) => ref(part, "part", `binding ${name}`)),
    ),
    ...blueprint.schemes.flatMap((scheme) => ref(scheme.guard, "Guard", `scheme ${scheme.name}`)),
    ...blueprint.routes.flatMap((route) => ref(route.handler, "Handler", `route ${route.id}`)),
    ...blueprint.triggers.flatMap(({ id, kind, handler }) =>
      kind === "alarm" ? [] : ref(handler, kind === "cron" ? "CronHandler" : "QueueHandler", `trigger ${id}`),
    ),
    ...ref(blueprint.middleware, "Middleware", "middleware"),
    ...ref(blueprint.notFound, "Handler", "notFound"),
    ...ref(blueprint.onError, "ErrorHandler", "onError"),
  ];
}

/** The name in an `exports` entry such as `findNote(env, id) -> note` or `async function save(note)`. */
export function exportedName(entry: string): string | undefined {
  return /^`?(?:(?:export|async|function\*?|const|let|class)\s+)*([A-Za-z_$][\w$]*)/.exec(entry)?.[1];
}

/** A page's `file` may be written with or without its folder. */
export const pageFilePath = (file: string): string => `public/${file.replace(/^\/?(public\/)?/, "")}`;

/**
 * The exports that a file must have: those that the entry imports, and the `exports` entries that plainly name a
 * function or a constant. Beside a Durable Object class, such an entry may as well describe a method.
 */
export function promisedExports(blueprint: Blueprint, file: string): string[] {
  const refs = refsOf(blueprint).filter((ref) => ref.file === file);
  const entries = refs.some(({ kind }) => kind === "class" || kind === "part")
    ? []
    : (blueprint.files.find(({ path }) => path === file)?.exports ?? []);
  const named = entries.flatMap((entry) => {
    const name = exportedName(entry);
    return name && (entry.includes(`${name}(`) || /^[A-Z0-9]+(_[A-Z0-9]+)+$/.test(name)) ? [name] : [];
  });
  return [...new Set([...refs.map(({ name }) => name), ...named])];
}
