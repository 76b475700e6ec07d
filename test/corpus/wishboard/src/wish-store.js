import { json } from "./factory/http.js";
import { displayName } from "./sessions.js";

export const EDIT_WINDOW_MS = 10 * 60 * 1000;
export const SCREENSHOT_PREFIX = "screenshots/";
export const NO_STORE = { "Cache-Control": "no-store" };

const PAGE_SIZE = 20;
const NEWEST_FIRST = "wishes.created_at DESC, wishes.id DESC";

// ?1 is the caller's user id, or null when signed out.
const SELECT_WISHES = `
  SELECT wishes.*, users.email,
    (SELECT COUNT(*) FROM votes WHERE wish_id = wishes.id) AS vote_count,
    (SELECT COUNT(*) FROM comments WHERE wish_id = wishes.id) AS comment_count,
    EXISTS (SELECT 1 FROM votes WHERE wish_id = wishes.id AND user_id = ?1) AS voted
  FROM wishes JOIN users ON users.id = wishes.user_id`;

// ?2 is the search text. instr takes % and _ literally, as LIKE would not.
const IS_LISTED = `merged_into IS NULL
  AND (instr(lower(title), lower(?2)) > 0 OR instr(lower(details), lower(?2)) > 0)`;

/** Plain text as it is stored: LF line ends, trimmed. */
export function cleanText(value) {
  return (value ?? "").replaceAll("\r\n", "\n").trim();
}

/** Length in Unicode code points, so that an emoji counts as one. */
export function characterCount(text) {
  return [...text].length;
}

/** The positive safe integer that a number or string spells, or null. */
export function positiveInteger(value) {
  const number = Number(value);
  return /^[1-9]\d*$/.test(String(value)) && Number.isSafeInteger(number) ? number : null;
}

/** The stored row, merged or not. A malformed id is an unknown one. */
export async function findWish(env, id) {
  const wishId = positiveInteger(id);
  if (!wishId) return null;
  return env.DB.prepare("SELECT * FROM wishes WHERE id = ?").bind(wishId).first();
}

/** The wish as the API shows it to this user, who may be null. */
export async function loadWish(env, id, user) {
  const row = await env.DB.prepare(`${SELECT_WISHES} WHERE wishes.id = ?2`)
    .bind(user?.userId ?? null, id)
    .first();
  return row && toWish(row, user);
}

/** One page of the board, as the API shows it to this user. */
export async function loadWishPage(env, { sort, search, page }, user) {
  const userId = user?.userId ?? null;
  const { total } = await env.DB.prepare(`SELECT COUNT(*) AS total FROM wishes WHERE ${IS_LISTED}`)
    .bind(userId, search)
    .first();
  const pages = Math.max(1, Math.ceil(total / PAGE_SIZE));
  if (page > pages) return { wishes: [], page, pages, total };

  const order = sort === "newest" ? NEWEST_FIRST : `vote_count DESC, ${NEWEST_FIRST}`;
  const { results } = await env.DB.prepare(
    `${SELECT_WISHES} WHERE ${IS_LISTED} ORDER BY ${order} LIMIT ?3 OFFSET ?4`,
  )
    .bind(userId, search, PAGE_SIZE, (page - 1) * PAGE_SIZE)
    .all();
  return { wishes: results.map((row) => toWish(row, user)), page, pages, total };
}

export function isInEditWindow(row) {
  return Date.now() < row.created_at + EDIT_WINDOW_MS;
}

/** The answer to a write on an unknown or merged wish, or null if it may go ahead. */
export function refuseWrite(row) {
  if (!row) return wishNotFound();
  return row.merged_into ? wishWasMerged() : null;
}

export function wishNotFound() {
  return json({ error: "Wish not found." }, 404, NO_STORE);
}

export function wishWasMerged() {
  return json({ error: "This wish was merged into another." }, 409, NO_STORE);
}

function toWish(row, user) {
  return {
    id: row.id,
    title: row.title,
    details: row.details,
    status: row.status,
    author: displayName(row.email),
    votes: row.vote_count,
    voted: Boolean(row.voted),
    commentCount: row.comment_count,
    screenshotUrl: screenshotUrl(row),
    createdAt: row.created_at,
    canEdit: row.user_id === user?.userId && isInEditWindow(row),
  };
}

/** The URL changes with the image, so a page never shows a replaced one. */
function screenshotUrl(row) {
  if (!row.screenshot_key) return null;
  return `/api/wishes/${row.id}/screenshot?v=${row.screenshot_key.slice(SCREENSHOT_PREFIX.length)}`;
}
