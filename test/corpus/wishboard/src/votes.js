import { json } from "./factory/http.js";
import { positiveInteger, refuseWrite } from "./wish-store.js";

// Neither is a toggle, so a repeated request changes nothing. ?1 is the wish, ?2 the voter.
const ADD_VOTE = `
  INSERT OR IGNORE INTO votes (wish_id, user_id)
  SELECT id, ?2 FROM wishes WHERE id = ?1 AND merged_into IS NULL`;
const REMOVE_VOTE = `
  DELETE FROM votes
  WHERE user_id = ?2 AND wish_id = (SELECT id FROM wishes WHERE id = ?1 AND merged_into IS NULL)`;

/** @type {Handler} */
export async function addVote({ env, params, auth }) {
  return setVote(env, positiveInteger(params.id), auth.userId, true);
}

/** @type {Handler} */
export async function removeVote({ env, params, auth }) {
  return setVote(env, positiveInteger(params.id), auth.userId, false);
}

/** Writes and counts in one transaction. The write does nothing to an unknown or merged wish. */
async function setVote(env, wishId, userId, voted) {
  const [, { results }] = await env.DB.batch([
    env.DB.prepare(voted ? ADD_VOTE : REMOVE_VOTE).bind(wishId, userId),
    env.DB.prepare(
      "SELECT merged_into, (SELECT COUNT(*) FROM votes WHERE wish_id = ?1) AS votes FROM wishes WHERE id = ?1",
    ).bind(wishId),
  ]);
  const [wish] = results;
  return refuseWrite(wish) ?? json({ voted, votes: wish.votes });
}
