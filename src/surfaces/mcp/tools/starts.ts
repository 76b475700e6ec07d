import { statSync } from "node:fs";
import { resolve } from "node:path";
import { z } from "zod";
import { FactoryError } from "../../../domain/errors.ts";
import type { RunStatus } from "../../../domain/events.ts";
import type { OperationContext } from "../../../operations/define.ts";
import { runOperation } from "../../../operations/table.ts";
import type { RunView } from "../../../operations/views/run-view.ts";
import type { Adapter } from "./adapt.ts";
import { runIn, withRun } from "./runs.ts";

type Result = Record<string, unknown>;

/** A client retries within about a minute, and by then a short run may already have stopped. */
const RETRY_MS = 3 * 60_000;
const WORTH_STARTING_OVER: readonly RunStatus[] = ["cancelled", "interrupted", "unavailable"];

const stillStands = ({ status, kind, startedAt }: RunView): boolean =>
  status === "running" ||
  (kind === "build" && !WORTH_STARTING_OVER.includes(status) && Date.now() - Date.parse(startedAt) < RETRY_MS);

/** The same arguments are a new request once the files that they name have changed. */
function requestKey(input: Result, { settings }: OperationContext): string {
  const files = [input.vision, input.specs, input.files].flat().filter((path) => typeof path === "string");
  const changedAt = (path: string): number | undefined => {
    try {
      return statSync(resolve(settings.cwd, path)).mtimeMs;
    } catch {
      return undefined;
    }
  };
  return JSON.stringify([input, files.map(changedAt)]);
}

/** A retry that reaches a new server meets the app's lock instead, and is told which run holds it. */
async function namingTheRun(error: unknown, context: OperationContext): Promise<never> {
  if (!(error instanceof FactoryError) || error.code !== "app_busy") throw error;
  const { items } = await runOperation("run_list", {}, context);
  const going = items.filter(({ status }) => status === "running").map(({ id, app }) => `${id} (${app})`);
  if (going.length === 0) throw error;
  const hint = `Nothing new was started. These runs are going: ${going.join(", ")}. If one is your earlier call, go on with it: run_status says how.`;
  throw new FactoryError("input", { code: error.code, message: error.message, hint });
}

/** A client that gives up on a call and repeats it gets the run that its first call started. */
export const once: Adapter = (definition) => {
  const starts = new Map<string, Promise<Result>>();

  async function start(
    earlier: Promise<Result> | undefined,
    input: Result,
    context: OperationContext,
  ): Promise<Result> {
    const first = await earlier?.catch(() => undefined);
    const runId = first && runIn(first)?.id;
    const run = runId && (await runOperation("run_status", { runId }, context).catch(() => undefined));
    if (first && run && stillStands(run)) return { ...withRun(first, run), alreadyStarted: true };
    return Promise.resolve(definition.run(input, context)).catch((error) => namingTheRun(error, context));
  }

  return {
    ...definition,
    output: definition.output.extend({
      alreadyStarted: z.boolean().optional().describe("An earlier call with the same arguments started this run"),
    }),
    run(input, context) {
      const key = requestKey(input, context);
      const started = start(starts.get(key), input, context);
      starts.set(key, started);
      return started;
    },
  };
};
