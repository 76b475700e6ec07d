import { WorkerEntrypoint } from "cloudflare:workers";
import unsafe from "workerd:unsafe";
import { current, currentDatabase } from "./current.js";
import { dumpKv, dumpR2 } from "./dump.js";
import { OBJECT_LEDGER } from "./sql-object.js";

const FALLS_ASLEEP_MS = 3000;

function toDelivery({ id, sentAt, attempts, body, contentType }) {
  const bytes = Uint8Array.fromBase64(body);
  const message = { id, timestamp: new Date(sentAt), attempts };
  if (contentType === "bytes") return { ...message, body: bytes.buffer };
  if (contentType === "text") return { ...message, body: new TextDecoder().decode(bytes) };
  if (contentType === "json") return { ...message, body: JSON.parse(new TextDecoder().decode(bytes)) };
  return { ...message, serializedBody: bytes.buffer };
}

const readerOf = (env, id) => env.SQL.get(env.SQL.idFromString(id));

const operations = {
  async start(env, { migrations, ...settings }) {
    Object.assign(current, { offset: settings.offset, frozen: settings.frozen, dropWrites: settings.dropWrites });
    const failure = migrations.length > 0 ? await currentDatabase(env).migrate(migrations) : {};
    if (failure.error) return { migration: failure.name, error: failure.error };
    return env.CONTROL.start(settings);
  },
  /** Closes the files of every store and object, so that they can be replaced. */
  releaseStorage: () => unsafe.abortAllDurableObjects(),
  async reset(env, { migrations, offset, memory }) {
    current.offset = offset;
    if (migrations.length > 0) await currentDatabase(env).migrate(migrations);
    return env.CONTROL.reset({ offset, memory });
  },
  /** An object with a timer, or a socket that it accepted itself, stays awake, as it does in production. */
  hibernate: () =>
    Promise.race([
      unsafe.evictAllDurableObjects({ webSockets: "hibernate" }).then(() => true),
      scheduler.wait(FALLS_ASLEEP_MS).then(() => false),
    ]),
  status: (env, input) => env.CONTROL.status(input),
  setOffset(env, input) {
    current.offset = input.offset;
    return env.CONTROL.setOffset(input);
  },
  setSlowStorage: (env, input) => env.CONTROL.setSlowStorage(input),
  activity: (env) => env.CONTROL.activity(),
  hinder: (env, input) => env.CONTROL.hinder(input),
  alarm: (env, input) => env.CONTROL.ringAlarm(input),
  cron: (env, { cron, at }) => env.APP.scheduled({ cron, scheduledTime: new Date(at) }),
  deliver: (env, { queue, messages }) => env.APP.queue(queue, messages.map(toDelivery)),
  query: (env, { sql }) => currentDatabase(env).query(sql),
  dumpTables: (env) => currentDatabase(env).tables(),
  dumpKv: (env, { store }) => dumpKv(env[store]),
  dumpR2: (env, { store }) => dumpR2(env[store]),
  async put(env, { store, key, options }, body) {
    const expiry = options.httpMetadata?.cacheExpiry;
    if (expiry) options.httpMetadata.cacheExpiry = new Date(expiry);
    await env[store].put(key, body ?? "", options);
  },
  /** An app's object is read from a copy of its file, so that none of the app's code runs. */
  readerIds: (env, { count }) => Array.from({ length: count }, () => env.SQL.newUniqueId().toString()),
  readObjects: (env, { ids }) => Promise.all(ids.map((id) => readerOf(env, id).contents())),
  /** Gives the first failure. */
  async migrateObjects(env, { ids, migrations }) {
    const results = await Promise.all(ids.map((id) => readerOf(env, id).migrate(migrations, OBJECT_LEDGER)));
    return results.find(({ error }) => error);
  },
  objectTables: (env, { id }) => readerOf(env, id).tables(),
};

export class Control extends WorkerEntrypoint {
  async fetch(request) {
    if (request.headers.get("x-sandbox-token") !== this.env.TOKEN) return new Response(null, { status: 403 });
    const url = new URL(request.url);
    const operation = operations[url.pathname.slice(1)];
    try {
      // Where the body is bytes, the input comes in the address.
      const input = url.searchParams.has("input") ? JSON.parse(url.searchParams.get("input")) : await request.json();
      return Response.json((await operation(this.env, input, request.body)) ?? {});
    } catch (error) {
      return new Response(error.message, { status: 500 });
    }
  }
}
