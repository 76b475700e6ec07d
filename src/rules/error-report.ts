import type { Blueprint } from "../domain/blueprint.ts";
import { escapeRegExp } from "../domain/escape-regexp.ts";
import type { LiveEvent } from "../domain/live-event.ts";
import { endpointsOf, matchPattern } from "./blueprint/routes.ts";

const MARK = "[removed]";
const LONGEST_PART = 1500;
const MOST_PARTS = 4;
/** A shorter value would also match the code's own words and line numbers. */
const SHORTEST_VALUE = 4;

const USUALLY_PRIVATE = ["password", "passphrase", "secret", "token", "key", "authorization", "cookie", "session"];

/** The values of live secrets are not known here, so these go by their looks. */
const PRIVATE_SHAPES = [
  /(?<=\b(?:Bearer|Basic) )\S+/gi,
  /[^\s"'<>(),;:@]+@[^\s"'<>(),;:@]+\.\p{L}+/gu,
  /(?<![\w+/=-])(?=[\w+/=-]*\d)(?=[\w+/=-]*[a-z])[\w+/=-]{16,}(?![\w+/=-]|\.js\b)/gi,
  /\b\d{1,3}(?:\.\d{1,3}){3}\b|\b(?:[0-9a-f]{0,4}:){3,7}[0-9a-f]{1,4}\b/gi,
  /\+?\b\d(?:[ ()-]{0,2}\d){8,}\b/g,
];

function privateNames({ routes, secrets, schemes }: Blueprint): string[] {
  const fields = routes.flatMap(({ body }) => body?.fields ?? []).filter(({ sensitive }) => sensitive);
  return [
    ...USUALLY_PRIVATE,
    ...fields.map(({ name }) => name.replace(/\[\]$/, "").replace(/^.*\./, "")),
    ...secrets.map(({ name }) => name),
    ...schemes.flatMap(({ carrier }) => carrier ?? []),
  ];
}

/** A request as the blueprint names it, and the values that its visitor put in the address. */
function requestOf(trigger: string, blueprint: Blueprint): { shown: string; values: string[] } | undefined {
  const [method = "", address = ""] = trigger.split(" ");
  const url = /^https?:/.test(address) ? URL.parse(address) : null;
  if (!url) return undefined;
  const endpoint = endpointsOf(blueprint).find(
    (each) => [method, "ANY"].includes(each.method) && matchPattern(each.path, url.pathname),
  );
  const params = endpoint ? Object.values(matchPattern(endpoint.path, url.pathname) ?? {}) : [url.pathname];
  const keys = [...new Set(url.searchParams.keys())].filter((key) => /^\w{1,15}$/.test(key)).slice(0, MOST_PARTS);
  const query = keys.length > 0 ? `?${keys.map((key) => `${key}=${MARK}`).join("&")}` : "";
  const values = [...params, ...url.searchParams.values()].flatMap((value) => [value, encodeURIComponent(value)]);
  return { shown: `${method} ${endpoint?.path ?? "(a path with no route)"}${query}`, values };
}

function scrubber(names: readonly string[], values: readonly string[]): (text: string) => string {
  const quoted = String.raw`\\"(?:(?!\\").)*(?:\\")?|"(?:\\.|[^"\\])*"?|'[^']*'?`;
  const name = `(?:${names.map(escapeRegExp).join("|")})s?`;
  // An object, a list or a bare text has no sure end, so the rest of its line goes.
  const named = new RegExp(String.raw`(${name}\\?["']?\s*[:=]\s*)(?:${quoted}|.+)`, "gi");
  const given = values.filter((value) => value.length >= SHORTEST_VALUE).sort((a, b) => b.length - a.length);
  return (text) => {
    const withoutNamed = given
      .reduce((rest, value) => rest.replaceAll(value, MARK), text.slice(0, LONGEST_PART * 2))
      .replace(/\b(https?:\/\/)(?:[^\s/@"']*@)?([^\s/?#"']+)[^\s"']*/gi, `$1$2/${MARK}`)
      .replace(named, `$1${MARK}`);
    return PRIVATE_SHAPES.reduce((rest, shape) => rest.replace(shape, MARK), withoutNamed).slice(0, LONGEST_PART);
  };
}

/** What a model may be told of a failure in a live app. Headers, bodies and ordinary log lines are never part of it. */
export function errorReportText({ trigger, status, outcome, logs, errors }: LiveEvent, blueprint: Blueprint): string {
  const request = requestOf(trigger, blueprint);
  const scrub = scrubber(privateNames(blueprint), request?.values ?? []);
  const parts = [
    ...errors.map(({ name, message, stack }) => `Thrown: ${name}: ${message}\n${stack}`.trimEnd()),
    ...logs.filter(({ level }) => level === "error").map(({ text }) => `Logged: ${text}`),
  ];
  return [
    `Trigger: ${request?.shown ?? scrub(trigger)}`,
    `Outcome: ${outcome}${status === null ? "" : `, status ${status}`}`,
    ...parts.slice(0, MOST_PARTS).map(scrub),
  ].join("\n");
}
