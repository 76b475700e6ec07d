import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { FactoryError, messageOf } from "../../domain/errors.ts";

export const errnoOf = (error: unknown): string => (error as NodeJS.ErrnoException | undefined)?.code ?? "";

const isAbsent = (error: unknown): boolean => ["ENOENT", "ENOTDIR", "EISDIR"].includes(errnoOf(error));

export function readIfPresent(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (isAbsent(error)) return undefined;
    throw error;
  }
}

export function namesIn(dir: string): string[] {
  try {
    return readdirSync(dir);
  } catch (error) {
    if (isAbsent(error)) return [];
    throw error;
  }
}

/** SQLite, git and the libraries between them pass this fault on as words, or as the cause of another. */
export function isDiskFull(error: unknown): boolean {
  if (["ENOSPC", "EDQUOT", "EFBIG", "SQLITE_FULL"].includes(errnoOf(error))) return true;
  if (!(error instanceof Error) || error instanceof FactoryError) return false;
  return (
    /SQLITE_FULL|database or disk is full|ENOSPC|no space left on device|disk quota exceeded/i.test(error.message) ||
    isDiskFull(error.cause)
  );
}

export const diskFull = (path: string, cause: unknown): FactoryError =>
  new FactoryError("unavailable", {
    code: "disk_full",
    message: `The disk is full: there is no room to write ${path}.`,
    hint: "Free some space, then run `workerwright resume`. Nothing that was logged is lost.",
    cause,
  });

const LEAST_ROOM = 16 * 1024 * 1024;

/**
 * Inside the sandbox a full disk looks like a fault of the app, so it is looked for before anyone is blamed or paid.
 * Sandboxes live in the temporary folder, so that is always looked at too.
 */
export function assertRoomIn(...folders: string[]): void {
  for (const folder of [...folders, tmpdir()].filter(existsSync)) {
    const { blocks, bavail, bsize } = statfsSync(folder);
    // Some network file systems report no size at all.
    if (blocks > 0 && bavail * bsize < LEAST_ROOM) throw diskFull(folder, undefined);
  }
}

/** Runs a write, and turns the disk's refusal into a fault that a person can act on. */
export function writingTo<Result>(path: string, write: () => Result): Result {
  try {
    return write();
  } catch (cause) {
    if (cause instanceof FactoryError || !(cause instanceof Error && "syscall" in cause)) throw cause;
    if (isDiskFull(cause)) throw diskFull(path, cause);
    throw new FactoryError("unavailable", {
      code: "write_failed",
      message: `Could not write ${path}: ${messageOf(cause)}`,
      hint: "Check that folder and its permissions. WORKERWRIGHT_HOME and WORKERWRIGHT_OUT choose other folders.",
      cause,
    });
  }
}

/** A reader sees the old content or the new, never a part, even if this process is killed. */
export function writeWhole(path: string, content: string | Uint8Array, mode?: number): void {
  const partial = `${path}.${randomBytes(4).toString("hex")}.partial`;
  writingTo(path, () => {
    try {
      writeFileSync(partial, content, { mode });
      renameSync(partial, path);
    } catch (error) {
      rmSync(partial, { force: true });
      throw error;
    }
  });
}

/** True for what `writeWhole` leaves behind when its process is killed. */
export const isPartial = (name: string): boolean => /\.[0-9a-f]{8}\.partial$/.test(name);
