import { json } from "./factory/http.js";

const POSTER_TOO_LARGE = "The poster is too large. Send an image of at most 500 KB (512000 bytes).";
const BODY_TOO_LARGE = "The request is too large. Send a body of at most 4000 bytes.";

/** The router's own messages, each with a wording that says what to fix. */
const REWORDINGS = new Map([
  ["Not found.", "There is no such route. Check the path."],
  ["The address is not correctly percent-encoded.", "The address is not correctly percent-encoded. Check the path."],
  ["The request body is not valid JSON.", "The request body is not valid JSON. Send a valid JSON object."],
  ["The request body must be a JSON object.", "The request body is not an object. Send a valid JSON object."],
  ["Something went wrong.", "Something went wrong on our side. Try again shortly."],
]);

/**
 * Rewords the router's own errors, keeping their status and headers. Handlers' errors keep their words.
 * @type {Middleware}
 */
export async function explainErrors({ url }, next) {
  const response = await next();
  if (response.status < 400) return response;
  return json({ error: await explain(response, url) }, response.status, response.headers);
}

/**
 * @param {Response} response An error answer, which is always `{error}`.
 * @param {URL} url
 * @returns {Promise<string>}
 */
async function explain(response, url) {
  if (response.status === 405) return `This method is not allowed here. Use ${response.headers.get("Allow")}.`;
  if (response.status === 413) return /\/poster\/?$/.test(url.pathname) ? POSTER_TOO_LARGE : BODY_TOO_LARGE;
  const { error } = JSON.parse(await response.text());
  return REWORDINGS.get(error) ?? error;
}
