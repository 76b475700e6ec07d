import { json } from "./factory/http.js";

const withCookie = (cookie) => json({ ok: true }, 200, { "Set-Cookie": `${cookie}; Path=/; HttpOnly` });
const run = (env, sql, ...values) => env.DB.prepare(sql).bind(...values);

export const isOwner = ({ request }) => request.headers.get("Cookie") === "owner=yes";
export const enter = () => withCookie("owner=yes");
export const leave = () => withCookie("owner=; Max-Age=0");

export const list = async ({ env }) => json((await run(env, "SELECT * FROM entries").all()).results);
export const read = async ({ env, params }) =>
  json(await run(env, "SELECT * FROM entries WHERE id = ?", params.id).first());

export async function add({ env, body }) {
  await run(env, "INSERT INTO entries (title, place) VALUES (?, ?)", body.title, body.place).run();
  return json(body, 201);
}

export async function save({ env, body, params }) {
  await run(env, "UPDATE entries SET title = ?, place = ? WHERE id = ?", body.title, body.place, params.id).run();
  return json(body);
}

export async function remove({ env, params }) {
  await run(env, "DELETE FROM entries WHERE id = ?", params.id).run();
  return json({ ok: true });
}
