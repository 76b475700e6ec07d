import { HttpError, json, randomToken } from "./factory/http.js";
import { endFile, findFile, purge, rememberedFiles, storeFile, toFile } from "./files.js";
import { MAX_BYTES, TOO_BIG } from "./limit.js";

const NO_STORE = { "Cache-Control": "no-store" };
const ID_BYTES = 16;
const HOUR_MS = 60 * 60 * 1000;
const LIFETIMES_MS = new Map([
  ["hour", HOUR_MS],
  ["day", 24 * HOUR_MS],
  ["week", 7 * 24 * HOUR_MS],
]);
const DEFAULT_LIFETIME = "day";
const DEFAULT_DOWNLOADS = 3;
const MOST_DOWNLOADS = 100;

/** @type {Handler} */
export async function upload({ env, url, body }) {
  let details;
  try {
    details = readUpload(body);
  } catch (error) {
    if (error instanceof HttpError) return failure(error.status, error.message);
    throw error;
  }
  const now = Date.now();
  const row = await storeFile(env, { id: randomToken(ID_BYTES), ...details }, now);
  return json(toFile(row, url.origin, now), 201, NO_STORE);
}

/** @type {Handler} */
export async function listFiles({ env, url }) {
  const now = Date.now();
  const rows = await rememberedFiles(env, now);
  return json({ files: rows.map((row) => toFile(row, url.origin, now)) }, 200, NO_STORE);
}

/** @type {Handler} */
export async function killFile({ env, url, params }) {
  const now = Date.now();
  await endFile(env, params.id, now);
  const row = await findFile(env, params.id, now);
  if (!row) return failure(404, "No such file");

  await purge(env, row.id);
  return json(toFile(row, url.origin, now), 200, NO_STORE);
}

/** Checks the form, and throws an HttpError for the first thing wrong with it. */
function readUpload({ file, lifetime, maxDownloads }) {
  if (!(file instanceof File)) throw new HttpError(400, "Choose a file");
  if (file.size > MAX_BYTES) throw new HttpError(413, TOO_BIG);
  if (file.size === 0) throw new HttpError(400, "The file is empty");
  return {
    content: file,
    name: file.name.replace(/\p{Cc}/gu, "") || "file",
    lifetimeMs: readLifetime(lifetime),
    maxDownloads: readMaxDownloads(maxDownloads),
  };
}

function readLifetime(text) {
  const lifetimeMs = LIFETIMES_MS.get(text || DEFAULT_LIFETIME);
  if (!lifetimeMs) throw new HttpError(400, "Lifetime must be hour, day or week");
  return lifetimeMs;
}

function readMaxDownloads(text) {
  if (!text) return DEFAULT_DOWNLOADS;
  const count = Number(text);
  if (/^\d+$/.test(text) && count >= 1 && count <= MOST_DOWNLOADS) return count;
  throw new HttpError(400, `Downloads must be a whole number from 1 to ${MOST_DOWNLOADS}`);
}

/** An error answer that, unlike a thrown HttpError, carries Cache-Control. */
function failure(status, message) {
  return json({ error: message }, status, NO_STORE);
}
