import { newKey } from "./auth.js";
import { checkFields } from "./factory/fields.js";
import { HttpError, json } from "./factory/http.js";

const NO_STORE = { "Cache-Control": "no-store" };

/** @type {Handler} */
export async function createOrganisation({ env, body }) {
  const { name } = checkFields("create-organisation", { name: body.name?.trim() });
  const id = crypto.randomUUID();
  const { apiKey, keyHash } = await newKey();
  await env.DB.prepare("INSERT INTO organisations (id, name, key_hash) VALUES (?, ?, ?)").bind(id, name, keyHash).run();
  return json({ id, name, apiKey }, 201, NO_STORE);
}

/** @type {Handler} */
export async function replaceKey({ env, params }) {
  const { apiKey, keyHash } = await newKey();
  const organisation = await env.DB.prepare("UPDATE organisations SET key_hash = ? WHERE id = ? RETURNING id, name")
    .bind(keyHash, params.id)
    .first();
  if (!organisation) throw new HttpError(404, "Organisation not found. Check the organisation id.");
  return json({ ...organisation, apiKey }, 200, NO_STORE);
}
