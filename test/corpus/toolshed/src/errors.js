import { json } from "./factory/http.js";
import { checkLogin, checkRegistration, checkTool, checkTransfer } from "./validate.js";

/** @typedef {import("./validate.js").Problem} Problem */
/** @typedef {import("./validate.js").Fields} Fields */

/**
 * The check for each route that takes a body.
 * @type {{ method: string, path: RegExp, check: (body: Fields) => { problems: Problem[] } }[]}
 */
const BODY_CHECKS = [
  { method: "POST", path: /^\/api\/register\/?$/, check: checkRegistration },
  { method: "POST", path: /^\/api\/login\/?$/, check: checkLogin },
  { method: "POST", path: /^\/api\/tools\/?$/, check: checkTool },
  { method: "PATCH", path: /^\/api\/tools\/[^/]+\/?$/, check: (body) => checkTool(body, { partial: true }) },
  { method: "POST", path: /^\/api\/tools\/[^/]+\/transfer\/?$/, check: checkTransfer },
];

/**
 * The one error shape.
 * @param {number} status
 * @param {string} message
 * @param {string[]} [fields] The request's names for the fields at fault.
 */
export function fail(status, message, fields = []) {
  return json({ error: message, fields }, status);
}

/**
 * One 400 that names every field at fault.
 * @param {Problem[]} problems
 */
export function failFields(problems) {
  const message = problems.map((problem) => problem.message).join(" ");
  const fields = problems.map((problem) => problem.field);
  return fail(400, message, fields);
}

/**
 * Adds `fields` to any error answer that lacks it, keeping the status and headers.
 * @type {Middleware}
 */
export async function shapeErrors(context, next) {
  const response = await next();
  if (response.status < 400) return response;
  const answer = parseObject(await response.text());
  const headers = new Headers(response.headers);
  headers.delete("Content-Type");
  headers.delete("Content-Length");
  return json({ error: answer?.error ?? "The request failed.", fields: answer?.fields ?? [] }, response.status, headers);
}

/**
 * Shapes thrown errors. The router adds the error's own headers, such as Allow.
 * @type {ErrorHandler}
 */
export async function onError(error, context) {
  if (error.status >= 500) return fail(error.status, "Something went wrong.");
  const problems = error.status === 400 ? await findBodyProblems(context) : [];
  return problems.length > 0 ? failFields(problems) : fail(error.status, error.message);
}

/**
 * The router stops at the first field of a wrong type, so the route's own check is run to name them all.
 * `rawBody` gives the bytes that the router has already read, within the route's size limit.
 * @param {Context} context
 * @returns {Promise<Problem[]>}
 */
async function findBodyProblems({ request, url, rawBody }) {
  const route = BODY_CHECKS.find(({ method, path }) => method === request.method && path.test(url.pathname));
  // An unread body means that the refusal was about something else, such as the address.
  if (!route || !request.bodyUsed) return [];
  const body = parseObject(new TextDecoder().decode(await rawBody()));
  return body ? route.check(body).problems : [];
}

/**
 * The JSON object in `text`, or null when it holds anything else.
 * @param {string} text
 * @returns {Fields | null}
 */
function parseObject(text) {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" && !Array.isArray(value) ? value : null;
  } catch {
    return null;
  }
}
