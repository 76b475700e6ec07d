import { hash } from "node:crypto";
import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import type { EventOf } from "../../domain/events.ts";
import type { Settings } from "../../domain/settings.ts";
import { errnoOf, writingTo } from "../files/disk.ts";
import { type LockResult, lockHolder, takeLock } from "../processes/lock.ts";

type Release = () => void;

const runLockDir = (runDir: string): string => join(runDir, "lock");

export const runLockHolder = (runDir: string): number | undefined => lockHolder(runLockDir(runDir));

export function lockRun(runDir: string): Release {
  const lock = writingTo(runDir, () => takeLock(runLockDir(runDir)));
  if ("release" in lock) return lock.release;
  const id = basename(runDir);
  throw new FactoryError("input", {
    code: "run_busy",
    message: `Run ${id} is already being driven by process ${lock.heldBy}.`,
    hint: `Watch it with \`workerwright log ${id} --follow\`, or stop it with \`workerwright cancel ${id}\`.`,
  });
}

export function lockApp(settings: Settings, started: Pick<EventOf<"run.started">, "kind" | "app" | "appDir">): Release {
  if (started.kind === "eval") return () => {};
  const given = resolve(settings.cwd, started.appDir);
  const lock = writingTo(given, () => takeAppLock(settings, existsSync(given) ? realpathSync(given) : given));
  if ("release" in lock) return lock.release;
  throw new FactoryError("input", {
    code: "app_busy",
    message: `Another run, in process ${lock.heldBy}, is working on the app ${started.app}.`,
    hint: "Find it with `workerwright runs`, then wait for it or cancel it. Or build under another --name.",
  });
}

/** The lock lies beside the app, so that runs with different homes still meet there. */
function takeAppLock(settings: Settings, appDir: string): LockResult {
  try {
    return takeLock(join(dirname(appDir), `.${basename(appDir)}.lock`));
  } catch (error) {
    if (!["EACCES", "EPERM", "EROFS"].includes(errnoOf(error))) throw error;
    return takeLock(join(settings.home, "locks", hash("sha256", appDir)));
  }
}
