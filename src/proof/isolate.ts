import { readFileSync } from "node:fs";
import { Script } from "node:vm";
import type { QuickJSContext } from "quickjs-emscripten-core";
import { messageOf } from "../domain/errors.ts";
import { packagePath } from "../domain/package-root.ts";
import type { Files } from "../domain/spec.ts";

/** Node has it, and only the DOM's types declare it. */
declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => never };

const MEGABYTES = 128;
const PAGES_IN_A_MEGABYTE = 16;
const STACK_BYTES = 200_000;
export const ISOLATE_DEADLINE_MS = 10_000;

/** What a model's code threw. `isFatal`: the isolate was stopped, and can run nothing more. */
export type Thrown = { message: string; stack: string; isFatal?: true };
export type Evaluated = { value: unknown } | { thrown: Thrown };

export type Isolate = {
  script(source: string, filename: string): Evaluated;
  /** Runs one of the modules, unless another has imported it already. */
  load(name: string): Evaluated;
};

// QuickJS looks at its own deadline only between instructions, so a loop of slow built-ins would outrun it.
const underDeadline = new Script("work()");

export const isolateScript = (name: string): string => readFileSync(packagePath("assets", "isolate", name), "utf8");

function evaluate(context: QuickJSContext, source: string, filename: string, type: "global" | "module"): Evaluated {
  const result = context.evalCode(source, filename, { type });
  context.runtime.executePendingJobs();
  const state = result.error
    ? ({ type: "rejected", error: result.error } as const)
    : context.getPromiseState(result.value);
  if (state.type === "fulfilled") return { value: context.dump(state.value) };
  if (state.type === "pending") return { thrown: { message: "It waits for something that never comes.", stack: "" } };
  const error = context.dump(state.error);
  return { thrown: { message: String(error?.message ?? error ?? "out of memory"), stack: String(error?.stack ?? "") } };
}

/**
 * QuickJS in a WebAssembly instance of its own, with no host function, clock or randomness. Its code can import only
 * `modules`. Nothing is disposed: the instance is collected whole.
 */
export async function openIsolate(modules: Files = {}, deadlineMs = ISOLATE_DEADLINE_MS): Promise<Isolate> {
  const { newQuickJSWASMModuleFromVariant, newVariant } = await import("quickjs-emscripten-core");
  const { default: variant } = await import("@jitl/quickjs-singlefile-mjs-release-sync");
  const pages = { initial: 16 * PAGES_IN_A_MEGABYTE, maximum: MEGABYTES * PAGES_IN_A_MEGABYTE };
  const engine = await newQuickJSWASMModuleFromVariant(
    newVariant(variant, { wasmMemory: new WebAssembly.Memory(pages) }),
  );
  const runtime = engine.newRuntime({ maxStackSizeBytes: STACK_BYTES });
  const missing = (name: string) => ({ error: new Error(`There is no file ${name} to import.`) });
  runtime.setModuleLoader((name) => (Object.hasOwn(modules, name) ? (modules[name] ?? "") : missing(name)));
  const context = runtime.newContext();

  function run(source: string, filename: string, type: "global" | "module"): Evaluated {
    try {
      const work = () => evaluate(context, source, filename, type);
      return underDeadline.runInNewContext({ work }, { timeout: deadlineMs });
    } catch (error) {
      const isLate = (error as NodeJS.ErrnoException).code === "ERR_SCRIPT_EXECUTION_TIMEOUT";
      const message = isLate ? `It did not finish in ${deadlineMs / 1000} s.` : messageOf(error);
      return { thrown: { message, stack: "", isFatal: true } };
    }
  }

  context.unwrapResult(context.evalCode(isolateScript("timeless.js"), "(isolate)"));
  return {
    script: (source, filename) => run(source, filename, "global"),
    load: (name) => run(`import ${JSON.stringify(name)};`, `(import ${name})`, "module"),
  };
}
