import type { Blueprint } from "./blueprint.ts";
import type { Files } from "./spec.ts";

/** D1's migrations lie in migrations/, and a Durable Object's in a folder there that is named for its binding. */
const MIGRATION_PATH = /^migrations\/(?:([A-Z][A-Z0-9_]*)\/)?[^/]+\.sql$/;

export const isMigration = (path: string): boolean => MIGRATION_PATH.test(path);

/** The binding whose objects apply this migration. Undefined for one of D1's. */
export const objectBindingOf = (path: string): string | undefined => MIGRATION_PATH.exec(path)?.[1];

/** By file name and oldest first, the SQL that each object of a binding applies. */
export const objectMigrations = (files: Files, binding: string): Files =>
  Object.fromEntries(
    Object.entries(files)
      .filter(([path]) => objectBindingOf(path) === binding)
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([path, sql]) => [path.slice(`migrations/${binding}/`.length), sql]),
  );

/** The tables that each object of a binding holds, or with no binding those of D1. */
export const tablesIn = ({ tables }: Blueprint, binding?: string): Blueprint["tables"] =>
  tables.filter((table) => table.object === binding);

/** The Durable Object bindings that have declared tables, or migrations among `paths`. Others look after themselves. */
export const migratedBindings = (blueprint: Blueprint, paths: readonly string[]): string[] =>
  blueprint.bindings
    .filter(({ kind }) => kind === "durable_object")
    .map(({ name }) => name)
    .filter((name) => tablesIn(blueprint, name).length > 0 || paths.some((path) => objectBindingOf(path) === name));
