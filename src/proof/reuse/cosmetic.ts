import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Rename } from "../../domain/change.ts";
import type { AppSpec, Files } from "../../domain/spec.ts";
import { mentions, withRenames } from "../../rules/change/rename.ts";
import { isCodeFile, isVendorPath } from "../../rules/code/vendored.ts";
import { withoutStyling } from "./styling.ts";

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

/** A label in a page or a script stands between two of these. */
const AROUND_WORDS = /(["'`<>{}\n]|\$(?=\{))/;
const CODE = /[;()=]/;

/** Whether the texts differ only in phrases that held a renamed label, and now hold its new name. */
function isReworded(before: string, after: string, renames: readonly Rename[]): boolean {
  const [old, now] = [before.split(AROUND_WORDS), after.split(AROUND_WORDS)];
  const isRenamed = (was: string, is: string): boolean =>
    !CODE.test(was + is) && renames.some(({ from, to }) => mentions(was, from) && mentions(is, to));
  return old.length === now.length && old.every((was, at) => was === now[at] || isRenamed(was, now[at] ?? ""));
}

/** Whether the pages do what they did, and differ only in their styling and in these labels. */
export function differsOnlyInLook(before: Face, after: Face, renames: readonly Rename[]): boolean {
  const tested = ({ blueprint, scenarios }: AppSpec) => [blueprint.pages, blueprint.conventions, scenarios];
  if (!isDeepStrictEqual(tested(withRenames(before.spec, renames)), tested(after.spec))) return false;
  if (!isDeepStrictEqual(Object.keys(before.pages), Object.keys(after.pages))) return false;
  return Object.entries(before.pages).every(([path, old]) => {
    const now = after.pages[path] ?? "";
    if (old === now) return true;
    if (isVendorPath(path)) return false;
    return path.endsWith(".css") ? withoutStyling(old) === withoutStyling(now) : isReworded(old, now, renames);
  });
}
