import { HttpError, json } from "./factory/http.js";
import { displayName } from "./sessions.js";
import { characterCount, cleanText, findWish, refuseWrite, wishWasMerged } from "./wish-store.js";

const MAX_COMMENT = 2000;

/** All comments on a wish, oldest first. */
export async function listComments(env, wishId) {
  const { results } = await env.DB.prepare(
    `SELECT comments.id, comments.text, comments.created_at, users.email
     FROM comments JOIN users ON users.id = comments.user_id
     WHERE comments.wish_id = ?
     ORDER BY comments.created_at, comments.id`,
  )
    .bind(wishId)
    .all();
  return results.map((row) => toComment(row, displayName(row.email)));
}

/** @type {Handler} */
export async function addComment({ env, params, body, auth }) {
  const wish = await findWish(env, params.id);
  const refusal = refuseWrite(wish);
  if (refusal) return refusal;

  const text = cleanText(body.text);
  if (!text || characterCount(text) > MAX_COMMENT) {
    throw new HttpError(400, "Comment must be 1 to 2000 characters.");
  }
  const row = await env.DB.prepare(
    `INSERT INTO comments (wish_id, user_id, text, created_at)
     SELECT id, ?, ?, ? FROM wishes WHERE id = ? AND merged_into IS NULL
     RETURNING id, text, created_at`,
  )
    .bind(auth.userId, text, Date.now(), wish.id)
    .first();
  return row ? json({ comment: toComment(row, auth.name) }, 201) : wishWasMerged();
}

function toComment(row, author) {
  return { id: row.id, author, text: row.text, createdAt: row.created_at };
}
