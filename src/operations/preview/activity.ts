import type { LogLine } from "../../cloudflare/sandbox/types.ts";
import type { Served } from "./front.ts";
import type { SentCall } from "./outbox.ts";

export type Happening =
  | ({ kind: "request" } & Served)
  | ({ kind: "log" } & LogLine)
  | ({ kind: "call" } & SentCall)
  | { kind: "notice"; text: string; isTrouble?: boolean };

export type PreviewEvent = Happening & { seq: number; at: string };

export type Activity = { record(happening: Happening): void; recent(): PreviewEvent[]; calls(): PreviewEvent[] };

const MOST_KEPT = 200;

/** Calls are also kept apart, so that a page's many requests do not push a mail out. */
export function openActivity(listener?: (event: PreviewEvent) => void): Activity {
  const recent: PreviewEvent[] = [];
  const calls: PreviewEvent[] = [];
  let seq = 0;
  return {
    record(happening) {
      const event = { ...happening, seq: ++seq, at: new Date().toISOString() };
      for (const list of event.kind === "call" ? [recent, calls] : [recent]) {
        if (list.push(event) > MOST_KEPT) list.shift();
      }
      listener?.(event);
    },
    recent: () => recent.toReversed(),
    calls: () => calls.toReversed(),
  };
}
