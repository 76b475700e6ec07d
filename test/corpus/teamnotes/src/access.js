// Membership and role checks, and the uniform answers of the team API.
import { HttpError, json } from "./factory/http.js";

export const ROLES = ["viewer", "editor", "owner"];
export const WRITERS = ["editor", "owner"];
export const OWNERS = ["owner"];

const NO_STORE = { "Cache-Control": "no-store" };

/**
 * The team in the address, with the caller's role as it is now. Outsiders get the 404.
 * @param {any} context
 * @returns {Promise<{id: string, name: string, role: string}>}
 */
export async function requireMember({ env, params, auth }) {
  const team = await env.DB.prepare(
    `SELECT teams.id, teams.name, memberships.role
     FROM memberships JOIN teams ON teams.id = memberships.team_id
     WHERE memberships.team_id = ? AND memberships.user_id = ?`,
  ).bind(params.teamId, auth.user.id).first();
  if (!team) throw notFound();
  return team;
}

/**
 * @param {{role: string}} team
 * @param {string[]} roles
 */
export function requireRole(team, roles) {
  if (!roles.includes(team.role)) throw forbidden();
}

/**
 * The role named in a request's body.
 * @param {any} body
 * @returns {string}
 */
export function readRole(body) {
  if (!ROLES.includes(body.role)) throw new HttpError(400, "Role must be viewer, editor or owner");
  return body.role;
}

/** The one answer for both foreign and made-up ids. */
export function notFound() {
  return new HttpError(404, "Not found");
}

export function forbidden() {
  return new HttpError(403, "You are not allowed to do that");
}

/**
 * JSON that no cache may keep.
 * @param {object} data
 */
export function privateJson(data, status = 200) {
  return json(data, status, NO_STORE);
}

export function noContent() {
  return new Response(null, { status: 204, headers: NO_STORE });
}
