import { type ChildProcess, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, mkdirSync, openSync, readFileSync, renameSync, rmSync } from "node:fs";
import { extname, join } from "node:path";
import { FactoryError, type Fault, type FaultKind } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import { readRun } from "../../store/runs/runs.ts";
import type { OperationContext } from "../define.ts";
import { type RunView, runView } from "../views/run-view.ts";

/** It travels over the IPC channel, since settings hold keys and a command line is public. */
export type DriverRequest = { operation: string; input: unknown; settings: Settings };
export type DriverReply = { runId: string; driving: boolean } | { kind: FaultKind; fault: Fault };

const DRIVER_SCRIPT = join(import.meta.dirname, `driver${extname(import.meta.filename)}`);

function spawnDriver(settings: Settings, outputFile: string): ChildProcess {
  const output = openSync(outputFile, "a", 0o600);
  try {
    return spawn(process.execPath, [DRIVER_SCRIPT], {
      cwd: settings.cwd,
      detached: true,
      windowsHide: true,
      stdio: ["ignore", output, output, "ipc"],
    });
  } finally {
    closeSync(output);
  }
}

function ask(driver: ChildProcess, request: DriverRequest): Promise<DriverReply | undefined> {
  return new Promise<DriverReply | undefined>((resolve) => {
    driver.once("message", resolve);
    driver.once("close", () => resolve(undefined));
    driver.on("error", () => resolve(undefined));
    driver.send(request);
  }).finally(() => {
    if (driver.connected) driver.disconnect();
    driver.unref();
  });
}

/**
 * Calls an operation in a background process, and returns once that process drives the run. The background process
 * takes the run's lock itself, so no lock changes hands and the run never looks abandoned.
 */
export async function detach(operation: string, input: object, { settings }: OperationContext): Promise<RunView> {
  // A new run has no folder yet, so the output starts beside the runs and moves in while it is open.
  mkdirSync(settings.home, { recursive: true });
  const outputFile = join(settings.home, `driver-${randomUUID()}.log`);
  try {
    const driver = spawnDriver(settings, outputFile);
    const reply = await ask(driver, { operation, input: { ...input, detach: false }, settings });
    if (!reply) {
      throw new FactoryError("unavailable", {
        code: "driver_failed",
        message: `The background process did not start. ${readFileSync(outputFile, "utf8").slice(-2000)}`.trim(),
        hint: "Run the command again without --detach.",
      });
    }
    if ("fault" in reply) throw new FactoryError(reply.kind, reply.fault);
    const record = readRun(settings, reply.runId);
    if (reply.driving) renameSync(outputFile, join(record.dir, `driver-${driver.pid}.log`));
    return runView(record, settings);
  } finally {
    rmSync(outputFile, { force: true });
  }
}
