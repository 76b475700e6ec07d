import { type Command, CommanderError } from "commander";
import type { Fault } from "../../domain/errors.ts";
import { FactoryError, faultOf } from "../../domain/errors.ts";
import { retypeHint } from "../../operations/views/command-line.ts";
import { diskFull, isDiskFull } from "../../store/files/disk.ts";
import { reachLoopbackDirectly } from "../../store/processes/proxy.ts";
import type { Act } from "./act.ts";
import { EXIT, EXIT_FOR_FAULT } from "./exit-codes.ts";
import type { GlobalFlags, Terminal } from "./invocation.ts";
import { type OutputStream, openOutput } from "./output.ts";
import { createProgram } from "./program.ts";
import { lookOf } from "./render/look.ts";
import { faultLines } from "./render/words.ts";
import { plainData, plainText, safeJson } from "./sanitize.ts";

/** The part of `process` that a command uses. */
export type Host = {
  cwd(): string;
  env: NodeJS.ProcessEnv;
  readonly stdin: Terminal["stdin"];
  stdout: OutputStream;
  stderr: OutputStream;
  on(signal: NodeJS.Signals, listener: () => void): unknown;
  off(signal: NodeJS.Signals, listener: () => void): unknown;
  exit(code: number): void;
};

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** npm and the launcher pass on a signal that we get ourselves too, so one Ctrl-C can arrive more than once. */
const SAME_KEYPRESS_MS = 1000;

/** The first Ctrl-C stops the work in good order. A later one ends the process at once. */
function watchInterrupts(host: Host): { signal: AbortSignal; stop(): void } {
  const controller = new AbortController();
  let firstAt: number | undefined;
  const interrupt = (): void => {
    firstAt ??= Date.now();
    if (Date.now() - firstAt > SAME_KEYPRESS_MS) host.exit(EXIT.interrupted);
    controller.abort();
  };
  for (const name of STOP_SIGNALS) host.on(name, interrupt);
  const stop = (): void => {
    for (const name of STOP_SIGNALS) host.off(name, interrupt);
  };
  return { signal: controller.signal, stop };
}

function usageError(error: CommanderError, program: Command): FactoryError {
  const path: string[] = [];
  let command: Command | undefined = program;
  for (const word of program.args) {
    command = command?.commands.find((each) => each.name() === word);
    if (command) path.push(word);
  }
  const message = error.code === "commander.help" ? "a command is missing" : error.message.replace(/^error: /, "");
  return new FactoryError("input", {
    code: "usage",
    message: message.charAt(0).toUpperCase() + message.slice(1),
    hint: `See: ${["workerwright", ...path, "--help"].join(" ")}`,
  });
}

function showError(error: unknown, { cwd, env, out, err, signal }: Terminal, flags: Partial<GlobalFlags>): number {
  const interrupted: Fault = { code: "interrupted", message: "Stopped before it had finished.", hint: "Run it again." };
  const fault = signal.aborted ? interrupted : retypeHint(env, faultOf(error));
  if (flags.verbose && error instanceof Error) err.line(plainText(error.stack ?? ""));
  if (flags.json) out.line(safeJson({ error: fault }, 2));
  // Never wrapped: hints hold commands to paste.
  else err.line(faultLines({ ...lookOf(err.stream, env, cwd), width: Infinity }, "", plainData(fault)).join("\n"));
  if (signal.aborted) return EXIT.interrupted;
  return error instanceof FactoryError ? EXIT_FOR_FAULT[error.kind] : EXIT.failed;
}

async function runCommandLine(argv: string[], terminal: Terminal): Promise<number> {
  let exitCode: number = EXIT.done;
  const act: Act =
    (handler) =>
    async (...args) => {
      const { openInvocation } = await import("./invocation.ts");
      exitCode = await handler(openInvocation(terminal, program.opts<GlobalFlags>()), ...args);
    };
  const program = createProgram(terminal, act);
  try {
    await program.parseAsync(argv.length > 0 ? argv : ["--help"], { from: "user" });
    return exitCode;
  } catch (error) {
    if (isDiskFull(error)) return showError(diskFull("the command's files", error), terminal, program.opts());
    if (!(error instanceof CommanderError)) return showError(error, terminal, program.opts());
    return error.exitCode === 0 ? EXIT.done : showError(usageError(error, program), terminal, program.opts());
  }
}

/** Runs one command and gives its exit code. `argv` holds the words after the program's name. */
export async function main(argv: string[], host: Host = process): Promise<number> {
  reachLoopbackDirectly();
  const interrupts = watchInterrupts(host);
  const terminal: Terminal = {
    cwd: host.cwd(),
    env: host.env,
    // Opened only when a command reads it.
    get stdin() {
      return host.stdin;
    },
    out: openOutput(host.stdout),
    err: openOutput(host.stderr),
    signal: interrupts.signal,
  };
  try {
    return await runCommandLine(argv, terminal);
  } finally {
    interrupts.stop();
    await Promise.all([terminal.out.flushed(), terminal.err.flushed()]);
  }
}
