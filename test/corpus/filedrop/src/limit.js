import { HttpError, json } from "./factory/http.js";

export const MAX_BYTES = 25 * 1024 * 1024;
export const TOO_BIG = "File is too big: the limit is 25 MB";

/**
 * The router refuses very large bodies before the handler runs. This makes its 413 name the limit too.
 * @type {Middleware}
 */
export async function explainLimit(_context, next) {
  try {
    const response = await next();
    return response.status === 413 ? tooBig() : response;
  } catch (error) {
    if (error instanceof HttpError && error.status === 413) return tooBig();
    throw error;
  }
}

function tooBig() {
  return json({ error: TOO_BIG }, 413, { "Cache-Control": "no-store" });
}
