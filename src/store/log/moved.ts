import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import type { EventOf } from "../../domain/events.ts";
import type { Run } from "../../domain/run.ts";

type Started = Pick<EventOf<"run.started">, "appDir" | "project">;

const isWithin = (root: string, path: string): boolean =>
  !/^\.\.([\\/]|$)/.test(relative(root, path)) && !isAbsolute(relative(root, path));

/** Where a run lies in its project, so that it can find the project again. A home elsewhere does not move with it. */
export const projectOf = (cwd: string, runDir: string): Started["project"] =>
  isWithin(cwd, runDir) ? { dir: cwd, fromRun: relative(runDir, cwd).split(sep).join("/") } : undefined;

/** A log of version 1 names no project. In the default layout, it shows in the folders' names. */
function defaultProject(runDir: string, appDir: string): Started["project"] {
  const fromRun = "../../..";
  const isDefault =
    basename(resolve(runDir, "../..")) === ".workerwright" && basename(dirname(appDir)) === "workers-out";
  const hasApp = existsSync(resolve(runDir, fromRun, "workers-out", basename(appDir)));
  return isDefault && hasApp ? { dir: resolve(appDir, "../.."), fromRun } : undefined;
}

/** A path that a run logged, as it is now that its project may have been moved or copied. */
export function pathNow(
  runDir: string,
  { appDir, project = defaultProject(runDir, appDir) }: Started,
  path: string,
): string {
  if (!project || !isWithin(project.dir, path)) return path;
  return join(resolve(runDir, project.fromRun), relative(project.dir, path));
}

/** Points a folded run at its app and its recordings where they now are. The log keeps what was true then. */
export function followProject(runDir: string, run: Run): void {
  const { started, settings } = run;
  const models = Object.entries(settings.models).map(([role, model]) => [
    role,
    model.replace(/(?<=^replay:).+/, (file) => pathNow(runDir, started, file)),
  ]);
  run.settings = { ...settings, models: Object.fromEntries(models) };
  run.started = { ...started, appDir: pathNow(runDir, started, started.appDir) };
}
