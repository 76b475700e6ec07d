// Invite handlers. The link holds a random token; D1 holds only its hash.
import { HttpError, randomToken } from "./factory/http.js";
import { OWNERS, forbidden, privateJson, readRole, requireMember, requireRole } from "./access.js";
import { hashToken } from "./sessions.js";

const TOKEN_BYTES = 32;
const INVITE_LIFETIME_MS = 72 * 60 * 60 * 1000;

/** @type {Handler} */
export async function createInvite(context) {
  const { env, url, body, auth } = context;
  const team = await requireMember(context);
  requireRole(team, OWNERS);
  const role = readRole(body);

  const token = randomToken(TOKEN_BYTES);
  const expiresAt = Date.now() + INVITE_LIFETIME_MS;
  // Selecting from the membership means that an owner demoted this instant leaves no invite behind.
  const created = await env.DB.prepare(
    `INSERT INTO invites (token_hash, team_id, role, created_by, expires_at)
     SELECT ?, team_id, ?, user_id, ? FROM memberships WHERE team_id = ? AND user_id = ? AND role = 'owner'
     RETURNING team_id`,
  ).bind(await hashToken(token), role, expiresAt, team.id, auth.user.id).first();
  if (!created) throw forbidden();

  const invite = { token, url: `${url.origin}/invite/${token}`, role, expiresAt: new Date(expiresAt).toISOString() };
  return privateJson({ invite }, 201);
}

/** @type {Handler} */
export async function acceptInvite({ env, params, auth }) {
  const { team, joined } = await redeemInvite(env, await hashToken(params.token), auth.user.id);
  if (!team) throw new HttpError(404, "This invite link is no longer valid");
  if (!joined) throw new HttpError(409, "You are already in this team");
  return privateJson({ team });
}

/**
 * One transaction finds the live invite, adds the member and uses the invite up.
 * @param {any} env
 * @param {string} tokenHash
 * @param {string} userId
 */
async function redeemInvite(env, tokenHash, userId) {
  const now = Date.now();
  const [found, inserted] = await env.DB.batch([
    env.DB.prepare(
      `SELECT teams.id, teams.name, invites.role
       FROM invites JOIN teams ON teams.id = invites.team_id
       WHERE invites.token_hash = ? AND invites.expires_at > ?`,
    ).bind(tokenHash, now),
    env.DB.prepare(
      `INSERT INTO memberships (team_id, user_id, role, created_at)
       SELECT team_id, ?1, role, ?2 FROM invites WHERE token_hash = ?3 AND expires_at > ?2
       ON CONFLICT (team_id, user_id) DO NOTHING RETURNING team_id`,
    ).bind(userId, now, tokenHash),
    // changes() counts the INSERT just above, so an existing member does not use the invite up.
    env.DB.prepare("DELETE FROM invites WHERE token_hash = ? AND changes() = 1").bind(tokenHash),
  ]);
  return { team: found.results[0], joined: inserted.results.length > 0 };
}
