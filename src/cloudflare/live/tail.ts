import { setTimeout as sleep } from "node:timers/promises";
import { FactoryError } from "../../domain/errors.ts";
import type { LiveEvent } from "../../domain/live-event.ts";
import type { Account } from "../deploy/account.ts";
import { createApi, gone } from "../deploy/api.ts";

/** What Cloudflare sends for each invocation. Request headers are never read: they hold cookies and keys. */
type Trace = {
  outcome?: string;
  eventTimestamp?: number;
  logs?: { level: string; message: unknown }[];
  exceptions?: { name: string; message: unknown; stack?: string }[];
  event?: {
    request?: { method: string; url: string };
    response?: { status: number };
    cron?: string;
    queue?: string;
    scheduledTime?: unknown;
    rpcMethod?: string;
    message?: string;
  } | null;
};

export type Listener = { opened(): void; heard(event: LiveEvent): void };

const PROTOCOL = "trace-v1";
const RECONNECT_PAUSES_MS = [250, 1000, 4000];

const asText = (part: unknown): string => (typeof part === "string" ? part : JSON.stringify(part));

function triggerOf(event: Trace["event"]): string {
  if (event?.request) return `${event.request.method} ${event.request.url}`;
  if (event?.cron) return `cron ${event.cron}`;
  if (event?.queue) return `queue ${event.queue}`;
  if (event?.rpcMethod) return `call ${event.rpcMethod}`;
  return event?.scheduledTime ? "alarm" : (event?.message ?? "event");
}

function eventOf({ outcome = "ok", eventTimestamp, logs = [], exceptions = [], event }: Trace): LiveEvent {
  const status = event?.response?.status ?? null;
  const loggedError = logs.some(({ level }) => level === "error");
  // A visitor who leaves cancels a request, which is no fault of the app.
  const brokeOff = !["ok", "canceled", "responseStreamDisconnected"].includes(outcome);
  return {
    at: new Date(eventTimestamp ?? Date.now()).toISOString(),
    trigger: triggerOf(event),
    status,
    outcome,
    failed: brokeOff || loggedError || exceptions.length > 0 || (status ?? 0) >= 500,
    logs: logs.map(({ level, message }) => ({ level, text: [message].flat().map(asText).join(" ") })),
    errors: exceptions.map(({ name, message, stack = "" }) => ({ name, message: asText(message), stack })),
  };
}

function readEvent(message: string): LiveEvent {
  try {
    return eventOf(JSON.parse(message));
  } catch {
    return eventOf({ event: { message: "an event that could not be read" } });
  }
}

/** Resolves when the socket closes, to whether it had opened. */
function listen(url: string, listener: Listener, signal: AbortSignal): Promise<boolean> {
  const { promise, resolve } = Promise.withResolvers<boolean>();
  const socket = new WebSocket(url, PROTOCOL);
  let opened = false;
  const end = (): void => {
    signal.removeEventListener("abort", end);
    socket.onerror = null;
    socket.onclose = null;
    socket.onmessage = null;
    socket.close();
    resolve(opened);
  };
  socket.binaryType = "arraybuffer";
  socket.onopen = () => {
    opened = true;
    socket.send(JSON.stringify({ debug: false }));
    listener.opened();
  };
  socket.onmessage = ({ data }) => {
    listener.heard(readEvent(Buffer.from(data).toString()));
  };
  socket.onclose = end;
  socket.onerror = end;
  signal.addEventListener("abort", end);
  if (signal.aborted) end();
  return promise;
}

/** Follows a Worker until `signal` is aborted. A tail that expires or drops is opened again. */
export async function tail(account: Account, worker: string, listener: Listener, signal: AbortSignal): Promise<void> {
  const path = `/workers/scripts/${encodeURIComponent(worker)}/tails`;
  // With no signal, so that the tail is still given back after Ctrl-C: a Worker may have only ten.
  const api = createApi(account.login, `/accounts/${account.id}`);
  for (let failures = 0; !signal.aborted; ) {
    const created = await api.ask<{ id: string; url: string }>(path, { filters: [] });
    if (!created) throw gone(path);
    failures = (await listen(created.url, listener, signal)) ? 0 : failures + 1;
    await api.change("DELETE", `${path}/${created.id}`).catch(() => {});
    if (signal.aborted) return;
    const pause = RECONNECT_PAUSES_MS[failures];
    if (pause === undefined) {
      throw new FactoryError("unavailable", {
        code: "cloudflare_unreachable",
        message: `The connection to the logs of ${worker} could not be opened.`,
        hint: "Check that WebSockets get through your network, then try again.",
      });
    }
    await sleep(pause, undefined, { signal }).catch(() => {});
  }
}
