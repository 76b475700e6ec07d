// Route handlers, validation and the voter cookie.
import { HttpError, cookie, getCookie, hex, isCrossSite, json, randomToken } from "./factory/http.js";
import { NO_SUCH_POLL, hashKey, newCode, pollFor } from "./codes.js";

const MAX_QUESTION_LENGTH = 200;
const MAX_OPTION_LENGTH = 100;
const MIN_OPTIONS = 2;
const MAX_OPTIONS = 6;
const HOST_KEY_BYTES = 32;
const VOTER_COOKIE = "voter";
const VOTER_COOKIE_SECONDS = 7 * 24 * 60 * 60;
const VOTER_ID_BYTES = 16;
const VOTER_ID_SHAPE = new RegExp(`^[0-9a-f]{${VOTER_ID_BYTES * 2}}$`);
const NO_STORE = { "Cache-Control": "no-store" };

/** @type {Handler} */
export async function createPoll({ env, url, body }) {
  const question = readQuestion(body.question);
  const options = readOptions(body.options);
  const hostKey = randomToken(HOST_KEY_BYTES);
  const code = await createUnderFreeCode(env, { question, options, hostKeyHash: await hashKey(hostKey) });
  return json({ code, hostKey, hostUrl: `${url.origin}/host/${code}#${hostKey}` }, 201, NO_STORE);
}

/** @type {Handler} */
export async function results({ env, params }) {
  return respondWithResults(await requirePoll(env, params.code).results());
}

/** @type {Handler} */
export async function myVote({ request, env, params }) {
  const voterId = identifyVoter(request);
  const pick = orNotFound(await requirePoll(env, params.code).pick(voterId));
  return respondWithPick(pick, voterId);
}

/** @type {Handler} */
export async function vote({ request, env, params, body }) {
  if (isCrossSite(request)) throw new HttpError(403, "Votes from other websites are not allowed");
  const voterId = identifyVoter(request);
  const outcome = await requirePoll(env, params.code).vote(voterId, body.option);
  if (outcome.error) throw new HttpError(outcome.status, outcome.error);
  return respondWithPick(outcome, voterId);
}

/** @type {Handler} */
export async function live({ request, env, params }) {
  const poll = requirePoll(env, params.code);
  orNotFound(await poll.results());
  if (!isWebSocketUpgrade(request)) throw new HttpError(426, "This address needs a WebSocket connection");
  return poll.fetch(request);
}

/** @type {Handler} */
export async function closePoll({ env, auth }) {
  return respondWithResults(await requirePoll(env, auth.code).close());
}

/** @type {Handler} */
export async function resetPoll({ env, auth }) {
  return respondWithResults(await requirePoll(env, auth.code).reset());
}

/** @param {unknown} value */
function readQuestion(value) {
  const question = trimmedText(value);
  if (!question) throw new HttpError(400, "Enter a question");
  if (countCharacters(question) > MAX_QUESTION_LENGTH) {
    throw new HttpError(400, `The question can be at most ${MAX_QUESTION_LENGTH} characters`);
  }
  return question;
}

/** @param {unknown} values */
function readOptions(values) {
  const options = Array.isArray(values) ? values.map(trimmedText) : [];
  if (options.length < MIN_OPTIONS || options.length > MAX_OPTIONS) {
    throw new HttpError(400, `A poll needs ${MIN_OPTIONS} to ${MAX_OPTIONS} options`);
  }
  if (options.includes("")) throw new HttpError(400, "Options cannot be blank");
  if (options.some((option) => countCharacters(option) > MAX_OPTION_LENGTH)) {
    throw new HttpError(400, `An option can be at most ${MAX_OPTION_LENGTH} characters`);
  }
  if (new Set(options.map((option) => option.normalize().toLowerCase())).size < options.length) {
    throw new HttpError(400, "No two options can be the same");
  }
  return options;
}

/** @param {unknown} value */
function trimmedText(value) {
  return typeof value === "string" ? value.trim() : "";
}

/** @param {string} text */
function countCharacters(text) {
  return [...text].length;
}

/**
 * Tries codes until one is unused, and gives it. With a billion codes, a second try is rare.
 * @param {Env} env
 * @param {{question: string, options: string[], hostKeyHash: string}} details
 */
async function createUnderFreeCode(env, details) {
  while (true) {
    const code = newCode();
    if (await pollFor(env, code).create({ code, ...details })) return code;
  }
}

/**
 * @param {Env} env
 * @param {string} rawCode
 */
function requirePoll(env, rawCode) {
  return orNotFound(pollFor(env, rawCode));
}

/** @param {any} value Null when there is no such poll. */
function orNotFound(value) {
  if (!value) throw new HttpError(404, NO_SUCH_POLL);
  return value;
}

/**
 * The id in this browser's cookie, or a new one.
 * @param {Request} request
 */
function identifyVoter(request) {
  const given = getCookie(request, VOTER_COOKIE) ?? "";
  return VOTER_ID_SHAPE.test(given) ? given : hex(crypto.getRandomValues(new Uint8Array(VOTER_ID_BYTES)));
}

/** @param {Request} request */
function isWebSocketUpgrade(request) {
  return request.method === "GET" && request.headers.get("Upgrade")?.toLowerCase() === "websocket";
}

/** @param {object | null} pollResults */
function respondWithResults(pollResults) {
  return json(orNotFound(pollResults), 200, NO_STORE);
}

/**
 * @param {{option: number | null, round: number}} pick
 * @param {string} voterId
 */
function respondWithPick({ option, round }, voterId) {
  const voterCookie = cookie(VOTER_COOKIE, voterId, { maxAge: VOTER_COOKIE_SECONDS });
  return json({ option, round }, 200, { ...NO_STORE, "Set-Cookie": voterCookie });
}
