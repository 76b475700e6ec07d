import { mkdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import type { DatabaseSync } from "node:sqlite";
import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import { allEnded } from "../../domain/all-ended.ts";
import { FactoryError } from "../../domain/errors.ts";
import { digestOf } from "./manifest.ts";
import { countOf, withSqlite } from "./sqlite.ts";
import { incomplete, type Saved, type StoreJob } from "./stores.ts";
import { download, upload } from "./transfer.ts";

type Metadata = Record<string, string>;
type Listed = { key: string; size: number; etag: string; http_metadata?: Metadata; custom_metadata?: Metadata };
type Row = { key: string; size: number; etag: string; sha256: string; http: string; custom: string };
export type SavedObject = Omit<Row, "http" | "custom"> & { file: string; http: Metadata; custom: Metadata };
type Bucket = Pick<StoreJob, "account" | "store">;

const AT_ONCE = 4;
/** The most that Cloudflare's API takes in one upload. */
const LARGEST_UPLOAD = 300 * 1024 * 1024;
const HEADERS: Record<string, string> = {
  contentType: "content-type",
  contentLanguage: "content-language",
  contentDisposition: "content-disposition",
  contentEncoding: "content-encoding",
  cacheControl: "cache-control",
  cacheExpiry: "expires",
};

const listPath = ({ store }: Bucket): string => `/r2/buckets/${store.name}/objects`;
const objectPages = (job: Bucket) => job.account.pages<Listed>(`${listPath(job)}?per_page=1000`);

/** The API wants a key's slashes as they are, so `..` in one would lead to another object, or out of the bucket. */
function objectPath(job: Bucket, key: string): string {
  const parts = key.split("/");
  if (!parts.some((part) => part === "." || part === ".."))
    return [listPath(job), ...parts.map(encodeURIComponent)].join("/");
  throw new FactoryError("failed", {
    code: "object_unreachable",
    message: `Cloudflare's API has no address for the object ${JSON.stringify(key)} in ${job.store.name}.`,
    hint: "Rename or remove it with an S3 client, then try again.",
  });
}

/** Beside the index, each object's bytes lie in a file named by their digest, so no key ever becomes a path. */
const contentDir = (index: string): string => index.replace(/\.sqlite$/, "");

export async function countObjects(job: Bucket): Promise<number> {
  let count = 0;
  for await (const objects of objectPages(job)) count += objects.length;
  return count;
}

async function saveObject(job: StoreJob, listed: Listed, partial: string): Promise<Row | undefined> {
  const { key, etag, http_metadata: http = {}, custom_metadata: custom = {} } = listed;
  const headers = { "accept-encoding": http.contentEncoding ?? "identity" };
  const transfer = { path: objectPath(job, key), file: partial, headers, signal: job.signal };
  if (!(await download(job.account, transfer))) return undefined;
  if (statSync(partial).size !== listed.size) {
    throw new FactoryError("unavailable", {
      code: "backup_failed",
      message: `The object ${JSON.stringify(key)} in ${job.store.name} could not be read as it was listed.`,
      hint: "If the app has just replaced it, try again. Otherwise save it with an S3 client, and remove it.",
    });
  }
  const sha256 = await digestOf(partial);
  renameSync(partial, join(contentDir(job.file), sha256));
  return { key, size: listed.size, etag, sha256, http: JSON.stringify(http), custom: JSON.stringify(custom) };
}

const countTooLarge = (db: DatabaseSync): number =>
  Number(db.prepare("SELECT count(*) AS n FROM objects WHERE size > ?").get(LARGEST_UPLOAD)?.n);

export const saveBucket = (job: StoreJob): Promise<Saved> =>
  withSqlite(job.file, "write", async (db) => {
    mkdirSync(contentDir(job.file));
    db.exec("BEGIN; CREATE TABLE objects (key TEXT PRIMARY KEY, size, etag, sha256, http, custom)");
    const insert = db.prepare("INSERT OR REPLACE INTO objects VALUES (:key, :size, :etag, :sha256, :http, :custom)");
    const limit = pLimit(AT_ONCE);
    for await (const page of objectPages(job)) {
      const saves = page.map((listed, index) => limit(saveObject, job, listed, `${job.file}.${index}.partial`));
      for (const row of await allEnded(saves)) if (row) insert.run(row);
    }
    db.exec("COMMIT");
    const large = countTooLarge(db);
    const note = `${large} object(s) in ${job.store.name} are over 300 MB. They are saved, but only an S3 client can put them back.`;
    return { count: countOf(db, "objects"), notes: large ? [note] : [] };
  });

const savedObject = (index: string, row: Row): SavedObject => ({
  ...row,
  file: join(contentDir(index), row.sha256.replace(/\W/g, "")),
  http: JSON.parse(row.http),
  custom: JSON.parse(row.custom),
});

export function* savedObjects(db: DatabaseSync, index: string): Generator<SavedObject> {
  const rows = db.prepare("SELECT * FROM objects ORDER BY key");
  for (const row of rows.iterate()) yield savedObject(index, row as Row);
}

function uploadHeaders({ http, custom }: SavedObject): Record<string, string> {
  const standard = Object.entries(http).flatMap(([name, value]) => {
    const text = name === "cacheExpiry" ? new Date(value).toUTCString() : value;
    return HEADERS[name] ? [[HEADERS[name], Buffer.from(text).toString("latin1")]] : [];
  });
  const ascii = JSON.stringify(custom).replace(
    /[^ -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  return { ...Object.fromEntries(standard), "cf-r2-custom-metadata": ascii };
}

export async function deleteObjects(job: Bucket, spared: (listed: Listed) => boolean = () => false): Promise<void> {
  const limit = pLimit(AT_ONCE);
  for await (const page of objectPages(job)) {
    const doomed = page.filter((listed) => !spared(listed));
    await allEnded(doomed.map(({ key }) => limit(() => job.account.change("DELETE", objectPath(job, key)))));
  }
}

/** Uploads what differs from the backup, deletes the rest, and reads the list back. It is safe to repeat. */
export const restoreBucket = (job: StoreJob): Promise<void> =>
  withSqlite(job.file, "read", async (db) => {
    const byKey = db.prepare("SELECT * FROM objects WHERE key = ?");
    const savedAs = ({ key }: Listed): SavedObject | undefined => {
      const row = byKey.get(key);
      return row && savedObject(job.file, row as Row);
    };
    const fits = (listed: Listed, saved = savedAs(listed)): boolean =>
      listed.size === saved?.size && isDeepStrictEqual(listed.custom_metadata ?? {}, saved.custom);

    db.exec("CREATE TEMP TABLE unchanged (key TEXT PRIMARY KEY)");
    const [mark, isMarked] = [
      db.prepare("INSERT OR IGNORE INTO unchanged VALUES (?)"),
      db.prepare("SELECT 1 FROM unchanged WHERE key = ?"),
    ];
    for await (const page of objectPages(job)) {
      for (const listed of page) {
        const saved = savedAs(listed);
        const same = listed.etag === saved?.etag && isDeepStrictEqual(listed.http_metadata ?? {}, saved.http);
        if (same && fits(listed, saved)) mark.run(listed.key);
      }
    }
    for (const saved of savedObjects(db, job.file)) {
      if (isMarked.get(saved.key) || saved.size > LARGEST_UPLOAD) continue;
      const transfer = { path: objectPath(job, saved.key), file: saved.file, headers: uploadHeaders(saved) };
      await upload(job.account, { ...transfer, signal: job.signal });
    }
    let restored = 0;
    await deleteObjects(job, (listed) => {
      if (fits(listed) && listed.size <= LARGEST_UPLOAD) restored += 1;
      return savedAs(listed) !== undefined;
    });
    const lacking = countOf(db, "objects") - countTooLarge(db) - restored;
    if (lacking > 0) throw incomplete(job.store, `${lacking} object(s) did not come back with their size and metadata`);
  });
