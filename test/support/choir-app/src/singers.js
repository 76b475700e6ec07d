import { bearerToken, HttpError, hex, json, randomToken, redirect } from "./factory/http.js";

async function hashOf(password, salt) {
  const encoder = new TextEncoder();
  const key = await crypto.subtle.importKey("raw", encoder.encode(password), "PBKDF2", false, ["deriveBits"]);
  const settings = { name: "PBKDF2", hash: "SHA-256", salt: encoder.encode(salt), iterations: 100_000 };
  return hex(await crypto.subtle.deriveBits(settings, key, 256));
}

const newSession = (env, token, singer) => env.DB.prepare("INSERT INTO sessions VALUES (?, ?)").bind(token, singer);

export async function signUp({ env, body }) {
  const { nick, password } = body.singer ?? {};
  if (!nick || !password) throw new HttpError(400, "Give a nick and a password.");
  const [id, token] = [randomToken(), randomToken()];
  const insert = env.DB.prepare("INSERT INTO singers VALUES (?, ?, ?)").bind(id, nick, await hashOf(password, id));
  await env.DB.batch([insert, newSession(env, token, id)]).catch((error) => {
    throw error.message.includes("UNIQUE") ? new HttpError(409, "That nick is taken.") : error;
  });
  return json({ singer: { id, token } }, 201);
}

export async function signIn({ env, body }) {
  const { nick, password } = body.singer ?? {};
  const query = env.DB.prepare("SELECT * FROM singers WHERE nick = ?");
  const singer = await query.bind(nick ?? "").first();
  const isRight = singer && singer.password_hash === (await hashOf(password || "-", singer.id));
  if (!isRight) throw new HttpError(401, "Wrong nick or password.");
  const token = randomToken();
  await newSession(env, token, singer.id).run();
  return json({ singer: { id: singer.id, token } });
}

export async function signOut({ env, request }) {
  await env.DB.prepare("DELETE FROM sessions WHERE token = ?").bind(bearerToken(request)).run();
  return new Response(null, { status: 204 });
}

export function requireSinger({ env, request, url }) {
  const token = bearerToken(request) ?? url.searchParams.get("token") ?? "";
  return env.DB.prepare("SELECT singer FROM sessions WHERE token = ?").bind(token).first("singer");
}

export const whoAmI = ({ auth }) => json({ singer: auth ?? null });

export function goBack({ url }) {
  const next = URL.parse(url.searchParams.get("next") ?? "/", url.href);
  return redirect(next?.origin === url.origin ? next.pathname : "/", 303);
}
