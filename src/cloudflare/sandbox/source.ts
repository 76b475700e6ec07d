import type { GuestBinding, SandboxParts } from "../../bindings/sandbox-parts.ts";
import { allKinds } from "../../bindings/table.ts";
import type { KindName } from "../../domain/binding.ts";
import { FactoryError } from "../../domain/errors.ts";
import { objectMigrations } from "../../domain/migrations.ts";
import { readFolder } from "../../store/files/trees.ts";
import { type AppConfig, readAppConfig } from "../config.ts";

/** The parts of every kind together. The guest is told each binding's kind. */
type WorldParts = Required<Omit<SandboxParts, "guest">> & { guest: (GuestBinding & { kind: KindName })[] };

export type Migration = { name: string; sql: string };

/** An app as it stood when it was read. Later edits to its folder do not reach it. */
export type AppSource = {
  config: AppConfig;
  /** What its bindings add to a world. */
  parts: WorldParts;
  modules: { name: string; esModule: string }[];
  assets: Map<string, Uint8Array>;
  migrations: Migration[];
  /** By binding, what each of its objects applies when it wakes. */
  objectMigrations: Record<string, Migration[]>;
};

function partsOf(config: AppConfig): WorldParts {
  const kinds = allKinds.map(({ name, sandbox }) => ({ kind: name, ...sandbox(config) }));
  return {
    app: kinds.flatMap(({ app = [] }) => app),
    host: kinds.flatMap(({ host = [] }) => host),
    standIns: kinds.flatMap(({ standIns = [] }) => standIns),
    simulators: kinds.flatMap(({ simulators = [] }) => simulators),
    objects: kinds.flatMap(({ objects = [] }) => objects),
    guest: kinds.flatMap(({ kind, guest = [], standIns = [] }) => [
      ...guest.map((binding) => ({ kind, ...binding })),
      ...standIns.map(({ name, methods }) => ({
        kind,
        name,
        handling: "stand_in" as const,
        methods: Object.keys(methods),
      })),
    ]),
  };
}

export function readSource(dir: string): AppSource {
  const config = readAppConfig(dir);
  const files = Object.entries(readFolder(dir));
  const matching = (pattern: RegExp) => files.filter(([path]) => pattern.test(path));
  const text = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
  const migrations = config.d1_databases.length > 0 ? matching(/^migrations\/[^/]+\.sql$/) : [];
  const sql = Object.fromEntries(matching(/\.sql$/).map(([path, bytes]) => [path, text(bytes)]));
  const ofObjects = (binding: string): Migration[] =>
    Object.entries(objectMigrations(sql, binding)).map(([name, sql]) => ({ name, sql }));
  return {
    config,
    objectMigrations: Object.fromEntries(config.durable_objects.bindings.map(({ name }) => [name, ofObjects(name)])),
    parts: partsOf(config),
    modules: matching(/^src\/.*\.js$/).map(([name, bytes]) => ({ name, esModule: text(bytes) })),
    assets: new Map(matching(/^public\//).map(([path, bytes]) => [path.slice("public".length), bytes])),
    migrations: migrations.map(([path, bytes]) => ({
      name: path.slice("migrations/".length),
      sql: text(bytes),
    })),
  };
}

export const migrationFailed = (name: string, error: string): FactoryError =>
  new FactoryError("failed", {
    code: "migration_failed",
    message: `migrations/${name} fails: ${error}`,
    hint: "Correct its SQL. Each migration is applied as a whole or not at all.",
  });

export const bootFailed = (reason: string): FactoryError =>
  new FactoryError("failed", {
    code: "boot_failed",
    message: `The Worker does not start: ${reason}`,
    hint: "Mend the module that this names. Code at a module's top level may not fetch, wait or loop.",
  });
