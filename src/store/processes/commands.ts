import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import type { EventBody } from "../../domain/events.ts";
import { type Launch, type Program, prepareLaunch } from "./programs.ts";

export type CommandListener = (ran: Extract<EventBody, { type: "command.ran" }>) => void;

export type CommandOptions = {
  cwd: string;
  /** Added to a minimal environment that holds no keys. */
  env?: Record<string, string>;
  input?: string | Uint8Array;
  timeoutMs?: number;
  signal?: AbortSignal;
  onCommand?: CommandListener;
};

/** `exitCode` is null when the program was killed: by its deadline, by `signal`, or from outside. */
export type CommandResult<Output = string> = { exitCode: number | null; stdout: Output; stderr: string };

const DEFAULT_TIMEOUT_MS = 600_000;
const GRACE_MS = 5000;

/** Runs one of the factory's own programs, with no shell. */
export async function runCommand(program: Program, args: string[], options: CommandOptions): Promise<CommandResult> {
  const result = await runCommandForBytes(program, args, options);
  return { ...result, stdout: result.stdout.toString() };
}

export async function runCommandForBytes(
  program: Program,
  args: string[],
  options: CommandOptions,
): Promise<CommandResult<Buffer>> {
  options.signal?.throwIfAborted();
  const began = performance.now();
  const launch = prepareLaunch(program);
  const result = await capture(launch, args, options)
    .catch((cause: unknown) => {
      throw cannotStart(program, options.cwd, cause);
    })
    .finally(launch.cleanUp);
  const ms = Math.round(performance.now() - began);
  options.onCommand?.({ type: "command.ran", program, args, exitCode: result.exitCode, ms });
  return result;
}

function capture(launch: Launch, args: string[], options: CommandOptions): Promise<CommandResult<Buffer>> {
  return new Promise((resolve, reject) => {
    const env = { ...launch.env, ...options.env };
    const child = spawn(launch.file, [...launch.args, ...args], { cwd: options.cwd, env, windowsHide: true });
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    let isKilled = false;
    const kill = (): void => {
      isKilled = true;
      // Asked first, git removes its locks and wrangler ends the runtimes that it started.
      child.kill("SIGTERM");
      setTimeout(() => child.kill("SIGKILL"), GRACE_MS).unref();
      // Its own children could keep the pipes open.
      child.stdout.destroy();
      child.stderr.destroy();
    };
    const deadline = setTimeout(kill, options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
    options.signal?.addEventListener("abort", kill);
    const stopWatching = (): void => {
      clearTimeout(deadline);
      options.signal?.removeEventListener("abort", kill);
    };
    child.on("error", (error) => {
      stopWatching();
      reject(error);
    });
    child.on("close", (exitCode) => {
      stopWatching();
      // A program that ends politely when asked may exit with 0, though its work is not done.
      resolve({
        exitCode: isKilled ? null : exitCode,
        stdout: Buffer.concat(stdout),
        stderr: Buffer.concat(stderr).toString(),
      });
    });
    child.stdout.on("data", (chunk) => stdout.push(chunk));
    child.stderr.on("data", (chunk) => stderr.push(chunk));
    // A program may exit without reading its input. Its exit code says how it went.
    child.stdin.on("error", () => {}).end(options.input);
  });
}

const INSTALL_HINTS: Partial<Record<Program, string>> = {
  git: "Install git (https://git-scm.com)",
  npm: "Install npm, which comes with Node",
};

function cannotStart(program: Program, cwd: string, cause: unknown): FactoryError {
  const install = INSTALL_HINTS[program] ?? "Install Workerwright again";
  const present = existsSync(cwd);
  return new FactoryError("unavailable", {
    code: present ? "program_missing" : "folder_missing",
    message: `Could not start ${program}: ${present ? messageOf(cause) : `the folder ${cwd} does not exist`}.`,
    hint: `${present ? install : "Restore the folder"}, then run the command again.`,
    cause,
  });
}
