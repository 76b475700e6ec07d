import { existsSync } from "node:fs";
import { FactoryError } from "../../domain/errors.ts";
import type { Journal } from "../../domain/journal.ts";
import { hasAppSpec } from "../../store/app/spec.ts";
import { namesIn } from "../../store/files/disk.ts";
import { type AppRepo, openAppRepo } from "../../store/git/app-repo.ts";
import type { CommandListener } from "../../store/processes/commands.ts";

/**
 * A first build's folder holds nothing that the log lacks, so it is made again. An app that existed before the run has a
 * history and secrets that the log cannot bring back, and may only have been moved.
 */
export function openRunRepo({ run }: Journal, onCommand: CommandListener): Promise<AppRepo> {
  const { app, appDir, kind } = run.started;
  const existed = kind === "deploy" || run.vision?.previous !== undefined || run.published?.spec !== undefined;
  if (!existed || hasAppSpec(appDir) || (run.publishing && namesIn(appDir).length > 0))
    return openAppRepo(appDir, onCommand);
  throw new FactoryError("unavailable", {
    code: "folder_missing",
    message: `The app ${app} is gone: ${appDir} ${existsSync(appDir) ? "has no spec/app.json" : "does not exist"}.`,
    hint: "Put the folder back, from a clone if need be, and resume: this run's work is in its log. Or build the app anew.",
  });
}
