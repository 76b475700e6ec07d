import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { convertV4MiniflareOptions, Miniflare, Response as WorkerResponse } from "miniflare";
import { type Account, liveVersion, queuesReadBy, type Version } from "./account.ts";

const DATE = "2026-01-01";
const WORKER_HEADER = "x-stand-in-worker";

const helper = (name: string, script: string, rest: object = {}) => ({
  name,
  script,
  modules: true,
  compatibilityDate: DATE,
  ...rest,
});

const FRONT = readFileSync(join(import.meta.dirname, "front.js"), "utf8");
const TAIL = `export default { tail: (traces, env) => env.HEARD.fetch("http://tail/", { method: "POST", body: JSON.stringify(traces) }) };`;
const NO_WAY_OUT = `export default { fetch: () => new Response("The stand-in has no network.", { status: 502 }) };`;
const SCRIPTED_AI = `import { WorkerEntrypoint } from "cloudflare:workers";
export default class extends WorkerEntrypoint { run(model) { return { response: "scripted answer from " + model }; } }`;

function workerOptions(name: string, version: Version, account: Account, root: string) {
  const bound = (types: string[], value: (binding: Version["bindings"][number]) => unknown) =>
    Object.fromEntries(
      version.bindings.filter(({ type }) => types.includes(type)).map((each) => [each.name, value(each)]),
    );
  const serveAsset = ({ url }: { url: string }) => {
    const asset = version.assets[decodeURIComponent(new URL(url).pathname)];
    return new WorkerResponse(asset?.bytes, {
      status: asset ? 200 : 404,
      headers: asset && { "content-type": asset.type },
    });
  };
  const consumed = queuesReadBy(account, name);
  const paths = [...new Set([version.main, ...Object.keys(version.modules)])];
  return {
    name,
    compatibilityDate: version.compatibilityDate,
    compatibilityFlags: version.compatibilityFlags,
    modulesRoot: root,
    modules: paths.map((path) => ({ type: "ESModule", path: join(root, path), contents: version.modules[path] })),
    outboundService: "no-way-out",
    tails: [`tail-${name}`],
    bindings: bound(["plain_text", "secret_text", "json"], (each) => each.text ?? each.json),
    d1Databases: bound(["d1"], (each) => each.database_id),
    kvNamespaces: bound(["kv_namespace"], (each) => each.namespace_id),
    r2Buckets: bound(["r2_bucket"], (each) => each.bucket_name),
    durableObjects: bound(["durable_object_namespace"], (each) => ({ className: each.class_name, useSQLite: true })),
    queueProducers: bound(["queue"], (each) => ({ queueName: each.queue_name })),
    queueConsumers: Object.fromEntries(consumed.map(({ queue_name }) => [queue_name, { maxBatchTimeout: 0 }])),
    ratelimits: bound(["ratelimit"], ({ namespace_id, simple }) => ({ namespace_id, simple })),
    serviceBindings: { ...bound(["assets"], () => serveAsset), ...bound(["ai"], () => "scripted-ai") },
  };
}

/** One workerd that holds the account's data and runs each Worker's live version. It restarts when those change. */
export function createRuntime(account: Account, traced: (worker: string, trace: unknown) => void) {
  const root = mkdtempSync(join(tmpdir(), "workerwright-stand-in-"));
  let miniflare: Miniflare | undefined;
  let loaded = "";
  let [bookmarks, written] = [0, false];
  let queue: Promise<unknown> = Promise.resolve();

  async function current(): Promise<Miniflare> {
    const live = [...account.workers].flatMap(([name, worker]) => {
      const version = liveVersion(worker);
      return version ? [{ name, version }] : [];
    });
    const shape = JSON.stringify([
      account.databases,
      account.namespaces,
      account.buckets,
      account.queues,
      live.map(({ version }) => version.id),
    ]);
    if (miniflare && shape === loaded) return miniflare;
    const front = helper("front", FRONT, {
      d1Databases: Object.fromEntries(account.databases.map(({ uuid }) => [uuid, uuid])),
      kvNamespaces: account.namespaces.map(({ id }) => id),
      r2Buckets: account.buckets.map(({ name }) => name),
      serviceBindings: Object.fromEntries(live.map(({ name }) => [`worker:${name}`, name])),
    });
    const hearing = (worker: string) => async (request: { json(): Promise<unknown> }) => {
      for (const trace of (await request.json()) as unknown[]) traced(worker, trace);
      return new WorkerResponse();
    };
    const workers = [
      front,
      helper("no-way-out", NO_WAY_OUT),
      helper("scripted-ai", SCRIPTED_AI),
      ...live.map(({ name }) => helper(`tail-${name}`, TAIL, { serviceBindings: { HEARD: hearing(name) } })),
      ...live.map(({ name, version }) => workerOptions(name, version, account, root)),
    ];
    const shared = { host: "127.0.0.1", port: 0, cf: false, resourcePersistencePath: root, handleStructuredLogs() {} };
    // Bindings arrive as JSON, so their shapes are known to Miniflare's own validation and not to the compiler.
    const options = convertV4MiniflareOptions({ ...shared, workers } as Parameters<
      typeof convertV4MiniflareOptions
    >[0]);
    if (miniflare) await miniflare.setOptions(options);
    else miniflare = new Miniflare(options);
    loaded = shape;
    return miniflare;
  }

  /** One at a time, so that a restart never cuts a request short. */
  function use<Result>(work: (running: Miniflare) => Promise<Result>): Promise<Result> {
    const result = queue.then(current).then(work);
    queue = result.catch(() => {});
    return result;
  }

  /** One of the operations in front.js, on the store with this id. */
  const data = (store: string, operation: string, input: unknown) =>
    use(async (running) => {
      const body = JSON.stringify({ store, operation, input });
      const { result, error } = JSON.parse(
        await (await running.dispatchFetch("http://front/", { method: "POST", body })).text(),
      );
      if (error) throw new Error(error);
      return result ?? null;
    });
  const split = async (sql: string): Promise<string[]> => (await import("wrangler")).unstable_splitSqlQuery(sql);

  /** The statements run as one transaction, as a migration file does. */
  function batch(database: string, statements: string[]): Promise<{ results: unknown[] }[]> {
    written ||= statements.some((sql) => !sql.startsWith("SELECT"));
    return data(database, "batch", statements);
  }

  return {
    data,
    split,
    batch,
    query: async (database: string, sql: string) => batch(database, await split(sql)),
    /** It moves on only when something may have been written. */
    bookmark(): string {
      if (written) bookmarks += 1;
      written = false;
      return `bookmark-${bookmarks}`;
    },
    fetch: (worker: string, request: Request) =>
      use(async (running) => {
        const headers = { ...Object.fromEntries(request.headers), [WORKER_HEADER]: worker };
        written ||= request.method !== "GET";
        const body = request.body && (await request.arrayBuffer());
        const answer = await running.dispatchFetch(request.url, {
          method: request.method,
          headers,
          body,
          redirect: "manual",
        });
        const bytes = await answer.arrayBuffer();
        return new Response(bytes.byteLength > 0 ? bytes : null, {
          status: answer.status,
          headers: [...answer.headers],
        });
      }),
    async close() {
      await queue;
      await miniflare?.dispose().catch(() => {});
      rmSync(root, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
export type Runtime = ReturnType<typeof createRuntime>;
