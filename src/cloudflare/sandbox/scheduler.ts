import { setTimeout as sleep } from "node:timers/promises";
import type { AppConfig } from "../config.ts";
import { type Delivery, dueBatches, type QueuedMessage, redeliveries } from "./queues.ts";
import type { LogLine } from "./types.ts";
import { DEADLINE_MS, deadlineMissed, type Workerd } from "./workerd.ts";

/** A job may wait on the clock for as long as a scenario lasts. Its progress is watched through `status`. */
const JOB_DEADLINE_MS = 3_600_000;
const LONGEST_SLEEP_MS = 3_600_000;
/** Jobs that one `settle` or `advance` may start. More means that work keeps scheduling itself. */
const MAX_JOBS = 20_000;

/** The clock and the work that waits for it. It outlives the process, and so survives a restart. */
export type Pending = {
  /** From the real time or, for a frozen clock, from 1970. */
  offset: number;
  frozen?: boolean;
  messages: QueuedMessage[];
  memory: { alarms: Record<string, { at: number }>; rateLimits: Record<string, unknown> };
};

export const timeOf = ({ offset, frozen }: Pick<Pending, "offset" | "frozen">): number =>
  (frozen ? 0 : Date.now()) + offset;

type Status = {
  state: "idle" | "parked" | "busy";
  nextTimer?: number;
  nextDeadline?: number;
  clientWaitsUntil?: number;
  memory: Pending["memory"];
  lines: LogLine[];
};

const earliest = (...times: (number | undefined)[]): number => Math.min(...times.map((time) => time ?? Infinity));

/** Runs one process's queue messages and alarms when they are due, and moves the clock when asked. */
export class Scheduler {
  readonly #workerd: Workerd;
  readonly #pending: Pending;
  readonly #consumers: AppConfig["queues"]["consumers"];
  readonly #lines: LogLine[];
  /** Jobs under way, by the ids of their messages or alarm. */
  readonly #running = new Map<string, Promise<void>>();
  #turn: Promise<unknown> = Promise.resolve();
  #timer: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(workerd: Workerd, pending: Pending, config: AppConfig, lines: LogLine[]) {
    this.#workerd = workerd;
    this.#pending = pending;
    this.#consumers = config.queues.consumers;
    this.#lines = lines;
  }

  /** Looks for due work soon, as production would without being asked. */
  wake(inMs = 0): void {
    clearTimeout(this.#timer);
    if (this.#stopped) return;
    const look = async (): Promise<void> => {
      const { clientWaitsUntil } = await this.#status(false);
      // A client is waiting for a call that will never be answered: its time-out need not take real time.
      if (clientWaitsUntil !== undefined) await this.#jumpTo(clientWaitsUntil);
      this.#startDue();
    };
    this.#timer = setTimeout(() => this.#inTurn(look).catch(() => {}), Math.max(0, inMs)).unref();
  }

  refresh(): Promise<unknown> {
    return this.#inTurn(() => this.#status(false));
  }

  settle(): Promise<void> {
    return this.#inTurn(() => this.#runUntil(undefined));
  }

  advance(ms: number): Promise<void> {
    return this.#inTurn(async () => {
      await this.#runUntil(this.#pending.offset + ms);
      await this.#runUntil(undefined);
    });
  }

  cron(schedule: string): Promise<void> {
    this.#start([`cron ${schedule}`], () =>
      this.#workerd.control("cron", { cron: schedule, at: this.#now() }, JOB_DEADLINE_MS),
    );
    return this.settle();
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  #now(): number {
    return timeOf(this.#pending);
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#turn.then(work);
    this.#turn = result.then(
      () => Number.isFinite(this.#nextDue()) && this.wake(Math.min(LONGEST_SLEEP_MS, this.#nextDue() - this.#now())),
      () => {},
    );
    return result;
  }

  async #status(waitUntilQuiet: boolean): Promise<Status> {
    const status = await this.#workerd.control<Status>("status", { waitUntilQuiet });
    this.#pending.memory = status.memory;
    this.#lines.push(...status.lines);
    return status;
  }

  async #jumpTo(time: number): Promise<void> {
    this.#pending.offset += Math.max(0, time - this.#now());
    await this.#workerd.control("setOffset", { offset: this.#pending.offset });
  }

  #waitingMessages(): QueuedMessage[] {
    return this.#pending.messages.filter(
      ({ id, queue }) => !this.#running.has(id) && this.#consumers.some((consumer) => consumer.queue === queue),
    );
  }

  #waitingAlarms(): [string, { at: number }][] {
    return Object.entries(this.#pending.memory.alarms).filter(([id]) => !this.#running.has(id));
  }

  #nextDue(): number {
    return earliest(...this.#waitingMessages().map(({ due }) => due), ...this.#waitingAlarms().map(([, { at }]) => at));
  }

  #start(ids: string[], job: () => Promise<unknown>): void {
    // A job whose process has ended leaves its messages queued. The next call to that process reports why.
    const done = job()
      .catch(() => {})
      .then(() => {
        for (const id of ids) this.#running.delete(id);
        this.wake();
      });
    for (const id of ids) this.#running.set(id, done);
  }

  #startDue(): number {
    const before = this.#running.size;
    for (const consumer of this.#consumers) {
      for (const batch of dueBatches(this.#waitingMessages(), consumer, this.#now())) {
        this.#start(
          batch.map(({ id }) => id),
          async () => {
            const delivery = await this.#workerd.control<Delivery>(
              "deliver",
              { queue: consumer.queue, messages: batch },
              JOB_DEADLINE_MS,
            );
            const others = this.#pending.messages.filter((message) => !batch.includes(message));
            this.#pending.messages = [...others, ...redeliveries(batch, delivery, consumer, this.#now())];
          },
        );
      }
    }
    for (const [id, { at }] of this.#waitingAlarms()) {
      if (at <= this.#now()) this.#start([id], () => this.#workerd.control("alarm", { id }, JOB_DEADLINE_MS));
    }
    return this.#running.size - before;
  }

  /** Waits until nothing runs, or all that runs waits for the clock. */
  async #quiet(): Promise<Status> {
    const deadline = Date.now() + DEADLINE_MS;
    while (Date.now() < deadline) {
      const jobs = [...this.#running.values()];
      const status = await this.#status(true);
      // Idle with jobs under way means that they have not reached the Worker yet, or their results have not reached us.
      if (status.state === "idle" && jobs.length > 0) await Promise.race([Promise.all(jobs), sleep(10)]);
      else if (status.state !== "busy") return status;
    }
    await this.#workerd.stop();
    throw deadlineMissed();
  }

  /** With `offset`, moves the clock there by way of everything due. Without, moves it only to end work under way. */
  async #runUntil(offset: number | undefined): Promise<void> {
    for (let jobs = 0; jobs < MAX_JOBS; jobs += 1) {
      const { state, nextTimer, nextDeadline } = await this.#quiet();
      if (this.#startDue() > 0) continue;
      const awaited = state === "parked" ? earliest(nextTimer, nextDeadline) : Infinity;
      if (offset === undefined) {
        if (!Number.isFinite(awaited)) return;
        await this.#jumpTo(earliest(awaited, this.#nextDue()));
        continue;
      }
      const next = earliest(awaited, nextTimer, this.#nextDue());
      const end = timeOf({ ...this.#pending, offset });
      await this.#jumpTo(Math.min(next, end));
      if (next >= end) return;
    }
    throw deadlineMissed();
  }
}
