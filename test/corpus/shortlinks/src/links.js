// Link storage. D1 is the real record; KV holds slug -> destination for quick redirects.

const SLUG_PATTERN = /^[A-Za-z0-9-]{3,32}$/;
const COLUMNS = "slug, url, clicks, created_at";

/** Whether the value has the form of an ending. */
export function isSlug(value) {
  return typeof value === "string" && SLUG_PATTERN.test(value);
}

/** Stores a new link and returns its row, or null when the slug is taken. */
export async function insertLink(env, slug, url) {
  const row = await env.DB.prepare(
    `INSERT INTO links (slug, url, created_at) VALUES (?, ?, ?)
     ON CONFLICT (slug) DO NOTHING RETURNING ${COLUMNS}`,
  )
    .bind(slug, url, Date.now())
    .first();
  if (row) await tryKv("put", () => env.LINKS.put(slug, url));
  return row;
}

/** The link's row, or null when the slug is unknown or ill-formed. */
export async function findLink(env, slug) {
  if (!isSlug(slug)) return null;
  return env.DB.prepare(`SELECT ${COLUMNS} FROM links WHERE slug = ?`).bind(slug).first();
}

/** Every link's row, newest first. */
export async function allLinks(env) {
  const { results } = await env.DB.prepare(`SELECT ${COLUMNS} FROM links ORDER BY id DESC`).all();
  return results;
}

/** Deletes a link, and returns whether this call was the one that deleted it. */
export async function removeLink(env, slug) {
  if (!(await findLink(env, slug))) return false;
  // KV goes first: if that fails, the row is still there and the delete can be retried.
  await env.LINKS.delete(slug);
  const { meta } = await env.DB.prepare("DELETE FROM links WHERE slug = ?").bind(slug).run();
  return meta.changes > 0;
}

/** The destination as typed, or null when the slug is unknown or ill-formed. */
export async function lookupUrl(env, slug) {
  if (!isSlug(slug)) return null;
  const cached = await tryKv("get", () => env.LINKS.get(slug));
  if (cached) return cached;
  // Not written back to KV: that could revive a link which is being deleted.
  const row = await findLink(env, slug);
  return row ? row.url : null;
}

/** Adds one click. If the link is gone from D1, drops its stale KV key instead. */
export async function countClick(env, slug) {
  const { meta } = await env.DB.prepare("UPDATE links SET clicks = clicks + 1 WHERE slug = ?")
    .bind(slug)
    .run();
  if (meta.changes === 0) await tryKv("delete", () => env.LINKS.delete(slug));
}

/** Runs a KV operation that the app can do without: a failure is logged and gives null. */
async function tryKv(name, operation) {
  try {
    return await operation();
  } catch (error) {
    console.warn(`KV ${name} failed: ${error}`);
    return null;
  }
}
