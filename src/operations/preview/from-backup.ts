import { openAsBlob, rmSync } from "node:fs";
import { join } from "node:path";
import { verifyBackup } from "../../cloudflare/backup/backup.ts";
import { withUpgradedCopy } from "../../cloudflare/backup/d1-upgrade.ts";
import { kvEntries } from "../../cloudflare/backup/kv.ts";
import type { Backup } from "../../cloudflare/backup/manifest.ts";
import { savedObjects } from "../../cloudflare/backup/r2.ts";
import { withSqlite } from "../../cloudflare/backup/sqlite.ts";
import { databaseFileIn } from "../../cloudflare/sandbox/snapshots.ts";
import { type AppSource, readSource } from "../../cloudflare/sandbox/source.ts";
import type { LoadedApp, World } from "../../cloudflare/sandbox/types.ts";

type Filling = { dir: string; app: LoadedApp; secrets: Record<string, string>; backup: Backup; into: string };

const fillNamespace = (world: World, binding: string, file: string): Promise<void> =>
  withSqlite(file, "read", async (db) => {
    for (const { key, value, expiration, metadata } of kvEntries(db)) {
      const options = { ...(expiration && { expiration }), ...(metadata && { metadata: JSON.parse(metadata) }) };
      await world.put(binding, key, new Blob([Buffer.from(value)]), options);
    }
  });

const fillBucket = (world: World, binding: string, index: string): Promise<void> =>
  withSqlite(index, "read", async (db) => {
    for (const { key, file, http, custom } of savedObjects(db, index)) {
      await world.put(binding, key, await openAsBlob(file), { httpMetadata: http, customMetadata: custom });
    }
  });

/** A database of the sandbox is a SQLite file, as a backup's is, so one takes the other's place. */
function replaceDatabase(storage: string, file: string, { migrations }: AppSource): Promise<string[]> {
  const files = Object.fromEntries(migrations.map(({ name, sql }) => [`migrations/${name}`, sql]));
  return withUpgradedCopy(file, { wanted: migrations.map(({ name }) => name), files }, ({ db, losses }) => {
    const target = databaseFileIn(storage);
    for (const ending of ["", "-wal", "-shm"]) rmSync(target + ending, { force: true });
    db.prepare("VACUUM INTO ?").run(target);
    return losses;
  });
}

/** Makes a folder of storage with a backup's data, put through the app's later migrations. Returns what it lacks. */
export async function storageFromBackup({ dir, app, secrets, backup, into }: Filling): Promise<string[]> {
  await verifyBackup(backup);
  const source = readSource(dir);
  const { d1_databases, kv_namespaces, r2_buckets } = source.config;
  const bound = { d1: source.migrations.length > 0 ? d1_databases : [], kv: kv_namespaces, r2: r2_buckets };
  const { stores } = backup.manifest;
  const placed = stores.filter(({ kind, binding }) => bound[kind].some((each) => each.binding === binding));
  const world = await app.open({ secrets });
  try {
    for (const { kind, binding, file } of placed) {
      if (kind !== "d1")
        await (kind === "kv" ? fillNamespace : fillBucket)(world, binding ?? "", join(backup.dir, file));
    }
    await world.snapshot(into);
  } finally {
    await world.close();
  }
  const database = placed.find(({ kind }) => kind === "d1");
  return [
    ...(database ? await replaceDatabase(into, join(backup.dir, database.file), source) : []),
    ...stores.filter((store) => !placed.includes(store)).map(({ name }) => `the app has no place for ${name}`),
  ];
}
