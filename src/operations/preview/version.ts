import { lstatSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../../store/files/disk.ts";
import { isAppPath } from "../../store/files/trees.ts";

const WATCHED = ["src", "public", "migrations", "spec", "wrangler.jsonc", ".dev.vars"];

function stampsUnder(dir: string, path: string): string[] {
  const stat = lstatSync(join(dir, path), { throwIfNoEntry: false });
  if (!stat?.isDirectory()) return stat ? [`${path} ${stat.size} ${stat.ctimeMs}`] : [];
  // Editors keep swap files and backups beside what they edit.
  const names = namesIn(join(dir, path)).filter((name) => isAppPath(name) && !/(~|\.sw[a-p])$/.test(name));
  return names.flatMap((name) => stampsUnder(dir, `${path}/${name}`));
}

/** Differs after any change to what a preview serves. Unlike a watcher's events, it is never behind the disk. */
export const versionOf = (dir: string): string => WATCHED.flatMap((path) => stampsUnder(dir, path)).join("\n");
