import { createHash } from "node:crypto";
import type { Capture, Json, ResponseSpec, Tally } from "../../domain/scenario.ts";
import { readAs } from "../../rules/scenario/formats.ts";
import { clip, findMismatch, type Mismatch, show } from "../../rules/scenario/matchers.ts";
import { firstMatch } from "../../rules/scenario/patterns.ts";
import { asText, fillBytes, fillPattern, fillText, type Scope, valueAt } from "../../rules/scenario/templates.ts";
import { parseCookie } from "./jar.ts";
import { describeBody, type FullResponse } from "./request.ts";

export type Kept = ReadonlyMap<string, FullResponse>;

export const describeResponse = ({ status, bytes }: FullResponse): string =>
  `${status} ${describeBody({ kind: "raw", bytes }, 600)}`.trim();

const fingerprint = (bytes: Uint8Array): string =>
  `${bytes.length} bytes with SHA-256 ${createHash("sha256").update(bytes).digest("hex").slice(0, 12)}…`;

export function bodyMismatch(expected: Json, actual: Uint8Array, scope: Scope): Mismatch | undefined {
  const wanted = fillBytes(expected, scope);
  if (Buffer.compare(wanted, actual) === 0) return undefined;
  return { path: "body", expected: fingerprint(wanted), actual: fingerprint(actual) };
}

/** The cookies that a response sets. `*` is the first of them, for when the blueprint gives no name. */
function cookiesOf({ setCookies }: FullResponse, now: number): Record<string, Json> {
  const cookies = setCookies
    .flatMap((header) => parseCookie(header, "/", now) ?? [])
    .map(({ name, expiresAt, ...rest }): [string, Json] => {
      const maxAge = Number.isFinite(expiresAt) ? Math.max(0, Math.round((expiresAt - now) / 1000)) : null;
      return [name, { ...rest, maxAge }];
    });
  return Object.fromEntries([...cookies, ...cookies.slice(0, 1).map(([, cookie]) => ["*", cookie])]);
}

/** Header names have no case, and their values are always text. */
export const asHeaderMatchers = (headers: Record<string, Json>): Record<string, Json> =>
  Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [
      name.toLowerCase(),
      typeof value === "number" ? `${value}` : value,
    ]),
  );

export function responseMismatch(
  expect: ResponseSpec,
  response: FullResponse,
  outer: Scope,
  kept: Kept,
): Mismatch | undefined {
  const scope = { ...outer, body: response.bytes };
  const part = (path: string, expected: Json | undefined, actual: Json | undefined): Mismatch | undefined =>
    expected === undefined ? undefined : findMismatch(expected, actual, scope, path);
  const earlier = expect.sameAs === undefined ? undefined : kept.get(expect.sameAs);
  const isSame = !earlier || (earlier.status === response.status && earlier.text === response.text);
  return (
    part("status", expect.status, response.status) ??
    part("headers", expect.headers && asHeaderMatchers(expect.headers), response.headers) ??
    part("cookies", expect.cookies, cookiesOf(response, scope.now)) ??
    part("json", expect.json, response.json) ??
    part("text", expect.text, response.text) ??
    (expect.body === undefined ? undefined : bodyMismatch(expect.body, response.bytes, scope)) ??
    (isSame
      ? undefined
      : { path: `sameAs ${expect.sameAs}`, expected: describeResponse(earlier), actual: describeResponse(response) })
  );
}

/** Whether the responses can be shared out among the entries so that each gets exactly its count. */
export function tallyMismatch(
  tally: Tally,
  responses: readonly FullResponse[],
  scope: Scope,
  kept: Kept,
): Mismatch | undefined {
  const entries = tally.map(({ count, ...expect }) => ({
    count,
    fitting: new Set(responses.filter((response) => !responseMismatch(expect, response, scope, kept))),
    taken: [] as FullResponse[],
  }));
  // One response may fit several entries, so an earlier one is moved when that makes room.
  const place = (response: FullResponse, tried: Set<unknown>): boolean =>
    entries.some((entry) => {
      if (!entry.fitting.has(response) || tried.has(entry)) return false;
      tried.add(entry);
      const { taken, count } = entry;
      const seat = taken.length < count ? taken.length : taken.findIndex((other) => place(other, tried));
      if (seat >= 0) taken[seat] = response;
      return seat >= 0;
    });
  const isBanned = entries.some(({ count, fitting }) => count === 0 && fitting.size > 0);
  if (!isBanned && responses.every((response) => place(response, new Set()))) return undefined;
  const groups = [...Map.groupBy(responses, ({ status }) => status).values()];
  const actual = groups.map((group) => `${group.length} like ${clip(group.map(describeResponse)[0] ?? "", 200)}`);
  return { path: "tally", expected: show(tally as Json), actual: actual.join("; ") };
}

/** The first group of a pattern, or else all that it matches. */
export function extract(text: string, pattern: string, scope: Scope): string | undefined {
  const match = firstMatch(fillPattern(pattern, scope), text);
  return match?.[1] ?? match?.[0];
}

/** What `from` names in `parts`, which has the headers under `headers`, in lower case. */
export function captureFrom(parts: Json | undefined, from: Capture, scope: Scope): Json | undefined {
  const [source = "", ...path] = fillText(typeof from === "string" ? from : from.from, scope).split(".");
  const name = path.join(".");
  const places: Record<string, string[]> = {
    header: ["headers", name.toLowerCase()],
    cookie: ["cookies", name, "value"],
    form: ["form", name],
  };
  const value = valueAt(parts, places[source.replace(/^(header|cookie)s$/, "$1")] ?? [source, ...path]);
  if (typeof from === "string" || value === undefined) return value;
  const found = from.re === undefined ? value : extract(asText(value), from.re, scope);
  const [format, ...within] = from.parse?.split(".") ?? [];
  return format ? valueAt(readAs(format, found), within) : found;
}

export function capture(from: Capture, response: FullResponse, scope: Scope): Json | undefined {
  const { status, headers, text, json } = response;
  const cookies = cookiesOf(response, scope.now);
  return captureFrom({ status, headers, text, cookies, ...(json === undefined ? {} : { json }) }, from, scope);
}
