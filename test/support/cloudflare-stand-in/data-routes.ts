import { hash, randomUUID } from "node:crypto";
import { type Account, bodyOf, type Call, found, Page, Refusal, type Routes } from "./account.ts";
import type { Runtime } from "./runtime.ts";
import { finders } from "./storage-routes.ts";

const LONGEST_STATEMENT = 100_000;
const KV = "/storage/kv/namespaces/*";
const HTTP_METADATA = {
  contentType: "content-type",
  contentLanguage: "content-language",
  contentDisposition: "content-disposition",
  contentEncoding: "content-encoding",
  cacheControl: "cache-control",
  cacheExpiry: "expires",
};

function sqlFailed(error: Error): never {
  throw new Refusal(400, 7500, error.message);
}

function atMost<Item>(items: Item[], most: number): Item[] {
  if (items.length > most) throw new Refusal(400, 10001, `At most ${most} keys can be named at once.`);
  return items;
}

const bytesOf = (value: string | null, code: number): Response =>
  new Response(Buffer.from(found(value ?? undefined, code, "key"), "base64"));

/** Reads and writes what D1, KV and R2 hold. */
export function dataRoutes(account: Account, runtime: Runtime): Routes {
  const { database, namespace, bucket } = finders(account);
  const inKv = (call: Call, operation: string, input: unknown) => runtime.data(namespace(call).id, operation, input);
  const inR2 = (call: Call, operation: string, input: unknown) => runtime.data(bucket(call).name, operation, input);
  const pageOf = ({ query }: Call, size: string) => ({
    limit: Math.min(Number(query.get(size) ?? 20), account.longestPage),
    cursor: query.get("cursor") ?? undefined,
  });
  const uploads = new Map<string, string>();

  /** All of a file, or none of it. */
  async function ingest(uuid: string, sql: string): Promise<object> {
    const statements = await runtime.split(sql);
    if (statements.some((each) => Buffer.byteLength(each) > LONGEST_STATEMENT)) throw new Error("SQLITE_TOOBIG");
    await runtime.batch(uuid, statements);
    const meta = { duration: 0, rows_read: 0, rows_written: 0, size_after: 0 };
    return { status: "complete", result: { num_queries: statements.length, final_bookmark: "imported", meta } };
  }

  return {
    async "POST /d1/database/*/query"(call) {
      return runtime.query(database(call).uuid, (await bodyOf<{ sql: string }>(call)).sql).catch(sqlFailed);
    },
    async "POST /d1/database/*/raw"(call) {
      const { sql } = await bodyOf<{ sql: string }>(call);
      return [{ results: await runtime.data(database(call).uuid, "raw", sql).catch(sqlFailed) }];
    },
    async "POST /d1/database/*/import"(call) {
      const { action, filename = randomUUID() } = await bodyOf<{ action: string; filename?: string }>(call);
      if (action === "init") return { filename, upload_url: new URL(`/signed/${filename}`, call.request.url) };
      const ended = await ingest(database(call).uuid, found(uploads.get(filename), 7400, "upload")).catch((error) => ({
        status: "error",
        errors: [error.message],
      }));
      return { success: true, messages: [], ...ended };
    },
    async "PUT /signed/*"({ params: [filename = ""], request }) {
      const bytes = Buffer.from(await request.arrayBuffer());
      uploads.set(filename, bytes.toString());
      return new Response(null, { headers: { etag: `"${hash("md5", bytes)}"` } });
    },
    "GET /d1/database/*/time_travel/bookmark": (call) => database(call) && { bookmark: runtime.bookmark() },

    async [`GET ${KV}/keys`](call) {
      const { keys, cursor = "" } = await inKv(call, "listKeys", pageOf(call, "limit"));
      return new Page(keys, { cursor });
    },
    [`GET ${KV}/values/*`]: async (call) => bytesOf(await inKv(call, "readValue", call.params[1]), 10009),
    async [`POST ${KV}/bulk/get`](call) {
      return { values: await inKv(call, "readTexts", atMost((await bodyOf<{ keys: string[] }>(call)).keys, 100)) };
    },
    async [`PUT ${KV}/bulk`](call) {
      await inKv(call, "putValues", atMost(await bodyOf<unknown[]>(call), 10_000));
      return { unsuccessful_keys: [] };
    },
    async [`POST ${KV}/bulk/delete`](call) {
      await inKv(call, "remove", atMost(await bodyOf<unknown[]>(call), 10_000));
      return { unsuccessful_keys: [] };
    },

    async "GET /r2/buckets/*/objects"(call) {
      const { objects, cursor } = await inR2(call, "listObjects", pageOf(call, "per_page"));
      return new Page(objects, { cursor, is_truncated: cursor !== undefined });
    },
    "GET /r2/buckets/*/objects/**": async (call) => bytesOf(await inR2(call, "readObject", call.params[1]), 10007),
    "DELETE /r2/buckets/*/objects/**": (call) => inR2(call, "remove", [call.params[1]]),
    async "PUT /r2/buckets/*/objects/**"(call) {
      const { headers } = call.request;
      const http = Object.entries(HTTP_METADATA).map(([name, header]) => [name, headers.get(header) ?? undefined]);
      return inR2(call, "putObject", {
        key: call.params[1],
        value: Buffer.from(await call.request.arrayBuffer()).toString("base64"),
        http: Object.fromEntries(http),
        custom: JSON.parse(headers.get("cf-r2-custom-metadata") ?? "{}"),
      });
    },
  };
}
