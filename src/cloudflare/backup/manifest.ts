import { createHash, hash } from "node:crypto";
import { createReadStream, existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { z } from "zod";
import { type Manifest, manifestSchema } from "../../domain/backup.ts";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import { namesIn, readIfPresent } from "../../store/files/disk.ts";

/** It is written last, so a folder without it is no backup. */
export const MANIFEST_FILE = "manifest.json";

/** `digest` is of the manifest, which holds the digest of every other file. */
export type Backup = { dir: string; manifest: Manifest; digest: string };

export const backupsDir = ({ home }: Settings, app: string): string => join(home, "backups", basename(app));

export async function digestOf(file: string): Promise<string> {
  const digest = createHash("sha256");
  await pipeline(createReadStream(file), digest);
  return digest.digest("hex");
}

export const damaged = (dir: string, why: string): FactoryError =>
  new FactoryError("input", {
    code: "backup_damaged",
    message: `The backup in ${dir} cannot be used: ${why}`,
    hint: "Use another backup, or another copy of this one. If a later Workerwright wrote it, upgrade.",
  });

/** Newest first. */
export function backupNames(settings: Settings, app: string): string[] {
  const own = backupsDir(settings, app);
  const isWhole = (name: string): boolean => !name.startsWith(".") && existsSync(join(own, name, MANIFEST_FILE));
  return namesIn(own).filter(isWhole).sort().reverse();
}

/** `given` is the name of one of the app's backups, or a folder. */
export function resolveBackupDir(settings: Settings, app: string, given: string): string {
  const [own, names] = [backupsDir(settings, app), backupNames(settings, app)];
  const dir = names.includes(given) ? join(own, given) : resolve(settings.cwd, given);
  if (existsSync(join(dir, MANIFEST_FILE))) return dir;
  const latest = names.slice(0, 5).join(", ");
  throw new FactoryError("input", {
    code: "backup_missing",
    message: `There is no backup called ${given}.`,
    hint: latest
      ? `Give a backup's folder, or one of: ${latest}.`
      : "Take one with `workerwright backup APP --env ENV`.",
  });
}

export function readBackup(dir: string): Backup {
  const bytes = readIfPresent(join(dir, MANIFEST_FILE));
  if (!bytes) throw damaged(dir, `${MANIFEST_FILE} is gone.`);
  try {
    return { dir, manifest: manifestSchema.parse(JSON.parse(bytes.toString())), digest: hash("sha256", bytes) };
  } catch (cause) {
    throw damaged(dir, cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause));
  }
}

export function backupOf(app: string, dir: string): Backup {
  const backup = readBackup(dir);
  if (backup.manifest.app === app) return backup;
  throw new FactoryError("input", {
    code: "backup_of_another_app",
    message: `The backup in ${dir} is of the app ${backup.manifest.app}, not of ${app}.`,
    hint: `Use a backup of ${app}.`,
  });
}
