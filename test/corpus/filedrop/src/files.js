// File records in D1, their bytes in R2, and the rules for when a file is live.

const RETENTION_MS = 30 * 24 * 60 * 60 * 1000;
// SQL fragments. IS_LIVE takes the current time, and must agree with statusOf.
const IS_LIVE = "(ended_at IS NULL AND ? < expires_at)";
const TIME_OF_DEATH = "COALESCE(ended_at, expires_at)";

/** The file's row, or null if it is unknown or died more than 30 days ago. */
export function findFile(env, id, now) {
  return env.DB.prepare(`SELECT * FROM files WHERE id = ? AND ${TIME_OF_DEATH} >= ?`)
    .bind(id, now - RETENTION_MS)
    .first();
}

/** The rows of live files and of those dead for up to 30 days, newest first. */
export async function rememberedFiles(env, now) {
  const { results } = await env.DB.prepare(
    `SELECT * FROM files WHERE ${TIME_OF_DEATH} >= ? ORDER BY created_at DESC, rowid DESC`,
  )
    .bind(now - RETENTION_MS)
    .all();
  return results;
}

export function statusOf(row, now) {
  if (row.ended_at !== null) return row.downloads >= row.max_downloads ? "used up" : "killed";
  return now < row.expires_at ? "live" : "expired";
}

/** A row in the shape that the API promises. */
export function toFile(row, origin, now) {
  const status = statusOf(row, now);
  return {
    id: row.id,
    url: `${origin}/f/${row.id}`,
    name: row.name,
    size: row.size,
    createdAt: isoTime(row.created_at),
    expiresAt: isoTime(row.expires_at),
    maxDownloads: row.max_downloads,
    downloads: row.downloads,
    downloadsLeft: row.max_downloads - row.downloads,
    status,
    diedAt: status === "live" ? null : isoTime(row.ended_at ?? row.expires_at),
  };
}

/** Stores an upload and returns its row. The row goes first, so that cleanup knows of every object. */
export async function storeFile(env, { id, name, content, lifetimeMs, maxDownloads }, now) {
  const row = await env.DB.prepare(
    `INSERT INTO files (id, name, size, created_at, expires_at, max_downloads)
     VALUES (?, ?, ?, ?, ?, ?) RETURNING *`,
  )
    .bind(id, name, content.size, now, now + lifetimeMs, maxDownloads)
    .first();
  try {
    await env.FILES.put(id, content);
  } catch (error) {
    await env.FILES.delete(id);
    await env.DB.prepare("DELETE FROM files WHERE id = ?").bind(id).run();
    throw error;
  }
  return row;
}

/** Takes one download if there is one to take. A single statement, so the limit is exact. */
export async function claimDownload(env, id, now) {
  const { meta } = await env.DB.prepare(
    `UPDATE files
     SET downloads = downloads + 1, ended_at = CASE WHEN downloads + 1 >= max_downloads THEN ? END
     WHERE id = ? AND ${IS_LIVE} AND downloads < max_downloads`,
  )
    .bind(now, id, now)
    .run();
  return meta.changes > 0;
}

/** Ends a live file now. A dead one keeps its status and time of death. */
export async function endFile(env, id, now) {
  await env.DB.prepare(`UPDATE files SET ended_at = ? WHERE id = ? AND ${IS_LIVE}`).bind(now, id, now).run();
}

/** Deletes one file's bytes, keeping its row. */
export function purge(env, id) {
  return purgeAll(env, [id]);
}

/** Deletes the bytes of up to 1000 files. R2 goes first, so that cleanup retries after a failure. */
export async function purgeAll(env, ids) {
  await env.FILES.delete(ids);
  await env.DB.prepare("UPDATE files SET purged = 1 WHERE id IN (SELECT value FROM json_each(?))")
    .bind(JSON.stringify(ids))
    .run();
}

/** Ids of dead files whose bytes are still stored. */
export async function unpurgedDeadIds(env, now, limit) {
  const { results } = await env.DB.prepare(`SELECT id FROM files WHERE purged = 0 AND NOT ${IS_LIVE} LIMIT ?`)
    .bind(now, limit)
    .all();
  return results.map((row) => row.id);
}

/** Deletes the rows of purged files that died more than 30 days ago. */
export async function forgetOldFiles(env, now) {
  await env.DB.prepare(`DELETE FROM files WHERE purged = 1 AND ${TIME_OF_DEATH} < ?`)
    .bind(now - RETENTION_MS)
    .run();
}

function isoTime(ms) {
  return new Date(ms).toISOString();
}
