import type { Mastra } from "@mastra/core/mastra";
import type { Settings } from "./domain/settings.ts";
import type { Observer } from "./operations/define.ts";
import { type InputOf, type OperationName, type OutputOf, runOperation } from "./operations/table.ts";
import { reachLoopbackDirectly } from "./store/processes/proxy.ts";
import { loadSettings } from "./store/settings/settings.ts";

export { FactoryError, type Fault } from "./domain/errors.ts";
export type { RunEvent, RunStatus } from "./domain/events.ts";
export type { Operation } from "./operations/define.ts";
export { operations } from "./operations/table.ts";
export type { Report } from "./operations/views/report.ts";
export type { RunView } from "./operations/views/run-view.ts";
export type { InputOf, Observer, OperationName, OutputOf, Settings };

export type Factory = {
  settings: Settings;
  /** Checks the input and runs the operation. Rejects with a FactoryError when it cannot be served. */
  call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options?: { signal?: AbortSignal; observer?: Observer },
  ): Promise<OutputOf<Name>>;
};

/**
 * The factory's operations, with settings read as the command line reads them.
 *
 * @example
 * const factory = createFactory({ model: "relay" });
 * const run = await factory.call("run_start", { vision: "notes.md", detach: true });
 * const { turn } = await factory.call("turn_next", { runId: run.id });
 */
export function createFactory(options: { cwd?: string; env?: NodeJS.ProcessEnv; model?: string } = {}): Factory {
  reachLoopbackDirectly();
  const settings = loadSettings({ model: options.model }, options.cwd, options.env);
  return {
    settings,
    call: (name, input, { signal = new AbortController().signal, observer = {} } = {}) =>
      runOperation(name, input, { settings, signal, observer }),
  };
}

/** A Mastra instance that holds the workflows. Loaded on demand: importing Mastra takes about a second. */
export const loadMastra = async (): Promise<Mastra> => (await import("./workflows/engine/mastra.ts")).createMastra();
