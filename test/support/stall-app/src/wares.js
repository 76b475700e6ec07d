import { HttpError, json, randomToken, redirect } from "./factory/http.js";

const PAGE = 50;

function checkTitle(title) {
  if (!title?.trim() || [...title].length > 200) throw new HttpError(422, "A title has 1 to 200 characters.");
}

export async function addWare({ env, body, auth }) {
  const { title, link } = body;
  checkTitle(title);
  if (!URL.canParse(link) || link.length > 2000) throw new HttpError(422, "Give a web address.");
  const id = randomToken();
  await env.DB.prepare("INSERT INTO wares VALUES (?, ?, ?, ?, 500)").bind(id, auth.id, title, link).run();
  try {
    await env.LINKS.put(`link:${id}`, link);
  } catch (error) {
    await env.DB.prepare("DELETE FROM wares WHERE id = ?").bind(id).run();
    throw error;
  }
  return json({ id, title }, 201);
}

export async function editWare({ env, body, params, auth }) {
  const { title, stock } = body;
  checkTitle(title);
  if (!Number.isSafeInteger(stock) || stock < 0) throw new HttpError(422, "The stock is a whole number.");
  const { meta } = await env.DB.prepare("UPDATE wares SET title = ?, stock = ? WHERE id = ? AND trader_id = ?")
    .bind(title, stock, params.id, auth.id)
    .run();
  if (meta.changes === 0) throw new HttpError(404, "No such ware.");
  await env.LINKS.put(`title:${params.id}`, title).catch(() => console.warn("The title is not cached."));
  return json({ title, stock });
}

export async function listWares({ env, url }) {
  const after = Number(url.searchParams.get("after")) || 0;
  const { results } = await env.DB.prepare("SELECT rowid, id, title FROM wares WHERE rowid > ? ORDER BY rowid LIMIT ?")
    .bind(after, PAGE)
    .all();
  return json({ wares: results, next: results.length === PAGE ? results.at(-1).rowid : null });
}

export async function takings({ env }) {
  const { results: wares } = await env.DB.prepare("SELECT id FROM wares").all();
  const ids = wares.map(({ id }) => id);
  const sold = await env.DB.prepare(
    "SELECT count(*) AS n FROM orders WHERE ware_id IN (SELECT value FROM json_each(?))",
  )
    .bind(JSON.stringify(ids))
    .first("n");
  return json({ sold });
}

export async function links({ env }) {
  const names = [];
  let cursor;
  do {
    const page = await env.LINKS.list({ prefix: "link:", cursor });
    names.push(...page.keys.map(({ name }) => name));
    cursor = page.cursor;
  } while (cursor);
  return json({ names });
}

export async function visit({ env, params }) {
  const cached = await env.LINKS.get(`link:${params.id}`).catch(() => null);
  const link = cached ?? (await env.DB.prepare("SELECT link FROM wares WHERE id = ?").bind(params.id).first("link"));
  if (!link) throw new HttpError(404, "No such ware.");
  return redirect(link, 302, { "Cache-Control": "no-store" });
}
