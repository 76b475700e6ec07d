import { Invocation } from "./invocation.js";
import { log } from "./logs.js";

const RealDate = Date;
const realSetTimeout = setTimeout.bind(globalThis);
const realClearTimeout = clearTimeout.bind(globalThis);

let offset = 0;
let isFrozen = false;
let lastId = 0;
const timers = new Map();

export const realNow = () => RealDate.now();
export const now = () => (isFrozen ? 0 : realNow()) + offset;
export const realSleep = (ms) => new Promise((resolve) => realSetTimeout(resolve, ms));

/** One-shot timers that can still fire. Intervals never end, so nothing waits for them. */
export const liveTimers = () => [...timers.values()].filter((timer) => !timer.repeats && !timer.invocation?.over);

export const forgetTimers = () => timers.clear();

export function setOffset(next) {
  offset = next;
  const inOrder = [...timers.values()].sort((a, b) => a.due - b.due);
  for (const timer of inOrder) if (!timer.invocation?.over) timer.wake();
}

function cancel(id) {
  const timer = timers.get(id);
  timers.delete(id);
  if (!timer?.invocation?.over) timer?.wake();
}

/**
 * A timer may run only in the request that set it. So each one sleeps on a real timer of its own, and a jump of the
 * clock wakes it through a promise, whose continuation workerd runs in that request.
 */
function startTimer(callback, delay, { repeats = false, abortsOnly = false } = {}) {
  const ms = Math.max(0, Number(delay) || 0);
  const id = ++lastId;
  const timer = { due: now() + ms, repeats, abortsOnly, invocation: Invocation.current };
  const arm = () => {
    const { promise, resolve } = Promise.withResolvers();
    const real = realSetTimeout(() => resolve(true), Math.max(0, timer.due - now()));
    timer.wake = resolve;
    promise.then((hasSlept) => {
      realClearTimeout(real);
      if (!timers.has(id) || timer.invocation?.cancelled) return;
      if (now() < timer.due && !(isFrozen && hasSlept)) return arm();
      if (repeats) {
        timer.due = now() + ms;
        arm();
      } else timers.delete(id);
      try {
        callback();
      } catch (error) {
        log("uncaught", error);
      }
    });
  };
  arm();
  timers.set(id, timer);
  return id;
}

export function installClock(frozen) {
  isFrozen = frozen;
  globalThis.Date = new Proxy(RealDate, {
    get: (target, key, receiver) => (key === "now" ? now : Reflect.get(target, key, receiver)),
    construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
    apply: () => new RealDate(now()).toString(),
  });
  globalThis.setTimeout = (callback, ms, ...args) => startTimer(() => callback(...args), ms);
  globalThis.setInterval = (callback, ms, ...args) => startTimer(() => callback(...args), ms, { repeats: true });
  globalThis.clearTimeout = (id) => cancel(Number(id));
  globalThis.clearInterval = globalThis.clearTimeout;
  AbortSignal.timeout = (ms) => {
    const controller = new AbortController();
    const abort = () => controller.abort(new DOMException("The operation was aborted due to timeout", "TimeoutError"));
    startTimer(abort, ms, { abortsOnly: true });
    return controller.signal;
  };
  scheduler.wait = (ms, { signal } = {}) =>
    new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const id = startTimer(resolve, ms);
      signal?.addEventListener("abort", () => {
        cancel(id);
        reject(signal.reason);
      });
    });
}
