import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import { type Pending, timeOf } from "./scheduler.ts";

const SNAPSHOT_FORMAT = 1;
const STATE_FILE = "snapshot.json";

type Saved = Omit<Pending, "offset" | "frozen"> & { format: number; now: number };

export function savePending(dir: string, { offset, frozen, ...pending }: Pending): void {
  const saved: Saved = { format: SNAPSHOT_FORMAT, now: timeOf({ offset, frozen }), ...pending };
  writeFileSync(join(dir, STATE_FILE), JSON.stringify(saved));
}

/** The clock goes on from where it was saved. A frozen one never meets the real time, which may tick meanwhile. */
export function readPending(dir: string, frozen = false): Pending | undefined {
  if (!existsSync(join(dir, STATE_FILE))) return undefined;
  const { format, now, ...pending } = JSON.parse(readFileSync(join(dir, STATE_FILE), "utf8")) as Saved;
  if (format === SNAPSHOT_FORMAT)
    return frozen ? { ...pending, frozen, offset: now } : { ...pending, offset: now - Date.now() };
  throw new FactoryError("input", {
    code: "snapshot_format",
    message: `The snapshot in ${dir} has format ${format}, and this version reads ${SNAPSHOT_FORMAT}.`,
    hint: "Upgrade Workerwright.",
  });
}

/** Copies SQLite's write-ahead logs too: they hold the latest writes. Their shared-memory index is rebuilt. */
export function copyStorage(from: string, to: string, leaveOut: readonly string[] = []): void {
  rmSync(to, { recursive: true, force: true });
  mkdirSync(to, { recursive: true });
  cpSync(from, to, {
    recursive: true,
    filter: (path) => !path.endsWith("-shm") && !leaveOut.some((name) => path.includes(name)),
  });
}

/** Replaces the storage under a running workerd, which keeps its folders and its own `metadata` files open. */
export function replaceStorage(dir: string, from: string | undefined): void {
  const isStored = (path: string): boolean => !basename(path).startsWith("metadata.sqlite");
  for (const entry of readdirSync(dir, { recursive: true, withFileTypes: true })) {
    if (entry.isFile() && isStored(entry.name)) rmSync(join(entry.parentPath, entry.name));
  }
  if (from) cpSync(from, dir, { recursive: true, filter: isStored });
}

/** The file of the D1 database in a snapshot, which keeps no other in that folder. */
export function databaseFileIn(snapshot: string): string {
  const [name] = readdirSync(join(snapshot, "SQL")).filter((each) => /^[0-9a-f]{64}\.sqlite$/.test(each));
  if (!name) throw new Error(`The snapshot in ${snapshot} has no database.`);
  return join(snapshot, "SQL", name);
}
