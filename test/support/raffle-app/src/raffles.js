import {
  cookie,
  getCookie,
  HttpError,
  hex,
  html,
  json,
  matchesSecret,
  page,
  randomToken,
  redirect,
} from "./factory/http.js";

const find = (env, code) => env.DB.prepare("SELECT * FROM raffles WHERE code = ?").bind(code).first();

export async function start({ env, body }) {
  if (!body.prize) throw new HttpError(400, "Name a prize.");
  const raffle = { code: randomToken(4), key: randomToken() };
  await env.DB.prepare("INSERT INTO raffles VALUES (?, ?, ?, 0)").bind(raffle.code, raffle.key, body.prize).run();
  return json(raffle, 201);
}

export const anyVisitor = ({ request }) => getCookie(request, "visitor") || randomToken();

export async function enter({ env, params, auth }) {
  const insert = env.DB.prepare("INSERT INTO entries VALUES (?, ?) ON CONFLICT DO NOTHING");
  const { meta } = await insert.bind(params.code, auth).run();
  return json({}, meta.changes ? 201 : 200, { "Set-Cookie": cookie("visitor", auth, { sameSite: "None" }) });
}

export async function requireHost({ env, params }) {
  const raffle = await find(env, params.code);
  return matchesSecret(params.key, raffle?.host_key) || json({ error: "No such raffle." }, 404);
}

export async function draw({ env, params }) {
  await env.DB.prepare("UPDATE raffles SET drawn = 1 WHERE code = ?").bind(params.code).run();
  return json({ drawn: true });
}

export async function requireSignature({ env, params, request, rawBody }) {
  if (!(await find(env, params.code))) return json({ error: "No such raffle." }, 404);
  if (!env.TILL_KEY) return false;
  const secret = new TextEncoder().encode(env.TILL_KEY);
  const key = await crypto.subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const signature = hex(await crypto.subtle.sign("HMAC", key, await rawBody()));
  return matchesSecret(request.headers.get("X-Signature"), signature);
}

export function sale({ body }) {
  console.log("A sale came in:", body.length);
  return new Response(null, { status: 202 });
}

export function signIn({ env, body }) {
  if (!matchesSecret(body.phrase, env.OFFICE_PHRASE)) return page("<p>That is not the phrase.</p>");
  return redirect("/office", 303, { "Set-Cookie": cookie("office", body.phrase) });
}

export const requireOffice = ({ request, env }) =>
  matchesSecret(getCookie(request, "office"), env.OFFICE_PHRASE) || redirect("/", 303);

export async function addPoster({ env, body }) {
  if (!body.poster) throw new HttpError(400, "Choose a file.");
  await env.POSTERS.put(body.poster.name, await body.poster.arrayBuffer());
  return json({ name: body.poster.name }, 201);
}

export async function office({ env }) {
  const objects = [];
  let cursor;
  do {
    const listed = await env.POSTERS.list({ cursor });
    objects.push(...listed.objects);
    cursor = listed.cursor;
  } while (cursor);
  return page(html`<ul>${objects.map(({ key }) => html`<li title="${key}">${key}</li>`)}</ul>`);
}
