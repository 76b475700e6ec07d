import { pageOf } from "./factory/cursors.js";
import { checkFields } from "./factory/fields.js";
import { HttpError, json } from "./factory/http.js";
import { once } from "./factory/idempotency.js";

const missing = () => new HttpError(404, "There is no such note.");

export async function list({ env, url, auth }) {
  const sql = "SELECT rowid AS seq, id, title, stars FROM notes WHERE owner = ?";
  return json(await pageOf(env.DB, url, { sql, values: [auth.id], order: ["stars DESC", "seq DESC"], size: 3 }));
}

export function add(context) {
  const { env, body, auth } = context;
  const { title, stars = null } = checkFields("add", body);
  const id = crypto.randomUUID();
  const insert = env.DB.prepare("INSERT INTO notes VALUES (?, ?, ?, ?)").bind(id, auth.id, title, stars);
  return once(env.DB, context, auth.id, () => ({ response: json({ id, title, stars }, 201), writes: [insert] }));
}

export async function remove({ env, params, auth }) {
  const { meta } = await env.DB.prepare("DELETE FROM notes WHERE id = ? AND owner = ?").bind(params.id, auth.id).run();
  if (meta.changes === 0) throw missing();
  return new Response(null, { status: 204 });
}
