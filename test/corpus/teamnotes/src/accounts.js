// Account handlers and login lockout.
import { HttpError, json } from "./factory/http.js";
import { hashPassword, verifyPassword } from "./passwords.js";
import { endSession, hashToken, refuseCrossSiteWrite, startSession } from "./sessions.js";

const MAX_EMAIL_LENGTH = 254;
const MIN_PASSWORD_LENGTH = 10;
const MAX_FAILED_LOGINS = 5;
const LOCKOUT_MS = 15 * 60 * 1000;
const EMAIL_SHAPE = /^[^\s@]+@[^\s@.]+(\.[^\s@.]+)+$/;
const UNPRINTABLE = /[\p{Cc}\p{Cs}]/u;
const NO_STORE = { "Cache-Control": "no-store" };

/** @type {Handler} */
export async function signup({ request, env, body }) {
  refuseCrossSiteWrite(request);
  const { email, password } = readCredentials(body);
  if (!isValidEmail(email)) throw new HttpError(400, "Enter a valid email address");
  if (countCharacters(password) < MIN_PASSWORD_LENGTH) {
    throw new HttpError(400, `Password must be at least ${MIN_PASSWORD_LENGTH} characters`);
  }

  const user = await env.DB.prepare(
    `INSERT INTO users (id, email, password_hash, created_at) VALUES (?, ?, ?, ?)
     ON CONFLICT (email) DO NOTHING RETURNING id, email`,
  ).bind(crypto.randomUUID(), email, await hashPassword(password), Date.now()).first();
  if (!user) throw new HttpError(409, "That email is already registered");
  return respondWithSession(env, user, 201);
}

/** @type {Handler} */
export async function login({ request, env, body }) {
  refuseCrossSiteWrite(request);
  const { email, password } = readCredentials(body);
  if (!email || !password) throw new HttpError(400, "Enter your email and password");

  const emailHash = await hashToken(email);
  if (!(await claimLoginAttempt(env, emailHash))) {
    throw new HttpError(429, "Too many failed logins. Try again in 15 minutes");
  }

  const user = await env.DB.prepare("SELECT id, email, password_hash FROM users WHERE email = ?")
    .bind(email).first();
  if (!(await verifyPassword(password, user?.password_hash))) {
    throw new HttpError(401, "Wrong email or password");
  }

  await env.DB.prepare("DELETE FROM login_attempts WHERE email_hash = ?").bind(emailHash).run();
  return respondWithSession(env, user, 200);
}

/** @type {Handler} */
export async function logout({ env, auth }) {
  const clearedCookie = await endSession(env, auth.tokenHash);
  return new Response(null, { status: 204, headers: { ...NO_STORE, "Set-Cookie": clearedCookie } });
}

/** @type {Handler} */
export async function me({ auth }) {
  return json({ user: auth.user }, 200, NO_STORE);
}

/**
 * Records an attempt before its password is checked, so that simultaneous guesses
 * cannot get past the limit. Gives false, recording nothing, while the email is locked.
 * @param {any} env
 * @param {string} emailHash
 */
async function claimLoginAttempt(env, emailHash) {
  const now = Date.now();
  const [, claim] = await env.DB.batch([
    // Old rows go first, so every row that the INSERT sees is within the window.
    env.DB.prepare("DELETE FROM login_attempts WHERE at <= ?").bind(now - LOCKOUT_MS),
    env.DB.prepare(
      `INSERT INTO login_attempts (email_hash, at, locks)
       SELECT ?1, ?2, (SELECT COUNT(*) FROM login_attempts WHERE email_hash = ?1) + 1 >= ?3
       WHERE NOT EXISTS (SELECT 1 FROM login_attempts WHERE email_hash = ?1 AND locks = 1)
       RETURNING id`,
    ).bind(emailHash, now, MAX_FAILED_LOGINS),
  ]);
  return claim.results.length > 0;
}

/**
 * @param {any} env
 * @param {any} user A row of users; only its id and email are sent.
 * @param {number} status
 */
async function respondWithSession(env, { id, email }, status) {
  const sessionCookie = await startSession(env, id);
  return json({ user: { id, email } }, status, { ...NO_STORE, "Set-Cookie": sessionCookie });
}

/**
 * @param {any} body
 * @returns {{email: string, password: string}}
 */
function readCredentials(body) {
  return { email: (body?.email ?? "").trim().toLowerCase(), password: body?.password ?? "" };
}

/** @param {string} email */
function isValidEmail(email) {
  return countCharacters(email) <= MAX_EMAIL_LENGTH && EMAIL_SHAPE.test(email) && !UNPRINTABLE.test(email);
}

/** @param {string} text */
function countCharacters(text) {
  return [...text].length;
}
