import { requireWorker } from "../../cloudflare/live/deployment.ts";
import { tail } from "../../cloudflare/live/tail.ts";
import type { DeployEnv } from "../../domain/deploy.ts";
import { messageOf } from "../../domain/errors.ts";
import type { LiveEvent, TailedEvent } from "../../domain/live-event.ts";
import { errorReportText } from "../../rules/error-report.ts";
import { saveErrorReport } from "../../store/app/error-reports.ts";
import { redactedJson, redactorFor } from "../../store/log/redact.ts";
import type { OperationContext } from "../define.ts";
import { openLive } from "./open.ts";

type Watch = {
  app: string;
  env: DeployEnv;
  errorsOnly: boolean;
  waitSeconds: number;
  limit: number;
  follow: boolean;
  dryRun: boolean;
};

/** Listens to a live Worker, and keeps a report of each failure that it hears of. */
export async function watch(
  input: Watch,
  context: OperationContext,
): Promise<{ worker: string; events: TailedEvent[] }> {
  const { env, errorsOnly, waitSeconds, limit, follow, dryRun } = input;
  const { settings, signal, observer } = context;
  // From now, so that the login counts towards the time that a caller allows.
  const timeUp = follow ? [] : [AbortSignal.timeout(Math.round(waitSeconds * 1000))];
  const deployment = await openLive(input, context);
  const { app, appDir, account, worker, shipment } = deployment;
  requireWorker(deployment);
  const events: TailedEvent[] = [];
  if (dryRun) return { worker, events };

  const redact = redactorFor(settings, appDir);
  const enough = new AbortController();
  function reportOf(event: LiveEvent): string | null {
    const text = errorReportText(event, shipment.spec.blueprint);
    try {
      return saveErrorReport(settings, app, { env, at: event.at, text });
    } catch (error) {
      // The event itself is still worth seeing.
      observer.note?.(messageOf(error));
      return null;
    }
  }
  function heard(raw: LiveEvent): void {
    if (errorsOnly && !raw.failed) return;
    const event = JSON.parse(redactedJson(raw, redact)) as LiveEvent;
    const tailed = { ...event, errorId: event.failed ? reportOf(event) : null };
    observer.tailed?.(tailed);
    if (!follow && events.push(tailed) >= limit) enough.abort();
  }
  const opened = (): void => observer.note?.(`Listening to ${worker}.`);
  await tail(account, worker, { opened, heard }, AbortSignal.any([signal, enough.signal, ...timeUp]));
  return { worker, events };
}
