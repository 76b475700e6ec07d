import { bearerToken, HttpError, hex, json, matchesSecret, randomToken } from "./factory/http.js";

const bytes = (text) => new TextEncoder().encode(text);
const base64 = (data) => new Uint8Array(data).toBase64({ alphabet: "base64url", omitPadding: true });
const encode = (value) => base64(bytes(JSON.stringify(value)));

function decode(part) {
  try {
    return JSON.parse(new TextDecoder().decode(Uint8Array.fromBase64(part, { alphabet: "base64url" }))) ?? {};
  } catch {
    return {};
  }
}

async function sign(env, text) {
  const hmac = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", bytes(env.TOKEN_KEY), hmac, false, ["sign"]);
  return base64(await crypto.subtle.sign("HMAC", key, bytes(text)));
}

async function slowHash(password, salt) {
  const key = await crypto.subtle.importKey("raw", bytes(password), "PBKDF2", false, ["deriveBits"]);
  return crypto.subtle.deriveBits({ name: "PBKDF2", hash: "SHA-256", salt: bytes(salt), iterations: 100000 }, key, 256);
}

export async function requireTrader({ request, env }) {
  const [head = "", claims = "", signature = ""] = (bearerToken(request) ?? "").split(".");
  const isSigned = matchesSecret(signature, await sign(env, `${head}.${claims}`));
  const { sub, exp } = decode(claims);
  if (!isSigned || exp * 1000 < Date.now()) throw new HttpError(401, "Sign in.");
  return { id: sub };
}

export async function join({ env, body }) {
  if (!body.email || !body.password) throw new HttpError(400, "Give an address and a password.");
  const [id, salt] = [randomToken(), randomToken()];
  const hash = `${salt}:${hex(await slowHash(body.password, salt))}`;
  const { meta } = await env.DB.prepare("INSERT INTO traders VALUES (?, ?, ?, ?, '') ON CONFLICT DO NOTHING")
    .bind(id, body.email, hash, "trader")
    .run();
  if (meta.changes === 0) throw new HttpError(409, "That address is taken.");
  const content = `${encode({ alg: "HS256" })}.${encode({ sub: id, exp: Math.floor(Date.now() / 1000) + 86400 })}`;
  return json({ id, token: `${content}.${await sign(env, content)}` }, 201);
}

export async function editProfile({ env, body, auth }) {
  const traderId = auth.id;
  await env.DB.prepare("INSERT INTO audit_log VALUES (?, 'edit')").bind(auth.id).run();
  if (!body.motto?.trim() || [...body.motto].length > 60) throw new HttpError(422, "A motto has 1 to 60 characters.");
  await env.DB.prepare("UPDATE traders SET motto = ? WHERE id = ?").bind(body.motto, traderId).run();
  return json({ motto: body.motto });
}

export async function rank({ env, auth }) {
  const wares = await env.DB.prepare("SELECT count(*) AS n FROM wares WHERE trader_id = ?").bind(auth.id).first("n");
  return json({ wares });
}
