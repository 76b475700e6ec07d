import type { Settings } from "../../domain/settings.ts";
import { callOperation, type Operation, type OperationContext } from "../../operations/define.ts";
import { cacheRecords } from "../../operations/runs/records.ts";
import { type OperationName, operations } from "../../operations/table.ts";
import { person } from "../human/person.ts";
import { forPage } from "./advice.ts";
import { appHandlers } from "./app-api.ts";
import type { Handler } from "./guarded-server.ts";
import { logHandlers } from "./log-api.ts";
import { previewHandlers } from "./preview-api.ts";
import { openPreviews } from "./previews.ts";
import type { PendingPrompts } from "./prompts.ts";
import { openTails } from "./tail-api.ts";

export type Api = { handlers: ReadonlyMap<string, Handler>; close(): Promise<void> };

const OFFERED: OperationName[] = [
  "run_list",
  "run_status",
  "run_report",
  "run_evidence",
  "run_blob",
  "log_verify",
  "run_plan",
  "run_answer",
  "run_resume",
  "run_cancel",
  "deploy_approval",
  "deploy_approve",
  "deploy_reject",
  "deploy_request",
  "rollback_request",
  "secret_list",
  "secret_set",
  "app_list",
  "app_status",
  "app_read",
  "app_revise",
  "app_change",
  "run_change",
  "app_history",
  "app_undo",
  "error_report",
  "app_query",
  "app_backup",
  "backup_list",
  "restore_request",
  "destroy_request",
];

/** What the pages may call, by name. `origins` gives those that the pages are served from. */
export function openApi(settings: Settings, prompts: PendingPrompts, origins: () => string[]): Api {
  const closing = new AbortController();
  const context: OperationContext = { settings, signal: closing.signal, observer: {}, records: cacheRecords(settings) };
  const previews = openPreviews(context, origins);
  const tails = openTails(context);

  // Runs are driven in the background, so that they outlive the dashboard. Who decided is not the page's to say.
  const fixed = { detach: true, by: `${person()} in the dashboard` };
  const offered = OFFERED.map((name): [string, Handler] => [
    name,
    async (input) => forPage(await callOperation(operations[name] as Operation, { ...input, ...fixed }, context)),
  ]);
  const own: Record<string, Handler> = {
    ...logHandlers(context),
    ...appHandlers(context),
    ...previewHandlers(context, previews),
    ...tails.handlers,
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
      await Promise.all([previews.ended(), tails.ended()]);
    },
  };
}
