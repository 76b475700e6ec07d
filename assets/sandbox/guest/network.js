import { trackCall, trackHungCall } from "./activity.js";
import { noteFetch } from "./calls.js";
import { realSleep } from "./clock.js";
import { countSubrequest } from "./limits.js";
import { log } from "./logs.js";
import { wakeSandbox } from "./world.js";

const FAILURE_HEADER = "x-sandbox-failure";
const HOUR_MS = 3_600_000;

function neverAnswer(signal) {
  return new Promise((_resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason));
    // Without something real to wait for, workerd would end the request as deadlocked.
    realSleep(HOUR_MS);
    wakeSandbox();
  });
}

/** workerd sends every call to the sandbox. This only acts out the failures that a reply asks for. */
export function watchFetch() {
  const realFetch = fetch.bind(globalThis);
  globalThis.fetch = async (input, init) => {
    countSubrequest();
    const request = new Request(input, init);
    const response = noteFetch(request) ?? (await trackCall(() => realFetch(request)));
    const failure = response.headers.get(FAILURE_HEADER);
    if (failure === "hang") return trackHungCall(() => neverAnswer(request.signal));
    if (failure === "refuse") throw new Error("Network connection lost.");
    return response;
  };
}

/** What a listener on an accepted socket throws reaches no handler, so it is logged here. */
export function watchSocketListeners() {
  const wrappers = new WeakMap();
  const { addEventListener: add, removeEventListener: remove } = EventTarget.prototype;
  WebSocket.prototype.addEventListener = function (type, listener, options) {
    if (typeof listener === "function" && !wrappers.has(listener)) {
      wrappers.set(listener, function (event) {
        try {
          return listener.call(this, event);
        } catch (error) {
          log("uncaught", error);
          throw error;
        }
      });
    }
    return add.call(this, type, wrappers.get(listener) ?? listener, options);
  };
  WebSocket.prototype.removeEventListener = function (type, listener, options) {
    return remove.call(this, type, wrappers.get(listener) ?? listener, options);
  };
}
