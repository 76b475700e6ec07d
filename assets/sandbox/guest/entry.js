// Runs in the app's isolate, around its unchanged modules.
import { WorkerEntrypoint } from "cloudflare:workers";
import { describeWork, forgetCalls, invoke, waitForQuiet, watchWaitUntil } from "./activity.js";
import { installBindings } from "./bindings.js";
import { noteBindings, noteStubs } from "./calls.js";
import { forgetTimers, installClock, setOffset } from "./clock.js";
import { Invocation } from "./invocation.js";
import { clearLedger, hinder, openEntry, takeEntries } from "./ledger.js";
import { limitKeyDerivation } from "./limits.js";
import { captureLogs, describe, log, takeLines } from "./logs.js";
import { watchFetch, watchSocketListeners } from "./network.js";
import { registerObjects, runAlarm } from "./objects.js";
import { world } from "./world.js";

let handlers;
const thrownByApp = new Set();

function handle(kind, name, event, env, ctx) {
  const invocation = new Invocation(kind, false);
  const entry = openEntry(invocation, kind === "request" ? event : undefined);
  const keepAlive = ctx.waitUntil.bind(ctx);
  watchWaitUntil(ctx, invocation);
  const result = invoke(invocation, async () => {
    if (typeof handlers?.[name] !== "function") throw new Error(`The Worker exports no ${name}() handler.`);
    const answer = await handlers[name](event, env, ctx);
    if (kind === "request" && !(answer instanceof Response)) throw new TypeError("fetch() did not return a Response.");
    entry.status = answer?.status;
    return answer;
  });
  // A client that hangs up must not leave the invocation open for ever.
  keepAlive(result.catch((error) => thrownByApp.add(error?.message)));
  return result;
}

export default {
  fetch: (request, env, ctx) => handle("request", "fetch", request, env, ctx),
  queue: (batch, env, ctx) => handle("queue", "queue", batch, env, ctx),
  scheduled: (controller, env, ctx) => handle("cron", "scheduled", controller, env, ctx),
};

export class SandboxControl extends WorkerEntrypoint {
  /** The app is imported only now, so that its global scope already sees the world's clock and secrets. */
  async start({ layout, secrets, offset, frozen, dropWrites, slowStorage, memory }) {
    Object.assign(world, { outside: this.env.SANDBOX_OUTSIDE, dropWrites, slowStorage, memory });
    delete this.env.SANDBOX_OUTSIDE;
    captureLogs();
    installClock(frozen);
    setOffset(offset);
    watchFetch();
    watchSocketListeners();
    limitKeyDerivation();
    installBindings(this.env, layout, secrets);
    noteBindings(this.env);
    try {
      const app = await import(`../${layout.main}`);
      registerObjects(app, layout.objects);
      for (const { name, className } of layout.objects) noteStubs(this.env[name], name, app[className]);
      handlers = app.default;
      return {};
    } catch (error) {
      return { error: describe(error) };
    }
  }

  reset({ offset, memory }) {
    forgetTimers();
    forgetCalls();
    clearLedger();
    takeLines();
    setOffset(offset);
    world.memory = memory;
  }

  async status({ waitUntilQuiet }) {
    const state = waitUntilQuiet ? await waitForQuiet() : "busy";
    return { state, ...describeWork(), memory: world.memory, lines: takeLines() };
  }

  setOffset({ offset }) {
    setOffset(offset);
  }

  activity() {
    return takeEntries();
  }

  hinder(hindrance) {
    hinder(hindrance);
  }

  setSlowStorage({ slowStorage }) {
    world.slowStorage = slowStorage;
  }

  ringAlarm({ id }) {
    return runAlarm(this.env, id).catch((error) => log("uncaught", error));
  }

  requestFailed(message) {
    if (!thrownByApp.has(message)) log("uncaught", message);
  }
}
