import { readFileSync, rmSync } from "node:fs";
import type { DatabaseSync } from "node:sqlite";
import { ifRefused } from "../deploy/api.ts";
import { countOf, withSqlite } from "./sqlite.ts";
import { incomplete, type Saved, type StoreJob } from "./stores.ts";
import { download } from "./transfer.ts";

type Key = { name: string; expiration?: number; metadata?: unknown };
export type KvEntry = { key: string; value: Uint8Array; expiration: number | null; metadata: string | null };
type Namespace = Pick<StoreJob, "account" | "store">;

const READ_AT_ONCE = 100;
const WRITE_AT_ONCE = 1000;
const WRITE_BYTES = 8_000_000;
/** KV refuses an expiry that is less than a minute away, and a batch takes time to arrive. */
const SHORTEST_LIFE_SECONDS = 90;

const pathOf = ({ store }: Namespace): string => `/storage/kv/namespaces/${store.id}`;
const keyPages = (job: Namespace) => job.account.pages<Key>(`${pathOf(job)}/keys?limit=1000`);

export async function countKeys(job: Namespace): Promise<number> {
  let count = 0;
  for await (const keys of keyPages(job)) count += keys.length;
  return count;
}

/** The bulk call reads only text, and 25 MB at most. What it cannot give exactly is left out. */
async function readTexts(job: StoreJob, keys: readonly Key[]): Promise<Map<string, string>> {
  const answer = await job.account
    .ask<{ values: Record<string, unknown> }>(`${pathOf(job)}/bulk/get`, { keys: keys.map(({ name }) => name) })
    .catch(ifRefused);
  return new Map(
    Object.entries(answer?.values ?? {}).flatMap(([key, value]) =>
      typeof value === "string" && !value.includes("\uFFFD") ? [[key, value]] : [],
    ),
  );
}

/** Undefined for a key that has gone since it was listed. */
async function readBytes(job: StoreJob, key: string): Promise<Uint8Array | undefined> {
  const [path, file] = [`${pathOf(job)}/values/${encodeURIComponent(key)}`, `${job.file}.value`];
  try {
    return (await download(job.account, { path, file, signal: job.signal })) ? readFileSync(file) : undefined;
  } finally {
    rmSync(file, { force: true });
  }
}

export const saveNamespace = (job: StoreJob): Promise<Saved> =>
  withSqlite(job.file, "write", async (db) => {
    db.exec("BEGIN; CREATE TABLE entries (key TEXT PRIMARY KEY, value BLOB, expiration INTEGER, metadata TEXT)");
    const insert = db.prepare("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)");
    for await (const page of keyPages(job)) {
      for (let start = 0; start < page.length; start += READ_AT_ONCE) {
        const keys = page.slice(start, start + READ_AT_ONCE);
        const texts = await readTexts(job, keys);
        for (const { name, expiration = null, metadata } of keys) {
          const text = texts.get(name);
          const value = text === undefined ? await readBytes(job, name) : Buffer.from(text);
          if (value) insert.run(name, value, expiration, metadata === undefined ? null : JSON.stringify(metadata));
        }
      }
    }
    db.exec("COMMIT");
    return { count: countOf(db, "entries"), notes: [] };
  });

const LASTING = "(expiration IS NULL OR expiration > ?)";
const soonest = (): number => Date.now() / 1000 + SHORTEST_LIFE_SECONDS;

/** Those that have not expired since. */
export function* kvEntries(db: DatabaseSync): Generator<KvEntry> {
  const entries = db.prepare(
    `SELECT key, ifnull(value, X'') AS value, expiration, metadata FROM entries WHERE ${LASTING}`,
  );
  yield* entries.iterate(soonest()) as Iterable<KvEntry>;
}

/** A bulk call succeeds even when some of its keys fail. */
function requireAll({ store }: Namespace, answer: unknown): void {
  const failed = (answer as { unsuccessful_keys?: string[] } | null | undefined)?.unsuccessful_keys?.length;
  if (failed || answer === undefined) throw incomplete(store, `Cloudflare did not take ${failed ?? "the"} key(s)`);
}

/** Writes the backup's keys, then deletes the others. It is safe to repeat. */
export const restoreNamespace = (job: StoreJob): Promise<void> =>
  withSqlite(job.file, "read", async (db) => {
    let [batch, filled] = [[] as object[], 0];
    async function send(): Promise<void> {
      if (batch.length > 0) requireAll(job, await job.account.change("PUT", `${pathOf(job)}/bulk`, batch));
      [batch, filled] = [[], 0];
    }
    for (const { key, value, expiration, metadata } of kvEntries(db)) {
      const extras = { ...(expiration && { expiration }), ...(metadata && { metadata: JSON.parse(metadata) }) };
      batch.push({ key, value: Buffer.from(value).toString("base64"), base64: true, ...extras });
      filled += value.length;
      if (batch.length >= WRITE_AT_ONCE || filled >= WRITE_BYTES) await send();
    }
    await send();
    const held = db.prepare(`SELECT 1 FROM entries WHERE key = ? AND ${LASTING}`);
    for await (const page of keyPages(job)) {
      const others = page.map(({ name }) => name).filter((name) => !held.get(name, soonest()));
      if (others.length > 0) requireAll(job, await job.account.ask(`${pathOf(job)}/bulk/delete`, others));
    }
  });
