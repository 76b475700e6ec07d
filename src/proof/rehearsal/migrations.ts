import type { Finding } from "../../domain/finding.ts";
import { isMigration } from "../../domain/migrations.ts";
import type { Files } from "../../domain/spec.ts";

/** Line ends are levelled, since a checkout may change them. */
export function migrationsOf(files: Record<string, Uint8Array>): Files {
  return Object.fromEntries(
    Object.entries(files)
      .filter(([path]) => isMigration(path))
      .map(([path, bytes]) => [path, new TextDecoder().decode(bytes).replaceAll("\r\n", "\n")]),
  );
}

/** A deployed database never runs a migration twice, so an edit to one would reach new databases only. */
export function changedMigrations(accepted: Files, proposed: Files): Finding[] {
  return Object.entries(accepted)
    .filter(([path, sql]) => proposed[path] !== sql)
    .map(([path]) => ({
      code: "migration_changed",
      message: `${path} belongs to the earlier version, and has been ${path in proposed ? "changed" : "removed"}.`,
      hint: "Put it back as it was, and make the change in a new migration.",
      file: path,
    }));
}
