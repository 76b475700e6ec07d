import { enqueueDoneEmails } from "./done-emails.js";
import { HttpError, json } from "./factory/http.js";
import { findWish, loadWish, positiveInteger, refuseWrite, wishWasMerged } from "./wish-store.js";

const STATUSES = ["open", "planned", "done", "declined"];

// ?1 is the duplicate and ?2 the target. Every step has the same condition and only
// the last one changes it, so in one transaction either all of them happen or none.
const BOTH_UNMERGED = "(SELECT COUNT(*) FROM wishes WHERE id IN (?1, ?2) AND merged_into IS NULL) = 2";
const MERGE_STEPS = [
  `INSERT OR IGNORE INTO votes (wish_id, user_id)
   SELECT ?2, user_id FROM votes WHERE wish_id = ?1 AND ${BOTH_UNMERGED}`,
  `DELETE FROM votes WHERE wish_id = ?1 AND ${BOTH_UNMERGED}`,
  `UPDATE comments SET wish_id = ?2 WHERE wish_id = ?1 AND ${BOTH_UNMERGED}`,
  `UPDATE wishes SET merged_into = ?2 WHERE merged_into = ?1 AND ${BOTH_UNMERGED}`,
  `UPDATE wishes SET merged_into = ?2 WHERE id = ?1 AND ${BOTH_UNMERGED}`,
];

/** @type {Handler} */
export async function setStatus({ env, url, params, body, auth }) {
  const wish = await findWish(env, params.id);
  const refusal = refuseWrite(wish);
  if (refusal) return refusal;
  if (!STATUSES.includes(body.status)) {
    throw new HttpError(400, "Status must be open, planned, done or declined.");
  }

  if (!(await saveStatus(env, wish.id, body.status))) return wishWasMerged();
  if (body.status === "done") await notifyVoters(env, wish.id, url.origin);
  return json({ wish: await loadWish(env, wish.id, auth) });
}

/** @type {Handler} */
export async function mergeWish({ env, params, body, auth }) {
  const duplicate = await findWish(env, params.id);
  const refusal = refuseWrite(duplicate);
  if (refusal) return refusal;

  const targetId = positiveInteger(body.into);
  if (!targetId) throw new HttpError(400, "Enter the number of the wish to merge into.");
  if (targetId === duplicate.id) throw new HttpError(400, "A wish cannot be merged into itself.");
  if (!(await findWish(env, targetId))) throw new HttpError(404, "Target wish not found.");

  if (!(await merge(env, duplicate.id, targetId))) {
    return (
      refuseWrite(await findWish(env, duplicate.id)) ?? json({ error: "The target wish was already merged." }, 409)
    );
  }
  return json({ wish: await loadWish(env, targetId, auth) });
}

/** On becoming done, also notes who is owed an email. False if the wish has been merged. */
async function saveStatus(env, wishId, status) {
  const noteVoters = env.DB.prepare(
    `INSERT OR IGNORE INTO done_emails (wish_id, user_id)
     SELECT votes.wish_id, votes.user_id
     FROM votes JOIN wishes ON wishes.id = votes.wish_id
     WHERE wishes.id = ? AND wishes.status <> 'done' AND wishes.merged_into IS NULL`,
  ).bind(wishId);
  const update = env.DB.prepare("UPDATE wishes SET status = ? WHERE id = ? AND merged_into IS NULL").bind(
    status,
    wishId,
  );
  const results = await env.DB.batch(status === "done" ? [noteVoters, update] : [update]);
  return results.at(-1).meta.changes > 0;
}

async function notifyVoters(env, wishId, origin) {
  try {
    await enqueueDoneEmails(env, wishId, origin);
  } catch (error) {
    console.error(`Done emails for wish ${wishId} could not be queued.`, error);
    throw new HttpError(503, "Status saved, but the emails could not be queued. Please save it again.");
  }
}

/** False, with nothing changed, if either wish is already merged. */
async function merge(env, duplicateId, targetId) {
  const results = await env.DB.batch(MERGE_STEPS.map((sql) => env.DB.prepare(sql).bind(duplicateId, targetId)));
  return results.at(-1).meta.changes > 0;
}
