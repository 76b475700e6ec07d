import { HttpError, bearerToken, hex, matchesSecret, randomToken } from "./factory/http.js";

const KEY_BYTES = 32;

/** @type {Guard} */
export function requireAdmin({ request, env }) {
  if (!matchesSecret(bearerToken(request), env.ADMIN_SECRET)) {
    throw unauthorised("Send the admin secret as Authorization: Bearer <secret>.");
  }
  return true;
}

/**
 * Looks the key up on every request, so that a replaced key stops at once.
 * @type {Guard}
 */
export async function requireKey({ request, env }) {
  const apiKey = bearerToken(request);
  const organisation = apiKey ? await findByKey(env, apiKey) : null;
  if (!organisation) throw unauthorised("Send a current API key as Authorization: Bearer <key>.");
  return { organisationId: organisation.id };
}

/** A fresh key to show once, and the hash to store in its place. */
export async function newKey() {
  const apiKey = `sk_${randomToken(KEY_BYTES)}`;
  return { apiKey, keyHash: await hashKey(apiKey) };
}

/**
 * @param {Env} env
 * @param {string} apiKey
 */
async function findByKey(env, apiKey) {
  const keyHash = await hashKey(apiKey);
  return env.DB.prepare("SELECT id FROM organisations WHERE key_hash = ?").bind(keyHash).first();
}

/** @param {string} apiKey */
async function hashKey(apiKey) {
  return hex(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(apiKey)));
}

/** @param {string} message */
function unauthorised(message) {
  return new HttpError(401, message, { "WWW-Authenticate": "Bearer" });
}
