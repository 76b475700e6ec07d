import { liveTimers, now, realNow, realSleep } from "./clock.js";
import { Invocation } from "./invocation.js";
import { log } from "./logs.js";

const WAIT_UNTIL_MS = 30_000;
const JOB_MS = 15 * 60_000;
/** Turns of the event loop without progress, after which work counts as waiting for the clock. */
const CALM_TURNS = 5;
/** The same for work with no timer to wait for, which is more likely reading a long stream than stuck. */
const STUCK_TURNS = 1000;
/** A call that workerd cancelled never settles, so an old one is forgotten. */
const FORGET_CALL_MS = 15_000;
const REPORT_EVERY_MS = 250;
const JOB_KINDS = new Set(["queue", "cron", "alarm"]);

/** Handlers and `waitUntil` promises that `settle` waits for. A request has its own client to wait for it. */
const tasks = new Set();
const calls = new Set();
const hungCalls = new Set();
let progress = 0;

async function tracked(set, entry, work) {
  set.add(entry);
  progress++;
  try {
    return await work();
  } finally {
    set.delete(entry);
    progress++;
  }
}

export const trackCall = (work) => tracked(calls, { invocation: Invocation.current, since: realNow() }, work);
export const trackHungCall = (work) => tracked(hungCalls, { invocation: Invocation.current }, work);

export function forgetCalls() {
  calls.clear();
  hungCalls.clear();
}

async function hold(invocation, work) {
  invocation.holds++;
  try {
    return await work();
  } catch (error) {
    log("uncaught", error);
    throw error;
  } finally {
    invocation.holds--;
  }
}

/** Runs one of the app's handlers. What it throws is logged and thrown on. */
export async function invoke(invocation, handler) {
  const work = () => hold(invocation, () => invocation.run(handler));
  try {
    if (invocation.kind === "request") return await work();
    const cancelled = new Promise((_resolve, reject) => {
      invocation.onCancel = () => reject(new Error("The handler ran out of time."));
    });
    return await tracked(tasks, { invocation, isHandler: true, since: now() }, () => Promise.race([work(), cancelled]));
  } finally {
    invocation.returnedAt = now();
  }
}

/** Follows work given to a `waitUntil`. Only a Durable Object can give some outside every invocation. */
export const background = (promise, invocation = Invocation.current ?? new Invocation("request", true)) =>
  tracked(tasks, { invocation, since: now() }, () => hold(invocation, () => promise)).catch(() => {});

export function watchWaitUntil(ctx, invocation) {
  const waitUntil = ctx.waitUntil.bind(ctx);
  ctx.waitUntil = (promise) => waitUntil(background(promise, invocation));
}

function deadlineOf({ invocation, since }) {
  if (invocation.kind !== "request" || invocation.inObject) return since + JOB_MS;
  return invocation.returnedAt === undefined ? Infinity : invocation.returnedAt + WAIT_UNTIL_MS;
}

function cancelOverdue() {
  for (const task of tasks) {
    if (deadlineOf(task) > now()) continue;
    const { invocation } = task;
    invocation.cancelled = true;
    invocation.onCancel?.();
    tasks.delete(task);
    log(
      "limit",
      invocation.kind === "request"
        ? "waitUntil work was still running 30 seconds after the response, when production cancels it. Give each outbound call a time-out, and move longer work to a queue."
        : `A ${invocation.kind} handler was still running after 15 minutes, when production cancels it. Give each outbound call a time-out.`,
    );
  }
}

const isLive = ({ invocation }) => !invocation?.over;
const callsInFlight = () => [...calls].some((call) => isLive(call) && realNow() - call.since < FORGET_CALL_MS);
const earliest = (times) => (times.length > 0 ? Math.min(...times) : undefined);

/** Timers that unfinished work may be waiting for. A time-out on a call that was answered is not one. */
function awaitedTimers() {
  const hung = [...hungCalls].some(isLive);
  return liveTimers().filter((timer) => hung || !timer.abortsOnly);
}

/** Waits until nothing runs (`idle`) or all that runs waits for the clock (`parked`); gives up as `busy`. */
export async function waitForQuiet() {
  const started = realNow();
  for (let calm = 0; calm > 0 || realNow() - started < REPORT_EVERY_MS; ) {
    const before = progress;
    await realSleep(tasks.size > 0 || callsInFlight() ? 2 : 0);
    cancelOverdue();
    calm = progress === before && !callsInFlight() ? calm + 1 : 0;
    if (calm > 0 && tasks.size === 0) return "idle";
    const waitsForClock = awaitedTimers().length > 0 || [...hungCalls].some(isLive);
    if (calm >= (waitsForClock ? CALM_TURNS : STUCK_TURNS)) return "parked";
  }
  return "busy";
}

export function describeWork() {
  const timers = awaitedTimers();
  const waiting = new Set([...hungCalls].map((call) => call.invocation));
  const blocksClient = ({ invocation }) =>
    waiting.has(invocation) && invocation?.kind === "request" && invocation.returnedAt === undefined;
  return {
    jobs: [...tasks].filter((task) => task.isHandler && JOB_KINDS.has(task.invocation.kind)).length,
    nextTimer: earliest(timers.map((timer) => timer.due)),
    nextDeadline: earliest([...tasks].map(deadlineOf).filter(Number.isFinite)),
    clientWaitsUntil: earliest(timers.filter(blocksClient).map((timer) => timer.due)),
  };
}
