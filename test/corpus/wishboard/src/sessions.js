import { HttpError, cookie, getCookie, hex, isCrossSite, randomToken } from "./factory/http.js";

const COOKIE_NAME = "session";
const SESSION_SECONDS = 30 * 24 * 60 * 60;

/** @typedef {{userId: number, name: string, isAdmin: boolean, tokenHash: string}} User */

/** The form in which addresses are stored and compared. */
export function normalizeEmail(email) {
  return (email ?? "").trim().toLowerCase();
}

/** The part before the @: all that is ever shown of an address. */
export function displayName(email) {
  return email.split("@")[0];
}

/** Tokens are stored only as their SHA-256, so a copy of the database signs nobody in. */
export async function hashToken(token) {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(token));
  return hex(new Uint8Array(digest));
}

/** Signs an address in, making its user if it is new. Returns the Set-Cookie value. */
export async function startSession(env, email) {
  const token = randomToken(32);
  const now = Date.now();
  await env.DB.batch([
    env.DB.prepare(
      "INSERT INTO users (email, created_at) VALUES (?, ?) ON CONFLICT (email) DO NOTHING",
    ).bind(email, now),
    env.DB.prepare(
      "INSERT INTO sessions (token_hash, user_id, expires_at) SELECT ?, id, ? FROM users WHERE email = ?",
    ).bind(await hashToken(token), now + SESSION_SECONDS * 1000, email),
  ]);
  return cookie(COOKIE_NAME, token, { maxAge: SESSION_SECONDS });
}

/** Ends one session on the server. Returns the Set-Cookie value that clears the cookie. */
export async function endSession(env, tokenHash) {
  await env.DB.prepare("DELETE FROM sessions WHERE token_hash = ?").bind(tokenHash).run();
  return cookie(COOKIE_NAME, "", { maxAge: 0 });
}

/**
 * The signed-in caller, or null if the session is missing, unknown or expired.
 * @returns {Promise<User | null>}
 */
export async function currentUser(request, env) {
  const token = getCookie(request, COOKIE_NAME);
  if (!token) return null;

  const tokenHash = await hashToken(token);
  const row = await env.DB.prepare(
    `SELECT users.id, users.email
     FROM sessions JOIN users ON users.id = sessions.user_id
     WHERE sessions.token_hash = ? AND sessions.expires_at > ?`,
  )
    .bind(tokenHash, Date.now())
    .first();
  if (!row) return null;

  const isAdmin = row.email === normalizeEmail(env.ADMIN_EMAIL);
  return { userId: row.id, name: displayName(row.email), isAdmin, tokenHash };
}

/** Refuses a write that another site made the browser send. */
export function refuseCrossSiteWrite(request) {
  const isWrite = request.method !== "GET" && request.method !== "HEAD";
  if (isWrite && isCrossSite(request)) {
    throw new HttpError(403, "Cross-site requests are not allowed.");
  }
}

/** @type {Guard} */
export async function requireUser({ request, env }) {
  return authenticate(request, env);
}

/** @type {Guard} */
export async function requireAdmin({ request, env }) {
  const user = await authenticate(request, env);
  if (!user.isAdmin) throw new HttpError(403, "Only the admin can do that.");
  return user;
}

async function authenticate(request, env) {
  const user = await currentUser(request, env);
  if (!user) throw new HttpError(401, "Please sign in.");
  refuseCrossSiteWrite(request);
  return user;
}
