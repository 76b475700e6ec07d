import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Rename } from "../../domain/change.ts";
import type { AppSpec, Files } from "../../domain/spec.ts";
import { renamer, withRenames } from "../../rules/change/rename.ts";
import { isCodeFile, isVendorPath } from "../../rules/code/vendored.ts";
import { withoutPaint } from "./paint.ts";

/** All of an app that probes rest on, beside its Worker. A library or a picture is known by its digest. */
export type Face = { spec: AppSpec; pages: Files };

export function faceOf(spec: AppSpec, files: Record<string, Uint8Array>): Face {
  const pages = Object.entries(files)
    .filter(([path]) => path.startsWith("public/"))
    .map(([path, bytes]) => [
      path,
      isCodeFile(path) && !isVendorPath(path) ? Buffer.from(bytes).toString() : hash("sha256", bytes),
    ]);
  return { spec, pages: Object.fromEntries(pages) };
}

/** Line by line, since the same word in a comment may be left as it is. */
function isRenamed(before: string, after: string, rename: (text: string) => string): boolean {
  const [old, now] = [before.split("\n"), after.split("\n")];
  return old.length === now.length && old.every((line, at) => [line, rename(line)].includes(now[at] ?? ""));
}

/** Whether the pages do what they did, and differ only in their paint and in these labels. */
export function differsOnlyInLook(before: Face, after: Face, renames: readonly Rename[]): boolean {
  const tested = ({ blueprint, scenarios }: AppSpec) => [blueprint.pages, blueprint.conventions, scenarios];
  if (!isDeepStrictEqual(tested(withRenames(before.spec, renames)), tested(after.spec))) return false;
  if (!isDeepStrictEqual(Object.keys(before.pages), Object.keys(after.pages))) return false;
  return Object.entries(before.pages).every(([path, old]) => {
    const now = after.pages[path] ?? "";
    if (old === now) return true;
    if (isVendorPath(path)) return false;
    return path.endsWith(".css") ? withoutPaint(old) === withoutPaint(now) : isRenamed(old, now, renamer(renames));
  });
}
