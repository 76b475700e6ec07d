import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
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

export const isDiskFull = (error: unknown): boolean =>
  ["ENOSPC", "EDQUOT", "EFBIG", "SQLITE_FULL"].includes(errnoOf(error));

export const diskFull = (path: string, cause: unknown): FactoryError =>
  new FactoryError("unavailable", {
    code: "disk_full",
    message: `There is no room on the disk to write ${path}.`,
    hint: "Free some space, then run `workerwright resume`. Nothing that was logged is lost.",
    cause,
  });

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
