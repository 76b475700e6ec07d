import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { StorageReader } from "../../bindings/sandbox-parts.ts";
import { allKinds, type StorageDump } from "../../bindings/table.ts";
import type { AppConfig } from "../config.ts";
import type { Workerd } from "./workerd.ts";

/** A running world. `readers` collects the ids of the copies that are made in `dir`, which no snapshot should keep. */
export type Dumped = { workerd: Workerd; dir: string; readers: string[] };

export async function dumpStorage(config: AppConfig, world: Dumped): Promise<StorageDump> {
  const reader: StorageReader = {
    control: (operation, input) => world.workerd.control(operation, input),
    objects: (className) => dumpObjects(world, className),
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

/** Copies each object's file to where a reader of ours opens it, so that none of the app's code runs. */
async function dumpObjects(
  { workerd, dir, readers }: Dumped,
  className: string,
): Promise<Record<string, Record<string, unknown>>> {
  const folder = join(dir, `app-${className}`);
  const ids = (existsSync(folder) ? readdirSync(folder) : [])
    .flatMap((name) => /^([0-9a-f]{64})\.sqlite$/.exec(name)?.[1] ?? [])
    .sort();
  const copies = await workerd.control<string[]>("readerIds", { count: ids.length });
  readers.push(...copies);
  mkdirSync(join(dir, "SQL"), { recursive: true });
  for (const [index, id] of ids.entries()) {
    for (const ending of [".sqlite", ".sqlite-wal"].filter((suffix) => existsSync(join(folder, id + suffix)))) {
      copyFileSync(join(folder, id + ending), join(dir, "SQL", copies[index] + ending));
    }
  }
  const contents = await workerd.control<Record<string, unknown>[]>("readObjects", { ids: copies });
  return Object.fromEntries(
    ids.map((id, index) => [id, contents[index] ?? {}] as const).filter(([, stored]) => Object.keys(stored).length > 0),
  );
}
