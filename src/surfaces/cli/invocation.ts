import type { Readable } from "node:stream";
import type { Settings } from "../../domain/settings.ts";
import type { Observer } from "../../operations/define.ts";
import type { InputOf, OperationName, OutputOf } from "../../operations/table.ts";
import { loadSettings } from "../../store/settings/settings.ts";
import type { Output } from "./output.ts";
import { hang, type Look, lookOf } from "./render/look.ts";
import { plainData, plainText, safeJson } from "./sanitize.ts";

export type GlobalFlags = { json?: boolean; verbose?: boolean; browser: boolean };

export type Terminal = {
  cwd: string;
  env: NodeJS.ProcessEnv;
  readonly stdin: Readable & { isTTY?: boolean };
  out: Output;
  err: Output;
  /** Aborted by Ctrl-C. */
  signal: AbortSignal;
};

/** What one command has to work with. */
export type Invocation = {
  terminal: Terminal;
  settings: Settings;
  startedAt: number;
  json: boolean;
  /** False with --no-browser. Otherwise undefined, so that a run keeps the choice that it has. */
  browser: false | undefined;
  /** How text looks on stdout, and on stderr. */
  look: Look;
  errLook: Look;
  /** A person is there to be asked. */
  isInteractive(): boolean;
  call<Name extends OperationName>(name: Name, input: InputOf<Name>, observer?: Observer): Promise<OutputOf<Name>>;
  /** Prints a command's result: as JSON with --json, else rendered from a copy with no control sequences. */
  show<Result>(result: Result, render: (result: Result, look: Look) => string): void;
  /** A line for a person, on stderr. */
  note(text: string): void;
};

export function openInvocation(terminal: Terminal, flags: GlobalFlags): Invocation {
  const { cwd, env, out, err, signal } = terminal;
  const settings = loadSettings({ verbose: flags.verbose }, cwd, env);
  const json = flags.json ?? false;
  const look = lookOf(out.stream, env, cwd);
  const errLook = lookOf(err.stream, env, cwd);
  // Diagnostics write to the same stream, and would tear a display that is redrawn.
  const live = Boolean(err.stream.isTTY) && env.TERM !== "dumb" && !flags.verbose;
  const note = (text: string): void => err.line(hang(errLook, "", plainText(text)));
  return {
    terminal,
    settings,
    startedAt: Date.now(),
    json,
    browser: flags.browser ? undefined : false,
    look,
    errLook,
    isInteractive: () => !json && Boolean(err.stream.isTTY && terminal.stdin.isTTY),
    async call(name, input, observer) {
      // Loaded here, since `log` needs neither and has to start quickly.
      const [{ runOperation }, { showProgress }] = await Promise.all([
        import("../../operations/table.ts"),
        import("./progress.ts"),
      ]);
      const watching: Observer = { note, driving: (journal) => showProgress(journal, settings, err, errLook, live) };
      return runOperation(name, input, { settings, signal, observer: { ...watching, ...observer } });
    },
    show: (result, render) => out.line(json ? safeJson(result, 2) : render(plainData(result), look)),
    note,
  };
}
