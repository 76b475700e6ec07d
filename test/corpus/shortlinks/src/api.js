import { json } from "./factory/http.js";
import { allLinks, findLink, insertLink, isSlug, removeLink } from "./links.js";

const NO_STORE = { "Cache-Control": "no-store" };
const RESERVED_SLUGS = ["api", "admin"];
const SLUG_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const RANDOM_SLUG_LENGTH = 6;
const RANDOM_SLUG_ATTEMPTS = 10;
const WEB_SCHEME = /^https?:\/\//i;
// Whitespace, control characters, and lone surrogates (which cannot be stored as typed).
const FORBIDDEN_IN_URL = /[\s\p{Cc}\p{Cs}]/u;

/** @type {Handler} */
export async function createLink({ env, url, body }) {
  const { url: destination, slug } = body;
  if (!isWebAddress(destination)) return failure(400, "Enter a valid http or https address");

  if (slug === undefined || slug === null || slug === "") {
    return linkResponse(await insertWithRandomSlug(env, destination), url.origin, 201);
  }
  if (!isSlug(slug)) return failure(400, "The ending must be 3 to 32 letters, digits or dashes");
  if (RESERVED_SLUGS.includes(slug)) return failure(400, "That ending is reserved");

  const row = await insertLink(env, slug, destination);
  return row ? linkResponse(row, url.origin, 201) : failure(409, "That ending is already taken");
}

/** @type {Handler} */
export async function listLinks({ env, url }) {
  const rows = await allLinks(env);
  return json({ links: rows.map((row) => toLink(row, url.origin)) }, 200, NO_STORE);
}

/** @type {Handler} */
export async function getLink({ env, url, params }) {
  const row = await findLink(env, params.slug);
  return row ? linkResponse(row, url.origin, 200) : failure(404, "No such link");
}

/** @type {Handler} */
export async function deleteLink({ env, params }) {
  if (!(await removeLink(env, params.slug))) return failure(404, "No such link");
  return new Response(null, { status: 204, headers: NO_STORE });
}

/** @type {Handler} */
export async function unknownApi() {
  return failure(404, "Not found");
}

function isWebAddress(value) {
  if (typeof value !== "string") return false;
  return WEB_SCHEME.test(value) && !FORBIDDEN_IN_URL.test(value) && URL.canParse(value);
}

async function insertWithRandomSlug(env, destination) {
  for (let attempt = 0; attempt < RANDOM_SLUG_ATTEMPTS; attempt++) {
    const row = await insertLink(env, randomSlug(), destination);
    if (row) return row;
  }
  throw new Error("Could not find an unused ending");
}

function randomSlug() {
  const numbers = crypto.getRandomValues(new Uint32Array(RANDOM_SLUG_LENGTH));
  return Array.from(numbers, (number) => SLUG_ALPHABET[number % SLUG_ALPHABET.length]).join("");
}

/** A database row in the shape that the API promises. */
function toLink(row, origin) {
  return {
    slug: row.slug,
    url: row.url,
    shortUrl: `${origin}/${row.slug}`,
    clicks: row.clicks,
    createdAt: new Date(row.created_at).toISOString(),
  };
}

function linkResponse(row, origin, status) {
  return json(toLink(row, origin), status, NO_STORE);
}

/** Used instead of HttpError so that errors carry Cache-Control too. */
function failure(status, message) {
  return json({ error: message }, status, NO_STORE);
}
