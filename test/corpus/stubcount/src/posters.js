import { eventNotFound, ownsEvent } from "./events.js";
import { HttpError, json } from "./factory/http.js";

/** The accepted formats, by the bytes that they start with. */
const FORMATS = [
  { contentType: "image/png", signature: [0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a] },
  { contentType: "image/jpeg", signature: [0xff, 0xd8, 0xff] },
];

/** @type {Handler} */
export async function uploadPoster({ env, params, body, auth }) {
  if (!(await ownsEvent(env, auth.organisationId, params.id))) return eventNotFound();
  const contentType = detectContentType(body);
  if (!contentType) throw new HttpError(415, "The poster must be a PNG or JPEG. Send the image's bytes as the body.");

  await env.POSTERS.put(posterKey(params.id), body, { httpMetadata: { contentType } });
  return json({ contentType, size: body.byteLength });
}

/** @type {Handler} */
export async function downloadPoster({ env, params, auth }) {
  if (!(await ownsEvent(env, auth.organisationId, params.id))) return eventNotFound();
  const poster = await env.POSTERS.get(posterKey(params.id));
  if (!poster) throw new HttpError(404, "This event has no poster. Upload one first.");

  return new Response(poster.body, {
    headers: {
      "Content-Type": poster.httpMetadata?.contentType ?? "application/octet-stream",
      "X-Content-Type-Options": "nosniff",
      "Cache-Control": "no-store",
    },
  });
}

/** @param {Uint8Array} bytes */
function detectContentType(bytes) {
  return FORMATS.find(({ signature }) => signature.every((byte, index) => bytes[index] === byte))?.contentType;
}

/** @param {string} eventId */
function posterKey(eventId) {
  return `posters/${eventId}`;
}
