import { HttpError, json, randomToken } from "./factory/http.js";

async function roleIn({ env, auth }, choir) {
  const query = env.DB.prepare("SELECT role FROM members WHERE choir = ? AND singer = ?");
  const role = await query.bind(choir ?? "", auth).first("role");
  if (!role) throw new HttpError(404, "No such choir.");
  return role;
}

async function requireLeader(context) {
  if ((await roleIn(context, context.params.choir)) !== "leader") throw new HttpError(403, "Ask the leader.");
}

const addMember = (env, ...member) =>
  env.DB.prepare("INSERT INTO members VALUES (?, ?, ?) ON CONFLICT DO NOTHING")
    .bind(...member)
    .run();

export async function found({ env, auth }) {
  const id = randomToken();
  await addMember(env, id, auth, "leader");
  return json({ id }, 201);
}

export async function admit(context) {
  await requireLeader(context);
  if (!context.body.singer) throw new HttpError(400, "Name a singer.");
  await addMember(context.env, context.params.choir, context.body.singer, "voice");
  return json({}, 201);
}

export async function clearSongs(context) {
  await requireLeader(context); // Only the leader clears.
  await context.env.DB.prepare("DELETE FROM songs WHERE choir = ?").bind(context.params.choir).run();
  return new Response(null, { status: 204 });
}

export async function addSong(context) {
  const { choir, title } = context.body.song ?? {};
  if (!title?.trim() || title.length > 40) throw new HttpError(400, "Give a title of up to 40 characters.");
  await roleIn(context, choir);
  const id = randomToken();
  await context.env.DB.prepare("INSERT INTO songs VALUES (?, ?, ?, 0)").bind(id, choir, title).run();
  return json({ id, title }, 201);
}

export async function listSongs(context) {
  const { env, url } = context;
  await roleIn(context, url.searchParams.get("choir"));
  const query = env.DB.prepare("SELECT id, title FROM songs WHERE choir = ?1 AND instr(title, ?2)");
  const { results } = await query.bind(url.searchParams.get("choir"), url.searchParams.get("q") ?? "").all();
  return json({ songs: results, total: results.length });
}

export async function sing(context) {
  const { env, params } = context;
  const song = await env.DB.prepare("SELECT * FROM songs WHERE id = ?").bind(params.song).first();
  await roleIn(context, song?.choir);
  const update = env.DB.prepare("UPDATE songs SET sung = sung + 1 WHERE id = ? RETURNING sung").bind(params.song);
  return json(await update.first());
}

export async function rehearse(context) {
  await roleIn(context, context.params.choir); // Only members listen.
  if (context.request.headers.get("Upgrade") !== "websocket") throw new HttpError(400, "Open a WebSocket.");
  const [client, server] = Object.values(new WebSocketPair());
  server.accept();
  server.addEventListener("message", ({ data }) => {
    const note = parsed(data)?.note;
    if (typeof note === "string") server.send(JSON.stringify({ heard: note.toUpperCase() }));
  });
  return new Response(null, { status: 101, webSocket: client });
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
