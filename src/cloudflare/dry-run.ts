import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { FactoryError, faultOf } from "../domain/errors.ts";
import type { Finding } from "../domain/finding.ts";
import { readFolder, writeFiles } from "../store/files/trees.ts";
import { type CommandListener, runCommand } from "../store/processes/commands.ts";
import { type AppConfig, CONFIG_FILE, readAppConfig } from "./config.ts";

/**
 * Asks Wrangler whether it could deploy the app, with no account and no network. It runs on a copy with only the
 * allowed settings, since Wrangler would run a `build.command` and obey a `.env` that it found in the app.
 */
export async function dryRun(dir: string, onCommand?: CommandListener, signal?: AbortSignal): Promise<Finding[]> {
  let config: AppConfig;
  try {
    config = readAppConfig(dir);
  } catch (error) {
    if (!(error instanceof FactoryError)) throw error;
    return [{ ...faultOf(error), file: CONFIG_FILE }];
  }
  const copy = mkdtempSync(join(tmpdir(), "workerwright-dry-run-"));
  try {
    const shipped = Object.entries(readFolder(dir)).filter(([path]) => /^(src|public)\//.test(path));
    writeFiles(copy, { ...Object.fromEntries(shipped), [CONFIG_FILE]: JSON.stringify(config), "empty.env": "" });
    mkdirSync(join(copy, config.assets.directory), { recursive: true });
    const args = ["deploy", "--dry-run", "--config", CONFIG_FILE, "--env-file", "empty.env"];
    const { exitCode, stdout, stderr } = await runCommand("wrangler", args, { cwd: copy, onCommand, signal });
    if (exitCode === 0) return [];
    if (exitCode === null) throw interrupted();
    return [
      {
        code: "dry_run_failed",
        message: `Wrangler would not deploy the app: ${complaint(stderr || stdout, basename(copy))}`,
        hint: "Correct the file or setting that it names.",
      },
    ];
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}

/** Without the paths of the copy and of Wrangler's log, which are gone by the time anyone reads this. */
function complaint(output: string, copyName: string): string {
  return stripVTControlCharacters(output)
    .replace(/^.*Logs were written to.*$/gm, "")
    .replace(new RegExp(`[^\\s"']*${copyName}[/\\\\]?`, "g"), "")
    .replace(/\s+/g, " ")
    .trim()
    .slice(0, 1500);
}

const interrupted = (): FactoryError =>
  new FactoryError("unavailable", {
    code: "dry_run_interrupted",
    message: "Wrangler's dry run was stopped before it finished.",
    hint: "Check that the machine has memory to spare, then try again.",
  });
