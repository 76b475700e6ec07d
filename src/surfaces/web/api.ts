import type { RunEvent } from "../../domain/events.ts";
import type { Settings } from "../../domain/settings.ts";
import { callOperation, type Operation, type OperationContext } from "../../operations/define.ts";
import { cacheRecords } from "../../operations/runs/records.ts";
import { type InputOf, type OperationName, operations, runOperation } from "../../operations/table.ts";
import { summarise } from "../cli/render/events.ts";
import { person } from "../human/person.ts";
import type { Handler } from "./guarded-server.ts";
import { openPreviews } from "./previews.ts";
import type { PendingPrompts } from "./prompts.ts";

export type Api = { handlers: ReadonlyMap<string, Handler>; close(): Promise<void> };

const OFFERED: OperationName[] = [
  "run_list",
  "run_status",
  "run_report",
  "run_evidence",
  "run_blob",
  "log_verify",
  "run_start_pasted",
  "run_answer",
  "run_resume",
  "run_cancel",
  "deploy_approval",
  "deploy_approve",
  "deploy_reject",
  "secret_set",
];

/** What the pages may call, by name. */
export function openApi(settings: Settings, prompts: PendingPrompts): Api {
  const closing = new AbortController();
  const context: OperationContext = { settings, signal: closing.signal, observer: {}, records: cacheRecords(settings) };
  const previews = openPreviews(context);

  // Runs are driven in the background, so that they outlive the dashboard. Who decided is not the page's to say.
  const fixed = { detach: true, by: `${person()} in the dashboard` };
  const offered = OFFERED.map((name): [string, Handler] => [
    name,
    (input) => callOperation(operations[name] as Operation, { ...input, ...fixed }, context),
  ]);
  const own: Record<string, Handler> = {
    async run_events(input) {
      const { items, nextCursor } = await runOperation("run_events", input as InputOf<"run_events">, context);
      return { items: items.map((event) => ({ event, summary: summarise(event as RunEvent) })), nextCursor };
    },
    async app_preview({ runId }) {
      const { appDir } = await runOperation("run_status", { runId } as InputOf<"run_status">, context);
      return previews.serve(appDir);
    },
    default_models: () => ({ models: [...new Set(Object.values(settings.models))] }),
    prompt_read: ({ id }) => ({ prompt: prompts.read(String(id)) }),
    prompt_reply({ id, value }) {
      prompts.reply(String(id), value);
      return {};
    },
  };
  return {
    handlers: new Map([...offered, ...Object.entries(own)]),
    async close() {
      closing.abort();
      await previews.ended();
    },
  };
}
