// Sessions and the guard. The cookie holds a random token; D1 holds only its hash.
import { HttpError, cookie, getCookie, hex, isCrossSite, randomToken } from "./factory/http.js";

const COOKIE_NAME = "session";
const TOKEN_BYTES = 32;
const SESSION_SECONDS = 14 * 24 * 60 * 60;
const READ_METHODS = ["GET", "HEAD"];

/** @type {Guard} */
export async function requireSession({ request, env }) {
  const session = await findSession(env, getCookie(request, COOKIE_NAME));
  if (!session) throw new HttpError(401, "Please log in");
  refuseCrossSiteWrite(request);
  return session;
}

/**
 * Throws 403 when another website asks for a change.
 * @param {Request} request
 */
export function refuseCrossSiteWrite(request) {
  if (!READ_METHODS.includes(request.method) && isCrossSite(request)) {
    throw new HttpError(403, "Requests from other websites are not allowed");
  }
}

/**
 * Starts a session, drops the user's expired ones, and gives the Set-Cookie value.
 * @param {any} env
 * @param {any} userId
 */
export async function startSession(env, userId) {
  const token = randomToken(TOKEN_BYTES);
  const tokenHash = await hashToken(token);
  const now = Date.now();
  await env.DB.batch([
    env.DB.prepare("DELETE FROM sessions WHERE user_id = ? AND expires_at <= ?").bind(userId, now),
    env.DB.prepare("INSERT INTO sessions (token_hash, user_id, expires_at) VALUES (?, ?, ?)")
      .bind(tokenHash, userId, now + SESSION_SECONDS * 1000),
  ]);
  return cookie(COOKIE_NAME, token, { maxAge: SESSION_SECONDS });
}

/**
 * Ends one session and gives the Set-Cookie value that clears its cookie.
 * @param {any} env
 * @param {string} tokenHash
 */
export async function endSession(env, tokenHash) {
  await env.DB.prepare("DELETE FROM sessions WHERE token_hash = ?").bind(tokenHash).run();
  return cookie(COOKIE_NAME, "", { maxAge: 0 });
}

/**
 * SHA-256, as hex.
 * @param {string} text
 */
export async function hashToken(text) {
  return hex(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text))));
}

/**
 * @param {any} env
 * @param {string | null | undefined} token
 */
async function findSession(env, token) {
  if (!token) return null;
  const tokenHash = await hashToken(token);
  const user = await env.DB.prepare(
    `SELECT users.id, users.email
     FROM sessions JOIN users ON users.id = sessions.user_id
     WHERE sessions.token_hash = ? AND sessions.expires_at > ?`,
  ).bind(tokenHash, Date.now()).first();
  return user ? { user, tokenHash } : null;
}
