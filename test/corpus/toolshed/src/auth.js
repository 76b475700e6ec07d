import { fail, failFields } from "./errors.js";
import { HttpError, bearerToken, json } from "./factory/http.js";
import { hashPassword, verifyPassword } from "./factory/passwords.js";
import { checkLogin, checkRegistration } from "./validate.js";
import { signToken, verifyToken } from "./vendor/jwt.js";

const TOKEN_SECONDS = 3600;

/** @type {Handler} */
export async function register({ env, body }) {
  const { values, problems } = checkRegistration(body);
  if (problems.length > 0) return failFields(problems);

  const passwordHash = await hashPassword(values.password);
  const user = await env.DB.prepare(
    `INSERT INTO users (id, username, password_hash) VALUES (?, ?, ?)
     ON CONFLICT (username) DO NOTHING
     RETURNING id, username`,
  )
    .bind(crypto.randomUUID(), values.username, passwordHash)
    .first();
  return user ? json(user, 201) : fail(409, "That username is taken.", ["username"]);
}

/** @type {Handler} */
export async function login({ env, body }) {
  const { values, problems } = checkLogin(body);
  if (problems.length > 0) return failFields(problems);

  /** @type {{ id: string, password_hash: string } | null} */
  const user = await env.DB.prepare("SELECT id, password_hash FROM users WHERE username = ?")
    .bind(values.username)
    .first();
  // Hash even for an unknown username, so that both refusals take as long.
  const matches = await verifyPassword(values.password, user?.password_hash);
  if (!user || !matches) return fail(401, "Wrong username or password.");

  const token = await signToken({ sub: user.id }, env.JWT_SECRET, TOKEN_SECONDS);
  return json({ token, expiresIn: TOKEN_SECONDS }, 200, { "Cache-Control": "no-store" });
}

/** @type {Guard} */
export async function requireToken({ request, env }) {
  const claims = await verifyToken(bearerToken(request), env.JWT_SECRET);
  if (typeof claims?.sub !== "string") {
    throw new HttpError(401, "A valid token is required.", { "WWW-Authenticate": "Bearer" });
  }
  return { userId: claims.sub };
}
