import { bearerToken, cookie, getCookie, HttpError, hex, json, matchesSecret, randomToken } from "./factory/http.js";

/**
 * @param {string} password
 * @param {string} salt
 */
async function hashOf(password, salt) {
  const encoder = new TextEncoder();
  const key = await crypto.subtle.importKey("raw", encoder.encode(password), "PBKDF2", false, ["deriveBits"]);
  const settings = { name: "PBKDF2", hash: "SHA-256", salt: encoder.encode(salt), iterations: 100_000 };
  return hex(await crypto.subtle.deriveBits(settings, key, 256));
}

/** @type {Handler} */
export async function join({ env, body }) {
  if (!body.email?.includes("@") || !body.password) throw new HttpError(400, "Give an email and a password.");
  const id = randomToken();
  const { meta } = await env.DB.prepare("INSERT INTO people VALUES (?, ?, ?) ON CONFLICT DO NOTHING")
    .bind(id, body.email, await hashOf(body.password, id))
    .run();
  if (meta.changes === 0) throw new HttpError(409, "That email is taken.");
  const token = randomToken();
  await env.SESSIONS.put(token, id);
  return json({ email: body.email }, 201, { "Set-Cookie": cookie("session", token) });
}

/** @type {Guard} */
export async function requirePerson({ request, env }) {
  const token = getCookie(request, "session");
  const person = token ? await env.SESSIONS.get(token) : null;
  return person ?? json({ error: "Sign in first." }, 401);
}

/** @type {Guard} */
export function requireWarden({ request, env }) {
  return matchesSecret(bearerToken(request), env.WARDEN_KEY);
}

/** @type {Handler} */
export async function census({ env }) {
  return json({ people: await env.DB.prepare("SELECT count(*) AS n FROM people").first("n") });
}
