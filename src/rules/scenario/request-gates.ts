import type { Blueprint, Route } from "../../domain/blueprint.ts";
import {
  type Capture,
  fileSchema,
  type Json,
  NO_ROUTE,
  type RequestSpec,
  type ResponseSpec,
} from "../../domain/scenario.ts";
import { matchPattern, matchRoute } from "../blueprint/routes.ts";
import { declaredStatuses } from "./statuses.ts";
import { splitRequestLine } from "./steps.ts";
import { isGenerated, isRecord, NOW, TEMPLATE } from "./templates.ts";
import { checkPattern, checkValue, listOf, type Names } from "./value-gates.ts";

/** What is known at one step of a scenario. Steps add to the sets. */
export type Walk = Names & {
  variables: Set<string>;
  kept: Set<string>;
  /** Undefined before an `upgrade`, where the steps speak to an earlier version of the app. */
  blueprint: Blueprint | undefined;
};

const BODY_KEYS = ["json", "form", "multipart", "raw"] as const;
const COOKIE_KEYS = ["value", "httpOnly", "secure", "sameSite", "maxAge", "path"];
const SOURCES = {
  answer: {
    pattern: /^(json(\..+)?|headers?\..+|cookies?\..+|text|status)$/,
    hint: "Use json.a.0.b, header.NAME, cookie.NAME, text or status.",
  },
  call: {
    pattern: /^(json(\..+)?|headers?\..+|form\..+|text|url)$/,
    hint: "Use json.a.0.b, form.NAME, header.NAME, text or url.",
  },
};
const RESERVED = ["i", "row", "body", "fresh", "secret", "origin"];

export function addVariable(name: string, walk: Walk): void {
  if (!/^[A-Za-z_][\w-]*$/.test(name) || RESERVED.includes(name) || NOW.test(name)) {
    walk.report("bad_variable", `"${name}" cannot name a variable.`, `Use a word other than now, ${listOf(RESERVED)}.`);
  }
  walk.variables.add(name);
}

/** Checks what a step saves from an answer or from an outbound call, and adds the names to the walk. */
export function checkSaves(saves: Record<string, Capture> = {}, from: keyof typeof SOURCES, walk: Walk): void {
  const { pattern, hint } = SOURCES[from];
  for (const [name, capture] of Object.entries(saves)) {
    const source = typeof capture === "string" ? capture : capture.from;
    checkValue(source, walk);
    const { re, parse } = typeof capture === "string" ? {} : capture;
    if (re) checkPattern(re, walk);
    if (parse && !/^(csv|json|jwt)(\.|$)/.test(parse)) {
      walk.report("bad_capture", `"${parse}" is no format.`, 'Write it like "csv.1.0", "json.id" or "jwt.claims.sub".');
    }
    if (!pattern.test(source)) walk.report("bad_capture", `"${source}" is no source.`, hint);
    addVariable(name, walk);
  }
}

/** The route that a request names, once it is known to exist and to fit the request. */
export function checkRoute(id: string, method: string, target: string, walk: Walk): Route | undefined {
  checkValue(target, walk);
  const local = target.replace(/^\{\{\s*origin\s*\}\}/, "");
  if (!/^(\/|\{\{)/.test(local)) {
    walk.report("bad_request_line", `"${target}" is no path.`, "Start it with /, or with a saved URL like {{link}}.");
  }
  const { blueprint } = walk;
  if (!blueprint) return undefined;
  const route = blueprint.routes.find((candidate) => candidate.id === id);
  if (!route && id !== NO_ROUTE) {
    const ids = listOf(blueprint.routes.map((known) => known.id));
    walk.report("unknown_route", `there is no route "${id}".`, `Use "none" or one of: ${ids}.`);
    return undefined;
  }
  const verb = method === "HEAD" ? "GET" : method;
  const path = local.replace(TEMPLATE, "x0x0").replace(/[?#].*$/s, "");
  const isLiteral = path.startsWith("/") && !path.includes("x0x0");
  const answering = path.startsWith("/") ? matchRoute(blueprint, method, path)?.route : undefined;
  // A template may hold a suffix, a literal or several segments, so it fits unless the text around it rules that out.
  const couldFit = (pattern: string): boolean =>
    !path.startsWith("/") ||
    matchPattern(pattern, path) !== undefined ||
    (pattern.startsWith(path.split("x0x0")[0] ?? "") && answering === undefined);
  const fits = route
    ? [verb, "ANY"].includes(route.method) && (isLiteral ? answering === route : couldFit(route.path))
    : !(isLiteral && answering);
  if (!fits) {
    const named = route ? `"${id}" (${route.method} ${route.path})` : `"${id}"`;
    const hint = `That request goes to ${answering ? `"${answering.id}"` : '"none"'}. Correct the route or the request.`;
    walk.report("route_mismatch", `${method} ${target} does not fit route ${named}.`, hint);
  }
  return fits ? route : undefined;
}

export function checkStatus(status: Json | undefined, route: Route | undefined, walk: Walk): void {
  if (typeof status === "string" && !status.includes("{{")) {
    walk.report("bad_operator", `the status "${status}" is text.`, "Write it as a number.");
  }
  if (!route || !walk.blueprint) return;
  const declared = declaredStatuses(route, walk.blueprint);
  const wanted = (isRecord(status) && Array.isArray(status.$any) ? status.$any : [status]).filter(
    (option) => typeof option === "number",
  );
  if (wanted.length > 0 && !wanted.some((option) => declared.includes(option))) {
    const message = `route "${route.id}" never answers ${wanted.join(" or ")}.`;
    walk.report("undeclared_status", message, `The blueprint declares: ${declared.join(", ")}.`);
  }
}

export function checkResponse(expect: ResponseSpec, route: Route | undefined, walk: Walk): void {
  const { body, sameAs, ...matchers } = expect;
  checkStatus(expect.status, route, walk);
  checkValue(Object.values(matchers) as Json[], walk, "matcher");
  checkValue(body, walk, "bytes");
  if (sameAs !== undefined && !walk.kept.has(sameAs)) {
    walk.report("unknown_variable", `no answer was kept as "${sameAs}".`, 'Add "keep" to an earlier request.');
  }
  const attributes = Object.values(expect.cookies ?? {}).flatMap((item) =>
    isRecord(item) ? Object.keys(item) : ["?"],
  );
  if (attributes.some((key) => !key.startsWith("$") && !COOKIE_KEYS.includes(key))) {
    walk.report("bad_operator", "a cookie is described wrongly.", `Use an object with any of: ${listOf(COOKIE_KEYS)}.`);
  }
}

function checkPart(name: string, part: Json, walk: Walk): void {
  if (!isRecord(part) || isGenerated(part)) {
    checkValue(part, walk);
    return;
  }
  const file = fileSchema.safeParse(part).data;
  if (!file) walk.report("bad_body", `part "${name}" is no file.`, 'Write text, or {"filename", "content", "type"?}.');
  checkValue(file?.filename, walk);
  checkValue(file?.content, walk, "bytes");
}

function checkBody(request: RequestSpec, method: string, walk: Walk): void {
  const bodies = BODY_KEYS.filter((key) => request[key] !== undefined && request[key] !== null);
  if (bodies.length > (["GET", "HEAD"].includes(method) ? 0 : 1)) {
    const hint = "Send at most one of json, form, multipart and raw, and none with GET.";
    walk.report("bad_body", `${method} cannot carry ${bodies.join(" and ")}.`, hint);
  }
  for (const value of [request.json, request.form, request.headers]) checkValue(value, walk);
  checkValue(request.raw, walk, "bytes");
  for (const [name, part] of Object.entries(request.multipart ?? {})) checkPart(name, part, walk);
}

/** Checks one request, and adds what it saves and keeps to the walk. Returns the route that it names. */
export function checkRequest(request: RequestSpec, walk: Walk): Route | undefined {
  const { method, target } = splitRequestLine(request.http);
  if (!method) {
    checkValue(request.http, walk);
    walk.report("bad_request_line", `"${request.http}" has no method.`, 'Write it like "POST /items".');
  }
  const route = method ? checkRoute(request.route, method, target, walk) : undefined;
  checkBody(request, method, walk);
  if (request.lose && request.save)
    walk.report("bad_step", "a lost answer has nothing to save.", "Save from the retry.");
  checkSaves(request.save, "answer", walk);
  checkResponse(request.expect ?? {}, route, walk);
  if (request.keep) walk.kept.add(request.keep);
  return route;
}
