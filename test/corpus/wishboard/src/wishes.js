import { listComments } from "./comments.js";
import { HttpError, json, randomToken, redirect } from "./factory/http.js";
import { imageType } from "./images.js";
import { currentUser } from "./sessions.js";
import {
  EDIT_WINDOW_MS,
  NO_STORE,
  SCREENSHOT_PREFIX,
  characterCount,
  cleanText,
  findWish,
  isInEditWindow,
  loadWish,
  loadWishPage,
  positiveInteger,
  refuseWrite,
  wishNotFound,
} from "./wish-store.js";

const MIN_TITLE = 5;
const MAX_TITLE = 100;
const MAX_DETAILS = 2000;
const MAX_SCREENSHOT_BYTES = 2 * 1024 * 1024;
const NOT_AN_IMAGE = "Screenshot must be a PNG or JPEG image.";
const TOO_LATE = "Wishes can only be edited for 10 minutes.";

/** @type {Handler} */
export async function listWishes({ request, env, url }) {
  const query = {
    sort: url.searchParams.get("sort"),
    search: cleanText(url.searchParams.get("q")),
    page: positiveInteger(url.searchParams.get("page")) ?? 1,
  };
  return json(await loadWishPage(env, query, await currentUser(request, env)), 200, NO_STORE);
}

/** @type {Handler} */
export async function createWish({ env, body, auth }) {
  const form = await readWishForm(body);
  const { id } = await withStoredScreenshot(env, form.screenshot, (key) =>
    env.DB.prepare(
      `INSERT INTO wishes (user_id, title, details, screenshot_key, created_at)
       VALUES (?, ?, ?, ?, ?) RETURNING id`,
    )
      .bind(auth.userId, form.title, form.details ?? "", key, Date.now())
      .first(),
  );
  return json({ wish: await loadWish(env, id, auth) }, 201);
}

/** @type {Handler} */
export async function getWish({ request, env, params }) {
  const row = await findWish(env, params.id);
  if (!row) return wishNotFound();
  if (row.merged_into) return redirect(`/api/wishes/${row.merged_into}`, 301, NO_STORE);

  const user = await currentUser(request, env);
  const [wish, comments] = await Promise.all([loadWish(env, row.id, user), listComments(env, row.id)]);
  return json({ wish, comments }, 200, NO_STORE);
}

/** @type {Handler} */
export async function editWish({ env, params, body, auth }) {
  const row = await findWish(env, params.id);
  const refusal = refuseWrite(row);
  if (refusal) return refusal;
  if (row.user_id !== auth.userId) throw new HttpError(403, "Only the author can edit this wish.");
  if (!isInEditWindow(row)) throw new HttpError(403, TOO_LATE);

  const form = await readWishForm(body);
  const saved = await withStoredScreenshot(env, form.screenshot, (key) => saveEdit(env, row, form, key));
  if (!saved) {
    // The wish was merged, or its time ran out, since the checks above.
    return refuseWrite(await findWish(env, row.id)) ?? json({ error: TOO_LATE }, 403);
  }
  await discardScreenshot(env, saved.replacedKey);
  return json({ wish: await loadWish(env, row.id, auth) });
}

/** @type {Handler} */
export async function getScreenshot({ env, params }) {
  const row = await findWish(env, params.id);
  const key = row && !row.merged_into ? row.screenshot_key : null;
  const object = key ? await env.SCREENSHOTS.get(key) : null;
  if (!object) return json({ error: "Screenshot not found." }, 404, NO_STORE);

  return new Response(object.body, {
    headers: {
      "Content-Type": object.httpMetadata?.contentType ?? "application/octet-stream",
      "X-Content-Type-Options": "nosniff",
      "Cache-Control": "no-cache",
    },
  });
}

/** @type {Handler} */
export async function wishPage({ env, url, params }) {
  const row = await findWish(env, params.id);
  if (row?.merged_into) return redirect(`/wishes/${row.merged_into}`, 301);

  const file = await env.ASSETS.fetch(new URL("/wish.html", url));
  return new Response(file.body, { status: row ? 200 : 404, headers: file.headers });
}

/** Checks the form for posting or editing. details and screenshot are null when left out. */
async function readWishForm(body) {
  const title = cleanText(body.title);
  const titleLength = characterCount(title);
  if (titleLength < MIN_TITLE || titleLength > MAX_TITLE) {
    throw new HttpError(400, "Title must be 5 to 100 characters.");
  }
  const details = typeof body.details === "string" ? cleanText(body.details) : null;
  if (details && characterCount(details) > MAX_DETAILS) {
    throw new HttpError(400, "Details can be at most 2000 characters.");
  }
  const screenshot = await readScreenshot(body.screenshot ?? []);
  return { title, details, screenshot, removeScreenshot: body.removeScreenshot === "true" };
}

async function readScreenshot(parts) {
  const [file, ...others] = parts.filter((part) => !isBlankPart(part));
  if (!file) return null;
  if (others.length > 0) throw new HttpError(400, "Only one screenshot is allowed.");
  if (typeof file === "string") throw new HttpError(400, NOT_AN_IMAGE);
  if (file.size > MAX_SCREENSHOT_BYTES) throw new HttpError(413, "Screenshot can be at most 2 MB.");

  const bytes = new Uint8Array(await file.arrayBuffer());
  const contentType = imageType(bytes);
  if (!contentType) throw new HttpError(400, NOT_AN_IMAGE);
  return { bytes, contentType };
}

/** What a browser sends for a file input that was left alone. */
function isBlankPart(part) {
  return part === "" || (part.size === 0 && !part.name);
}

/**
 * Stores the screenshot, if any, and calls record with its key (or null).
 * The object is deleted again if record throws or returns nothing.
 */
async function withStoredScreenshot(env, screenshot, record) {
  if (!screenshot) return record(null);

  const key = SCREENSHOT_PREFIX + randomToken();
  await env.SCREENSHOTS.put(key, screenshot.bytes, { httpMetadata: { contentType: screenshot.contentType } });
  let recorded = null;
  try {
    recorded = await record(key);
    return recorded;
  } finally {
    if (!recorded) await discardScreenshot(env, key);
  }
}

/** No wish names this key any more, so no later request could delete it: try twice, then fail the request. */
async function discardScreenshot(env, key) {
  if (!key) return;
  try {
    await env.SCREENSHOTS.delete(key);
  } catch {
    console.warn("An unused screenshot could not be deleted. Trying once more.");
    await env.SCREENSHOTS.delete(key);
  }
}

/**
 * Returns {replacedKey}, or null if the wish can no longer be edited. The old key is
 * read in the same transaction, so overlapping edits each clean up what they replaced.
 */
async function saveEdit(env, row, form, newKey) {
  const changesScreenshot = newKey !== null || form.removeScreenshot;
  const [before, update] = await env.DB.batch([
    env.DB.prepare("SELECT screenshot_key FROM wishes WHERE id = ?").bind(row.id),
    env.DB.prepare(
      `UPDATE wishes
       SET title = ?, details = COALESCE(?, details),
           screenshot_key = CASE WHEN ? THEN ? ELSE screenshot_key END
       WHERE id = ? AND merged_into IS NULL AND created_at > ?`,
    ).bind(form.title, form.details, Number(changesScreenshot), newKey, row.id, Date.now() - EDIT_WINDOW_MS),
  ]);
  if (update.meta.changes === 0) return null;
  return { replacedKey: changesScreenshot ? before.results[0].screenshot_key : null };
}
