import { HttpError, json } from "./factory/http.js";

const NAME_PATTERN = /^[A-Za-z0-9_-]{1,64}$/;
const MAX_DESTINATIONS = 3;
// What the API may show. The secret is read only by findSource.
const PUBLIC_COLUMNS = "name, destinations, created_at";

/** The source with its signing secret, or null. Never put the result in a response. */
export async function findSource(env, name) {
  const row = await env.DB.prepare(`SELECT ${PUBLIC_COLUMNS}, secret FROM sources WHERE name = ?`)
    .bind(name)
    .first();
  return row ? { ...toSource(row), secret: row.secret } : null;
}

/** @type {Handler} */
export async function createSource({ env, body }) {
  const name = validName(body.name);
  const secret = validSecret(body.secret);
  const destinations = validDestinations(body.destinations);

  const row = await env.DB.prepare(
    `INSERT INTO sources (name, secret, destinations, created_at) VALUES (?, ?, ?, ?)
     ON CONFLICT (name) DO NOTHING RETURNING ${PUBLIC_COLUMNS}`,
  )
    .bind(name, secret, JSON.stringify(destinations), Date.now())
    .first();
  if (!row) throw new HttpError(409, "A source with that name already exists");
  return json(toSource(row), 201);
}

/** @type {Handler} */
export async function listSources({ env }) {
  const { results } = await env.DB.prepare(`SELECT ${PUBLIC_COLUMNS} FROM sources ORDER BY name`).all();
  return json({ sources: results.map(toSource) });
}

/** @type {Handler} */
export async function updateSource({ env, params, body }) {
  // An unknown source is a 404 even when the fields are invalid too.
  if (!(await findSource(env, params.name))) throw noSuchSource();
  const secret = body.secret === undefined ? null : validSecret(body.secret);
  const destinations =
    body.destinations === undefined ? null : JSON.stringify(validDestinations(body.destinations));

  const row = await env.DB.prepare(
    `UPDATE sources SET secret = COALESCE(?, secret), destinations = COALESCE(?, destinations)
     WHERE name = ? RETURNING ${PUBLIC_COLUMNS}`,
  )
    .bind(secret, destinations, params.name)
    .first();
  if (!row) throw noSuchSource();
  return json(toSource(row));
}

/** @type {Handler} */
export async function deleteSource({ env, params }) {
  const { meta } = await env.DB.prepare("DELETE FROM sources WHERE name = ?").bind(params.name).run();
  if (meta.changes === 0) throw noSuchSource();
  return new Response(null, { status: 204 });
}

function toSource(row) {
  return {
    name: row.name,
    destinations: JSON.parse(row.destinations),
    createdAt: new Date(row.created_at).toISOString(),
  };
}

function noSuchSource() {
  return new HttpError(404, "No such source");
}

function validName(name) {
  if (typeof name === "string" && NAME_PATTERN.test(name)) return name;
  throw new HttpError(400, "The name must be 1 to 64 letters, digits, dashes or underscores");
}

function validSecret(secret) {
  if (typeof secret === "string" && secret.trim() !== "") return secret;
  throw new HttpError(400, "The signing secret must not be blank");
}

function validDestinations(destinations) {
  if (!Array.isArray(destinations) || destinations.length < 1 || destinations.length > MAX_DESTINATIONS) {
    throw new HttpError(400, `Give 1 to ${MAX_DESTINATIONS} destination URLs`);
  }
  if (!destinations.every(isHttpsUrl)) {
    throw new HttpError(400, "Each destination must be an https URL without a user name or password");
  }
  if (new Set(destinations).size < destinations.length) {
    throw new HttpError(400, "The destinations must all be different");
  }
  return destinations;
}

function isHttpsUrl(value) {
  if (typeof value !== "string" || !URL.canParse(value)) return false;
  const { protocol, username, password } = new URL(value);
  return protocol === "https:" && !username && !password;
}
