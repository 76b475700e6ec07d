// Puts the ledger in front of everything that can fail in production.
import { noteCall, pageSize } from "./ledger.js";

const SQL_WRITE = /^\s*(?:insert|update|delete|replace)\b|^\s*with\b.*\b(?:insert|update|delete)\b/is;
/** By the name of workerd's class. */
const STORES = {
  KvNamespace: { kind: "kv", methods: ["get", "getWithMetadata", "put", "delete", "list"] },
  R2Bucket: { kind: "r2", methods: ["get", "head", "put", "delete", "list"] },
  WorkerQueue: { kind: "queue", methods: ["send", "sendBatch"] },
};
const WRITING_METHODS = ["put", "delete", "deleteAll", "send", "sendBatch"];
/** What KV and R2 list at a time unless they are asked for less. */
const FULL_PAGE = 1000;
const LABEL_LENGTH = 240;

const lostConnection = (kind) => new Error(`${kind === "d1" ? "D1_ERROR: " : ""}Network connection lost.`);
const oneLine = (sql) => String(sql).replace(/\s+/g, " ").trim().slice(0, LABEL_LENGTH);

/** `rejects`: the method fails as a promise does. Otherwise it throws at once. */
function intercept(target, method, describe, rejects = true) {
  const real = target[method];
  target[method] = function (...args) {
    const call = describe.call(this, ...args);
    if (!noteCall(call)) return Reflect.apply(real, this, args);
    if (rejects) return Promise.reject(lostConnection(call.kind));
    throw lostConnection(call.kind);
  };
}

/** The largest number that a statement's LIMIT may stand for. */
function limitOf({ statement, params = [] }) {
  const limits = [...statement.matchAll(/\blimit\s+(?:(\d+)|\?)/gi)];
  const numbers = limits.flatMap(([, written]) => (written ? [Number(written)] : params));
  return Math.max(0, ...numbers.filter((number) => Number.isInteger(number) && number <= FULL_PAGE + 1));
}

function noteDatabase(database, name) {
  const describe = (statements) => ({
    kind: "d1",
    label: `${name}: ${statements.map(({ statement }) => oneLine(statement)).join("; ")}`,
    writes: statements.some(({ statement }) => SQL_WRITE.test(statement)),
    limit: Math.max(0, ...statements.map(limitOf)),
  });
  for (const method of ["first", "run", "all", "raw"]) {
    intercept(Object.getPrototypeOf(database.prepare("SELECT 1")), method, function () {
      return describe([this]);
    });
  }
  intercept(database, "batch", (statements) => describe([...statements].filter((item) => item?.statement)));
  intercept(database, "exec", (sql) => describe([{ statement: String(sql) }]));
}

/** Both stores may give fewer keys than were asked for, so a short page is one that production could send. */
function shrinkPages(store) {
  const list = store.list.bind(store);
  store.list = (options) =>
    list(pageSize() && !(options?.limit < FULL_PAGE) ? { ...options, limit: pageSize() } : options);
}

function noteMethods(target, { name, kind, methods }) {
  if (methods.includes("list")) shrinkPages(target);
  for (const method of methods) {
    intercept(target, method, (options) => ({
      kind,
      label: `${name}.${method}()`,
      writes: WRITING_METHODS.includes(method),
      limit: (method === "list" && options?.limit < FULL_PAGE && options.limit) || 0,
    }));
  }
}

export function noteBindings(env) {
  for (const [name, binding] of Object.entries(env)) {
    const type = binding?.constructor?.name;
    if (type === "D1Database") noteDatabase(binding, name);
    if (Object.hasOwn(STORES, type)) noteMethods(binding, { name, ...STORES[type] });
  }
}

/** A call to an object can fail on its way there. Whether it writes shows in the object's own calls. */
export function noteStubs(namespace, name, AppClass) {
  const methods = Object.entries(Object.getOwnPropertyDescriptors(AppClass.prototype))
    .filter(([method, { value }]) => typeof value === "function" && method !== "constructor")
    .map(([method]) => method);
  for (const getter of ["get", "getByName"]) {
    const get = namespace[getter].bind(namespace);
    namespace[getter] = (...args) => {
      const stub = get(...args);
      for (const method of methods.filter((method) => typeof stub[method] === "function")) {
        Object.defineProperty(stub, method, { value: stub[method], writable: true });
        intercept(stub, method, () => ({ kind: "durable_object", label: `${name}.${method}()`, writes: false }));
      }
      return stub;
    };
  }
}

/** An object need not await its writes, so these throw at once: only code that catches the fault goes on. */
export function noteObjectStorage(storage, name) {
  const call = (label, writes) => ({ kind: "object_storage", label: `${name}'s ${label}`, writes });
  const query = (sql, ...params) => ({
    ...call(`storage: ${oneLine(sql)}`, SQL_WRITE.test(sql)),
    limit: limitOf({ statement: String(sql), params }),
  });
  intercept(storage.sql, "exec", query, false);
  for (const method of ["put", "delete", "deleteAll"]) {
    intercept(storage, method, () => call(`storage.${method}()`, true), false);
  }
  for (const method of ["put", "delete"])
    intercept(storage.kv, method, () => call(`storage.kv.${method}()`, true), false);
}

/** Gives the answer that an outbound call gets in place of its own, if it is the one to fail. */
export function noteFetch({ method, url }) {
  const label = `${method} ${new URL(url).host}`;
  const how = noteCall({ kind: "outbound", label, writes: !["GET", "HEAD"].includes(method) });
  if (how === "throws") throw lostConnection("outbound");
  return how && Response.json({ error: "Service unavailable" }, { status: 503 });
}
