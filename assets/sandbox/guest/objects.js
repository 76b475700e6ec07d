import { DurableObject } from "cloudflare:workers";
import { invoke, watchWaitUntil } from "./activity.js";
import { noteObjectStorage } from "./calls.js";
import { now } from "./clock.js";
import { Invocation } from "./invocation.js";
import { wakeSandbox, world } from "./world.js";

const ALARM_RETRIES = 6;
const FIRST_RETRY_MS = 2000;
const ROW_WRITE = /^\s*(?:insert|update|delete|replace|with)\b/i;

const classes = new Map();

/** Alarms live on the sandbox's clock, not in workerd's scheduler. */
function takeOverAlarms(ctx, binding, hasHandler) {
  const { alarms } = world.memory;
  const id = ctx.id.toString();
  const methods = {
    getAlarm: async () => alarms[id]?.at ?? null,
    deleteAlarm: async () => void delete alarms[id],
    async setAlarm(time) {
      const at = Number(time);
      if (!(at > 0)) throw new TypeError("setAlarm() needs a time after 1970, as a Date or in milliseconds.");
      if (!hasHandler) throw new TypeError("A Durable Object class needs an alarm() handler to call setAlarm().");
      if (world.dropWrites === binding) return;
      alarms[id] = { binding, name: ctx.id.name, at, retries: 0 };
      wakeSandbox();
    },
  };
  const { storage } = ctx;
  const transaction = storage.transaction.bind(storage);
  const deleteAll = storage.deleteAll.bind(storage);
  Object.assign(storage, methods, {
    transaction: (work, options) => transaction((txn) => work(Object.assign(txn, methods)), options),
    deleteAll(options) {
      delete alarms[id];
      return deleteAll(options);
    },
  });
}

function dropWrites(storage) {
  const { sql, kv } = storage;
  const exec = sql.exec.bind(sql);
  storage.put = async () => {};
  kv.put = () => {};
  sql.exec = (query, ...values) => {
    if (!ROW_WRITE.test(query)) return exec(query, ...values);
    const undo = new Error("undo");
    let cursor;
    let rows;
    try {
      storage.transactionSync(() => {
        cursor = exec(query, ...values);
        rows = cursor.toArray();
        throw undo;
      });
    } catch (error) {
      if (error !== undo) throw error;
    }
    const { columnNames, rowsRead, rowsWritten } = cursor;
    return Object.assign(rows.values(), { columnNames, rowsRead, rowsWritten, one: () => rows[0] });
  };
}

function watchedClass(AppClass, binding) {
  class Watched extends AppClass {
    #id;

    constructor(ctx, env) {
      takeOverAlarms(ctx, binding, "alarm" in AppClass.prototype);
      watchWaitUntil(ctx);
      if (world.dropWrites === binding) dropWrites(ctx.storage);
      noteObjectStorage(ctx.storage, binding);
      super(ctx, env);
      this.#id = ctx.id.toString();
    }

    async __runAlarm() {
      const { alarms } = world.memory;
      const alarm = alarms[this.#id];
      if (!(alarm?.at <= now())) return;
      delete alarms[this.#id];
      const { retries, at } = alarm;
      const info = { retryCount: retries, isRetry: retries > 0, scheduledTime: at };
      try {
        await invoke(new Invocation("alarm", true), () => this.alarm(info));
      } catch {
        if (retries >= ALARM_RETRIES) return;
        alarms[this.#id] ??= { ...alarm, at: now() + FIRST_RETRY_MS * 2 ** retries, retries: retries + 1 };
      }
    }
  }
  for (const method of ["webSocketMessage", "webSocketClose", "webSocketError"]) {
    const handler = AppClass.prototype[method];
    if (!handler) continue;
    Watched.prototype[method] = function (...args) {
      if (Invocation.current) return handler.apply(this, args);
      return invoke(new Invocation("socket", true), () => handler.apply(this, args));
    };
  }
  return Watched;
}

export function registerObjects(app, objects) {
  for (const { name, className } of objects) {
    if (typeof app[className] !== "function") {
      throw new Error(`The binding ${name} names the class ${className}, which the entry module does not export.`);
    }
    classes.set(className, watchedClass(app[className], name));
  }
}

/** workerd wants its classes before the app is imported. Constructing this one yields an object of the app's. */
export const objectClass = (className) =>
  class extends DurableObject {
    constructor(ctx, env) {
      super(ctx, env);
      // biome-ignore lint/correctness/noConstructorReturn: standing in for the app's class is this one's whole job
      return new (classes.get(className))(ctx, env);
    }
  };

export async function runAlarm(env, id) {
  const alarm = world.memory.alarms[id];
  if (!alarm) return;
  const namespace = env[alarm.binding];
  try {
    const objectId = alarm.name === undefined ? namespace.idFromString(id) : namespace.idFromName(alarm.name);
    await namespace.get(objectId).__runAlarm();
  } catch (error) {
    // The object could not even be made. Left in place, its alarm would be due for ever.
    if (world.memory.alarms[id] === alarm) delete world.memory.alarms[id];
    throw error;
  }
}
