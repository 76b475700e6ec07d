import { z } from "zod";
import { DEPLOY_ENVS } from "../../domain/deploy.ts";
import { type Fault, faultOf } from "../../domain/errors.ts";
import type { TailedEvent } from "../../domain/live-event.ts";
import type { OperationContext } from "../../operations/define.ts";
import { appInput } from "../../operations/schemas.ts";
import { runOperation } from "../../operations/table.ts";
import { forPage } from "./advice.ts";
import { type Handler, handler } from "./guarded-server.ts";

const MOST_KEPT = 100;
/** A hidden tab may ask only once a minute. After this long, its page has gone. */
const UNWATCHED_MS = 120_000;

const targetSchema = z.object({ app: appInput, env: z.enum(DEPLOY_ENVS) });
type Target = z.output<typeof targetSchema>;

type Tail = {
  standing: "connecting" | "listening" | "stopped";
  /** Newest first. */
  events: (TailedEvent & { seq: number })[];
  error?: Fault;
};

type Held = { tail: Tail; stop(): void; watched(): void; ended: Promise<void> };

/** A busy app's other requests give way first, so that an error stays long enough to be read. */
function keep({ events }: Tail, event: TailedEvent): void {
  events.unshift({ ...event, seq: (events[0]?.seq ?? 0) + 1 });
  if (events.length <= MOST_KEPT) return;
  const oldestSound = events.findLastIndex(({ failed }) => !failed);
  events.splice(oldestSound > 0 ? oldestSound : -1, 1);
}

function listen(target: Target, context: OperationContext): Held {
  const tail: Tail = { standing: "connecting", events: [] };
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  const timer = setTimeout(stop, UNWATCHED_MS);
  const signal = AbortSignal.any([context.signal, stopping.signal]);
  const observer = {
    note: () => void Object.assign(tail, { standing: "listening" }),
    tailed: (event: TailedEvent) => keep(tail, event),
  };
  const ended = runOperation("app_tail", { ...target, follow: true }, { ...context, signal, observer })
    .catch((error) => signal.aborted || Object.assign(tail, { error: faultOf(error) }))
    .then(() => {
      clearTimeout(timer);
      tail.standing = "stopped";
    });
  return { tail, stop, watched: () => void timer.refresh(), ended };
}

/** Listens to live apps for as long as a page goes on asking what was heard. */
export function openTails(context: OperationContext): { handlers: Record<string, Handler>; ended(): Promise<unknown> } {
  const tails = new Map<string, Held>();
  const ofTarget = (run: (held: Held | undefined, start: () => void) => unknown): Handler =>
    handler(targetSchema, (target) => {
      const key = `${target.env} ${target.app}`;
      return run(tails.get(key), () => tails.set(key, listen(target, context)));
    });
  return {
    handlers: {
      tail_start: ofTarget((held, start) => {
        if (!held || held.tail.standing === "stopped") start();
      }),
      tail_state: ofTarget((held) => {
        held?.watched();
        return forPage(held?.tail ?? { standing: "stopped", events: [] });
      }),
      tail_stop: ofTarget((held) => {
        held?.stop();
        return held?.ended;
      }),
    },
    ended: () => Promise.all([...tails.values()].map(({ ended }) => ended)),
  };
}
