import { HttpError, bearerToken, matchesSecret } from "./factory/http.js";
import { hmacHex } from "./hmac.js";
import { findSource } from "./sources.js";

const MAX_BODY_BYTES = 256 * 1024;
const MAX_CLOCK_SKEW_SECONDS = 5 * 60;

/** @type {Guard} */
export async function requireAdmin({ request, env }) {
  if (await matchesSecret(bearerToken(request), env.ADMIN_TOKEN)) return true;
  throw new HttpError(401, "Missing or wrong token");
}

/** @type {Guard} */
export async function requireSignature({ request, env, params, rawBody }) {
  const source = await findSource(env, params.source);
  if (!source) throw new HttpError(404, "No such source");

  const body = await rawBody();
  if (body.byteLength > MAX_BODY_BYTES) throw new HttpError(413, "The body is over 256 KB");

  const timestamp = request.headers.get("X-Timestamp") ?? "";
  if (!isFresh(timestamp)) {
    throw new HttpError(401, "X-Timestamp is missing, malformed or more than 5 minutes off");
  }

  const expected = `sha256=${await hmacHex(source.secret, signedBytes(timestamp, body))}`;
  if (!(await matchesSecret(request.headers.get("X-Signature") ?? "", expected))) {
    throw new HttpError(401, "Missing or wrong signature");
  }
  return { source: { name: source.name, destinations: source.destinations } };
}

function isFresh(timestamp) {
  const nowSeconds = Math.floor(Date.now() / 1000);
  return /^\d+$/.test(timestamp) && Math.abs(nowSeconds - Number(timestamp)) <= MAX_CLOCK_SKEW_SECONDS;
}

/** "<timestamp>.<raw body>", joined as bytes so that the body is never decoded. */
function signedBytes(timestamp, body) {
  const prefix = new TextEncoder().encode(`${timestamp}.`);
  const bytes = new Uint8Array(prefix.byteLength + body.byteLength);
  bytes.set(prefix);
  bytes.set(body, prefix.byteLength);
  return bytes;
}
