import { lstatSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import { describeSource, recordingOf } from "../../models/spec.ts";
import { resolveAppDir } from "../../store/app/spec.ts";

/** Keys live in dot files and dot folders (`.env`, `.npmrc`, `.git/config`) and in files named for them. */
const MAY_HOLD_KEYS = /(^|[\\/])\.(?!\.?([\\/]|$))|\.(env|pem|key)$/i;

/** Where a path leads once links are followed, even if its end does not exist yet. Undefined for a broken link. */
function destination(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    const parent = dirname(path) === path ? undefined : destination(dirname(path));
    return parent === undefined || isLink(path) ? undefined : join(parent, basename(path));
  }
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path).isSymbolicLink();
  } catch {
    return false;
  }
}

function contains(root: string, path: string): boolean {
  const way = relative(destination(root) ?? root, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

function assertInside({ cwd, out }: Settings, given: string, path = resolve(cwd, given)): void {
  const real = destination(path);
  const root = real === undefined ? undefined : [out, cwd].find((folder) => contains(folder, real));
  if (real === undefined || root === undefined) {
    throw new FactoryError("input", {
      code: "outside_workspace",
      message: `${given} is outside the workspace, ${cwd}.`,
      hint: "Use a path inside it. A vision can also be given as text, with run_start_pasted.",
    });
  }
  if (MAY_HOLD_KEYS.test(relative(destination(root) ?? root, real))) {
    throw new FactoryError("input", {
      code: "secret_file",
      message: `${given} may hold keys, so no tool reads it.`,
      hint: "Name another file.",
    });
  }
}

/** Every operation uses these same names for the arguments that can lead to a file. */
export function assertInWorkspace(settings: Settings, input: Record<string, unknown>): void {
  const { vision, specs, files, visions, out, backup, rehearse, app, model } = input;
  for (const path of [vision, specs, files, visions, out, backup, rehearse].flat())
    if (typeof path === "string") assertInside(settings, path);
  if (typeof app === "string") assertInside(settings, app, resolveAppDir(settings, app));
  const spec = typeof model === "string" ? model.trim() : "";
  if (describeSource(spec) === "replay") assertInside(settings, recordingOf(spec));
}
