import { HttpError, json, randomToken, redirect } from "./factory/http.js";
import { sendMail } from "./postmark.js";
import {
  currentUser,
  endSession,
  hashToken,
  normalizeEmail,
  refuseCrossSiteWrite,
  startSession,
} from "./sessions.js";

const LINK_LIFETIME_MS = 15 * 60 * 1000;
const HOUR_MS = 60 * 60 * 1000;
const LINKS_PER_HOUR = 3;
const MAX_EMAIL_LENGTH = 254;
const EMAIL_SHAPE = /^[^@]+@[^@.]+(\.[^@.]+)+$/;
const FORBIDDEN_IN_EMAIL = /[\s\p{Cc}\p{Cs},;<>"()]/u;
const NO_STORE = { "Cache-Control": "no-store" };
const CHECK_INBOX =
  "Check your inbox for a sign-in link. It works once, for 15 minutes. We send at most 3 links per hour.";

/**
 * Never looks at users, so the answer cannot tell whether an address is known.
 * @type {Handler}
 */
export async function requestLink({ request, env, url, body }) {
  refuseCrossSiteWrite(request);
  const email = normalizeEmail(body.email);
  if (!isValidEmail(email)) throw new HttpError(400, "Enter a valid email address.");

  const token = randomToken(32);
  const tokenHash = await hashToken(token);
  if (await addLinkWithinLimit(env, email, tokenHash)) {
    const outcome = await sendMail(env, signInMail(email, `${url.origin}/auth/verify?token=${token}`));
    if (outcome !== "sent") {
      await deleteLink(env, tokenHash);
      throw new HttpError(502, "We could not send the email. Please try again.");
    }
  }
  return json({ message: CHECK_INBOX }, 200, NO_STORE);
}

/** @type {Handler} */
export async function verifyLink({ request, env, url }) {
  // Mail scanners try links with HEAD, which must not use them up.
  if (request.method === "HEAD") return redirect("/signin", 303, NO_STORE);

  const email = await useUpLink(env, url.searchParams.get("token"));
  if (!email) return redirect("/signin?error=link", 303, NO_STORE);

  return redirect("/", 303, { ...NO_STORE, "Set-Cookie": await startSession(env, email) });
}

/** @type {Handler} */
export async function signOut({ env, auth }) {
  const clearedCookie = await endSession(env, auth.tokenHash);
  return new Response(null, { status: 204, headers: { "Set-Cookie": clearedCookie } });
}

/** @type {Handler} */
export async function me({ request, env }) {
  const user = await currentUser(request, env);
  return json({ user: user && { name: user.name, isAdmin: user.isAdmin } }, 200, NO_STORE);
}

/** @type {CronHandler} */
export async function cleanUp({ env }) {
  const now = Date.now();
  await env.DB.batch([
    env.DB.prepare("DELETE FROM sessions WHERE expires_at <= ?").bind(now),
    env.DB.prepare("DELETE FROM login_links WHERE created_at <= ?").bind(now - HOUR_MS),
  ]);
}

function isValidEmail(email) {
  return [...email].length <= MAX_EMAIL_LENGTH && EMAIL_SHAPE.test(email) && !FORBIDDEN_IN_EMAIL.test(email);
}

/** Counts and inserts in one statement, so simultaneous requests cannot pass the limit. */
async function addLinkWithinLimit(env, email, tokenHash) {
  const now = Date.now();
  const { meta } = await env.DB.prepare(
    `INSERT INTO login_links (token_hash, email, created_at)
     SELECT ?1, ?2, ?3
     WHERE (SELECT COUNT(*) FROM login_links WHERE email = ?2 AND created_at > ?4) < ?5`,
  )
    .bind(tokenHash, email, now, now - HOUR_MS, LINKS_PER_HOUR)
    .run();
  return meta.changes > 0;
}

async function deleteLink(env, tokenHash) {
  await env.DB.prepare("DELETE FROM login_links WHERE token_hash = ?").bind(tokenHash).run();
}

/** Returns the link's address to the one request that gets to use it, and null to all others. */
async function useUpLink(env, token) {
  if (!token) return null;
  const now = Date.now();
  const link = await env.DB.prepare(
    `UPDATE login_links SET used_at = ?
     WHERE token_hash = ? AND used_at IS NULL AND created_at > ?
     RETURNING email`,
  )
    .bind(now, await hashToken(token), now - LINK_LIFETIME_MS)
    .first();
  return link?.email ?? null;
}

function signInMail(to, link) {
  const paragraphs = [
    "Hello! Open this link to sign in to Wishboard:",
    link,
    "It works once, for 15 minutes. If you did not ask for it, you can ignore this email.",
  ];
  return { to, subject: "Your Wishboard sign-in link", text: paragraphs.join("\n\n") };
}
