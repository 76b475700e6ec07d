import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { StoredTable } from "../../bindings/d1.ts";
import type { StorageReader } from "../../bindings/sandbox-parts.ts";
import { allKinds, type StorageDump } from "../../bindings/table.ts";
import type { AppConfig } from "../config.ts";
import { type AppSource, type Migration, migrationFailed } from "./source.ts";
import type { Workerd } from "./workerd.ts";

/** A running world. `readers` collects the ids of the copies that are made in `dir`, which no snapshot should keep. */
export type Dumped = { workerd: Workerd; dir: string; readers: string[] };

/** The copies of a binding's objects apply its `migrations` before they are read. */
export async function dumpStorage(
  config: AppConfig,
  world: Dumped,
  migrations: AppSource["objectMigrations"] = {},
): Promise<StorageDump> {
  const reader: StorageReader = {
    control: (operation, input) => world.workerd.control(operation, input),
    objects: (className, binding) => dumpObjects(world, className, binding, migrations[binding] ?? []),
  };
  const sections = allKinds
    .flatMap(({ dump }) => dump ?? [])
    .map(async ({ section, read }) => [section, await read(config, reader)]);
  return Object.fromEntries(await Promise.all(sections));
}

export function removeCopies(dir: string, readers: readonly string[]): void {
  for (const id of readers) {
    for (const ending of ["", "-wal", "-shm"]) rmSync(join(dir, "SQL", `${id}.sqlite${ending}`), { force: true });
  }
}

export async function newObjectTables(
  world: Dumped,
  binding: string,
  migrations: Migration[],
): Promise<Record<string, StoredTable>> {
  const ids = await newReaders(world, 1);
  await migrateReaders(world, ids, binding, migrations);
  return world.workerd.control("objectTables", { id: ids[0] });
}

async function newReaders({ workerd, readers }: Dumped, count: number): Promise<string[]> {
  const ids = await workerd.control<string[]>("readerIds", { count });
  readers.push(...ids);
  return ids;
}

async function migrateReaders(
  { workerd }: Dumped,
  ids: string[],
  binding: string,
  migrations: Migration[],
): Promise<void> {
  if (migrations.length === 0) return;
  const { name, error } = await workerd.control<{ name?: string; error?: string }>("migrateObjects", {
    ids,
    migrations,
  });
  if (error) throw migrationFailed(`${binding}/${name}`, error);
}

/** Copies each object's file to where a reader of ours opens it, so that none of the app's code runs. */
async function dumpObjects(
  world: Dumped,
  className: string,
  binding: string,
  migrations: Migration[],
): Promise<Record<string, Record<string, unknown>>> {
  const { workerd, dir } = world;
  const folder = join(dir, `app-${className}`);
  const ids = (existsSync(folder) ? readdirSync(folder) : [])
    .flatMap((name) => /^([0-9a-f]{64})\.sqlite$/.exec(name)?.[1] ?? [])
    .sort();
  const copies = await newReaders(world, ids.length);
  mkdirSync(join(dir, "SQL"), { recursive: true });
  for (const [index, id] of ids.entries()) {
    for (const ending of [".sqlite", ".sqlite-wal"].filter((suffix) => existsSync(join(folder, id + suffix)))) {
      copyFileSync(join(folder, id + ending), join(dir, "SQL", copies[index] + ending));
    }
  }
  await migrateReaders(world, copies, binding, migrations);
  const contents = await workerd.control<Record<string, unknown>[]>("readObjects", { ids: copies });
  return Object.fromEntries(
    ids.map((id, index) => [id, contents[index] ?? {}] as const).filter(([, stored]) => Object.keys(stored).length > 0),
  );
}
