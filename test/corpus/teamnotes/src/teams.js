// Team and member handlers.
import { HttpError } from "./factory/http.js";
import { OWNERS, noContent, notFound, privateJson, readRole, requireMember, requireRole } from "./access.js";

const MAX_NAME_LENGTH = 80;

const SELECT_MEMBERS = `SELECT users.id AS userId, users.email, memberships.role
  FROM memberships JOIN users ON users.id = memberships.user_id`;

// Conditions checked inside a write, as requests overlap. ?1 is the team, ?2 the member, ?3 the caller.
const ANOTHER_OWNER_EXISTS =
  "EXISTS (SELECT 1 FROM memberships WHERE team_id = ?1 AND user_id <> ?2 AND role = 'owner')";
const CALLER_IS_OWNER =
  "EXISTS (SELECT 1 FROM memberships WHERE team_id = ?1 AND user_id = ?3 AND role = 'owner')";

/** @type {Handler} */
export async function listTeams({ env, auth }) {
  const { results } = await env.DB.prepare(
    `SELECT teams.id, teams.name, memberships.role
     FROM memberships JOIN teams ON teams.id = memberships.team_id
     WHERE memberships.user_id = ?
     ORDER BY teams.name COLLATE NOCASE, teams.rowid`,
  ).bind(auth.user.id).all();
  return privateJson({ teams: results });
}

/** @type {Handler} */
export async function createTeam({ env, body, auth }) {
  const team = { id: crypto.randomUUID(), name: readTeamName(body), role: "owner" };
  const now = Date.now();
  await env.DB.batch([
    env.DB.prepare("INSERT INTO teams (id, name, created_at) VALUES (?, ?, ?)").bind(team.id, team.name, now),
    env.DB.prepare("INSERT INTO memberships (team_id, user_id, role, created_at) VALUES (?, ?, ?, ?)")
      .bind(team.id, auth.user.id, team.role, now),
  ]);
  return privateJson({ team }, 201);
}

/** @type {Handler} */
export async function getTeam(context) {
  return privateJson({ team: await requireMember(context) });
}

/** @type {Handler} */
export async function listMembers(context) {
  const team = await requireMember(context);
  const { results } = await context.env.DB.prepare(
    `${SELECT_MEMBERS} WHERE memberships.team_id = ? ORDER BY users.email`,
  ).bind(team.id).all();
  return privateJson({ members: results });
}

/** @type {Handler} */
export async function changeRole(context) {
  const { env, body, auth } = context;
  const { team, member } = await authorizeRoleChange(context);
  const role = readRole(body);
  const update = env.DB.prepare(
    `UPDATE memberships SET role = ?4
     WHERE team_id = ?1 AND user_id = ?2 AND ${CALLER_IS_OWNER} AND (?4 = 'owner' OR ${ANOTHER_OWNER_EXISTS})
     RETURNING user_id`,
  ).bind(team.id, member.userId, auth.user.id, role);

  if (await applyMembershipChange(env, update, team.id, member.userId)) {
    return privateJson({ member: { ...member, role } });
  }
  await authorizeRoleChange(context); // Gives 404 or 403 if an overlapping request was the cause.
  throw lastOwnerConflict();
}

/** @type {Handler} */
export async function removeMember(context) {
  const { env, auth } = context;
  const { team, member } = await authorizeRemoval(context);
  const removal = env.DB.prepare(
    `DELETE FROM memberships
     WHERE team_id = ?1 AND user_id = ?2 AND (?2 = ?3 OR ${CALLER_IS_OWNER}) AND ${ANOTHER_OWNER_EXISTS}
     RETURNING user_id`,
  ).bind(team.id, member.userId, auth.user.id);

  if (await applyMembershipChange(env, removal, team.id, member.userId)) return noContent();
  await authorizeRemoval(context); // Gives 404 or 403 if an overlapping request was the cause.
  throw lastOwnerConflict();
}

/** @param {any} context */
async function authorizeRoleChange(context) {
  const { team, member } = await requireTeamAndMember(context);
  requireRole(team, OWNERS);
  return { team, member };
}

/**
 * Anyone may leave; only owners may remove others.
 * @param {any} context
 */
async function authorizeRemoval(context) {
  const { team, member } = await requireTeamAndMember(context);
  if (member.userId !== context.auth.user.id) requireRole(team, OWNERS);
  return { team, member };
}

/** @param {any} context */
async function requireTeamAndMember(context) {
  const team = await requireMember(context);
  const member = await context.env.DB.prepare(
    `${SELECT_MEMBERS} WHERE memberships.team_id = ? AND memberships.user_id = ?`,
  ).bind(team.id, context.params.userId).first();
  if (!member) throw notFound();
  return { team, member };
}

/**
 * Runs the change and, in the same transaction, revokes the person's invites unless
 * they are still an owner. Tells whether the change took effect.
 * @param {any} env
 * @param {any} change A statement that returns the row it changed.
 * @param {string} teamId
 * @param {string} userId
 */
async function applyMembershipChange(env, change, teamId, userId) {
  const revokeInvites = env.DB.prepare(
    `DELETE FROM invites WHERE team_id = ?1 AND created_by = ?2
     AND NOT EXISTS (SELECT 1 FROM memberships WHERE team_id = ?1 AND user_id = ?2 AND role = 'owner')`,
  ).bind(teamId, userId);
  const [changed] = await env.DB.batch([change, revokeInvites]);
  return changed.results.length > 0;
}

/** @param {any} body */
function readTeamName(body) {
  const name = (body.name ?? "").trim();
  if (!name || [...name].length > MAX_NAME_LENGTH) {
    throw new HttpError(400, `Team name must be 1 to ${MAX_NAME_LENGTH} characters`);
  }
  return name;
}

function lastOwnerConflict() {
  return new HttpError(409, "A team needs at least one owner");
}
