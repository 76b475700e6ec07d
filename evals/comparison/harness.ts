import { randomBytes } from "node:crypto";
import { inspect, isDeepStrictEqual } from "node:util";

const TIMEOUT_MS = 30_000;
const args = process.argv.slice(2);
const changed = args.includes("--changed");
const baseUrl = args.find((arg) => !arg.startsWith("--"));
if (!baseUrl || !URL.canParse(baseUrl)) stop("usage: node NAME.checks.ts BASE_URL [--changed]");
const origin = new URL(baseUrl).origin;
const checks = [];

function stop(message) {
  console.error(message);
  process.exit(2);
}

export function secret(name) {
  return process.env[name] || stop(`set the environment variable ${name}`);
}

export const unique = () => `u${randomBytes(6).toString("hex")}`;
export const together = (count, action) => Promise.all(Array.from({ length: count }, (_, index) => action(index)));
export const pluck = (items, key) => items.map((item) => item[key]);

/** A caller that sends these headers every time. A string body goes as it is, and anything else as JSON. */
export function client(headers = {}) {
  async function send(method, path, body) {
    const payload = typeof body === "string" ? body : JSON.stringify(body);
    const label = `${method} ${path}${payload ? ` ${payload.slice(0, 120)}` : ""}`;
    try {
      const response = await fetch(origin + path, {
        method,
        headers: {
          ...(method !== "GET" && { Origin: origin }),
          ...(payload !== undefined && { "Content-Type": "application/json" }),
          ...headers,
        },
        body: payload,
        redirect: "manual",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      return { label, status: response.status, headers: response.headers, text: await response.text() };
    } catch (error) {
      return fail(label, "an answer", error.cause?.code ?? error.message);
    }
  }
  return {
    headers,
    get: (path) => send("GET", path),
    post: (path, body) => send("POST", path, body),
    patch: (path, body) => send("PATCH", path, body),
    delete: (path) => send("DELETE", path),
  };
}

function show(value) {
  return inspect(value, { depth: 5, breakLength: Infinity, compact: true, maxStringLength: 200 });
}

function fail(what, expected, actual) {
  throw new Error(`${what}: expected ${expected}, actual ${actual}`);
}

export function equal(what, actual, expected) {
  if (!isDeepStrictEqual(actual, expected)) fail(what, show(expected), show(actual));
}

export function holds(what, actual, expectation, test) {
  if (!test(actual)) fail(what, expectation, show(actual));
}

/** Compares only the fields named in `expected`. */
export function fields(what, actual, expected) {
  equal(what, Object.fromEntries(Object.keys(expected).map((key) => [key, actual?.[key]])), expected);
}

export function isText(what, actual) {
  holds(what, actual, "a non-empty string", (value) => typeof value === "string" && value !== "");
}

export function isTime(what, actual) {
  const utc = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|\+00:00)$/;
  holds(what, actual, "an ISO 8601 time in UTC", (value) => utc.test(value));
}

/** Requires this status, and an error message if it is a refusal. Returns the parsed body. */
export function answer(response, status) {
  const { label, text } = response;
  if (response.status !== status) fail(label, `status ${status}`, `${response.status} ${show(text)}`);
  if (status === 204) return undefined;
  let body: ReturnType<typeof JSON.parse>;
  try {
    body = JSON.parse(text);
  } catch {
    fail(label, "JSON", show(text));
  }
  if (status >= 400) isText(`${label} error`, body?.error);
  return body;
}

/** Requires exactly these counts of each status, such as `{ 201: 1, 409: 4 }`. */
export function tally(responses, expected) {
  const counts = {};
  for (const { status } of responses) counts[status] = (counts[status] ?? 0) + 1;
  equal("count of each status", counts, expected);
}

export function check(name, action) {
  checks.push({ name, action });
}

export function changeCheck(name, action) {
  if (changed) check(`change: ${name}`, action);
}

export async function run() {
  let passed = 0;
  for (const { name, action } of checks) {
    try {
      await action();
      passed += 1;
    } catch (error) {
      const detail = error instanceof TypeError ? `expected the documented shape, actual ${error}` : error.message;
      console.log(`FAIL ${name} - ${detail}`);
    }
  }
  console.log(`passed ${passed} of ${checks.length}`);
  process.exitCode = passed === checks.length ? 0 : 1;
}
