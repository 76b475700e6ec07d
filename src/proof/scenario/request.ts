import { DEFAULT_ACTOR, fileSchema, type Json, type RequestSpec } from "../../domain/scenario.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { splitRequestLine } from "../../rules/scenario/steps.ts";
import { asText, fillBytes, fillText, fillValue, isRecord, type Scope } from "../../rules/scenario/templates.ts";
import { ScenarioFailed } from "./failure.ts";

export type FilePart = { filename: string; type: string; bytes: Uint8Array };

export type RequestBody =
  | { kind: "none" }
  | { kind: "json"; value: unknown }
  | { kind: "form"; fields: [string, string][] }
  | { kind: "multipart"; fields: [string, string | FilePart][] }
  | { kind: "raw"; bytes: Uint8Array };

/** A request with every template filled. Header names are lower case. */
export type ResolvedRequest = {
  method: string;
  path: string;
  route: string;
  actor: string;
  headers: Record<string, string>;
  body: RequestBody;
  /** The answer never reaches the actor, who so gets none of its cookies. */
  isLost?: true;
  /** For each header that holds an `$hmac`, how to compute it for a body. */
  signers?: Record<string, (body: Uint8Array) => string>;
};

export type FullResponse = {
  status: number;
  headers: Record<string, string>;
  setCookies: string[];
  bytes: Uint8Array;
  text: string;
  /** Undefined when the body is not JSON. */
  json: Json | undefined;
};

const BOUNDARY = "----ScenarioFormBoundary5c1f0e7b92d4";
const CONTENT_TYPES = {
  none: undefined,
  json: "application/json",
  form: "application/x-www-form-urlencoded",
  multipart: `multipart/form-data; boundary=${BOUNDARY}`,
  raw: "text/plain",
};

function encodePart([name, value]: [string, string | FilePart]): Uint8Array[] {
  const quote = (text: string): string => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const file = typeof value === "string" ? "" : `; filename=${quote(value.filename)}\r\nContent-Type: ${value.type}`;
  const head = `--${BOUNDARY}\r\nContent-Disposition: form-data; name=${quote(name)}${file}\r\n\r\n`;
  return [Buffer.from(head), typeof value === "string" ? Buffer.from(value) : value.bytes, Buffer.from("\r\n")];
}

export function encodeBody(body: RequestBody): Uint8Array {
  switch (body.kind) {
    case "none":
      return new Uint8Array();
    case "json":
      return Buffer.from(JSON.stringify(body.value) ?? "");
    case "form":
      return Buffer.from(new URLSearchParams(body.fields).toString());
    case "multipart":
      return Buffer.concat([...body.fields.flatMap(encodePart), Buffer.from(`--${BOUNDARY}--\r\n`)]);
    case "raw":
      return body.bytes;
  }
}

/** The same request with another body, and its signatures made anew. Raw bytes keep the content type. */
export function withBody(request: ResolvedRequest, body: RequestBody): ResolvedRequest {
  const headers = { ...request.headers };
  const type = CONTENT_TYPES[body.kind];
  if (type && body.kind !== request.body.kind && body.kind !== "raw") headers["content-type"] = type;
  for (const [name, sign] of Object.entries(request.signers ?? {})) {
    if (name in headers) headers[name] = sign(encodeBody(body));
  }
  return { ...request, headers, body };
}

export function resolveFile(file: { filename: string; content: Json; type?: string }, scope: Scope): FilePart {
  const type = file.type ?? "application/octet-stream";
  return { filename: fillText(file.filename, scope), type, bytes: fillBytes(file.content, scope) };
}

/** A list repeats its field, and null leaves it out. */
function fieldsOf<Value>(fields: Record<string, Json>, fill: (value: Json) => Value): [string, Value][] {
  return Object.entries(fields).flatMap(([name, value]) =>
    (Array.isArray(value) ? value : [value]).flatMap((item): [string, Value][] =>
      item === null ? [] : [[name, fill(item)]],
    ),
  );
}

function resolveBody({ json, form, multipart, raw }: RequestSpec, scope: Scope): RequestBody {
  const text = (value: Json): string => asText(fillValue(value, scope));
  const part = (value: Json): string | FilePart => {
    const file = fileSchema.safeParse(value).data;
    return file ? resolveFile(file, scope) : text(value);
  };
  if (json !== undefined && json !== null) return { kind: "json", value: fillValue(json, scope) };
  if (form) return { kind: "form", fields: fieldsOf(form, text) };
  if (multipart) return { kind: "multipart", fields: fieldsOf(multipart, part) };
  return raw === undefined || raw === null ? { kind: "none" } : { kind: "raw", bytes: fillBytes(raw, scope) };
}

/** The path of a target, which may be a saved URL of the app. No scenario can address another host. */
export function resolvePath(target: string, scope: Scope): string {
  const filled = fillText(target, scope);
  const url = URL.parse(filled.startsWith("/") ? scope.origin + filled : filled);
  if (url?.origin === scope.origin) return url.pathname + url.search + url.hash;
  const summary = `${clip(filled, 200)} is not an address of this app.`;
  throw new ScenarioFailed({ code: "foreign_url", summary, expected: `a path, or a URL under ${scope.origin}` });
}

/** Fills headers, of which later ones win. A header that is null is left out. */
export function resolveHeaders(
  layers: readonly Record<string, Json | undefined>[],
  scope: Scope,
): Record<string, string> {
  const merged = new Map(layers.flatMap(Object.entries).map(([name, value]) => [name.toLowerCase(), value ?? null]));
  return Object.fromEntries(
    [...merged].flatMap(([name, value]) => (value === null ? [] : [[name, asText(fillValue(value, scope))]])),
  );
}

/** `identity` gives the headers that the actor sends to a path of its own accord. */
export function resolveRequest(
  spec: RequestSpec,
  scope: Scope,
  identity: (actor: string, path: string) => Record<string, Json>,
): ResolvedRequest {
  const { method, target } = splitRequestLine(spec.http);
  const path = resolvePath(target, scope).replace(/#.*$/s, "");
  const actor = spec.as ?? DEFAULT_ACTOR;
  const body = resolveBody(spec, scope);
  const defaults = {
    origin: ["GET", "HEAD"].includes(method) ? null : scope.origin,
    "content-type": CONTENT_TYPES[body.kind],
  };
  const layers = [defaults, identity(actor, path), spec.headers ?? {}];
  const signers = Object.fromEntries(
    layers
      .flatMap(Object.entries)
      .filter(([, value]) => isRecord(value) && "$hmac" in value)
      .map(([name, value]) => [
        name.toLowerCase(),
        (bytes: Uint8Array) => asText(fillValue(value, { ...scope, body: bytes })),
      ]),
  );
  const headers = resolveHeaders(layers, { ...scope, body: encodeBody(body) });
  return { method, path, route: spec.route, actor, headers, body, signers, ...(spec.lose && { isLost: true }) };
}

/** A body as short text for people and models. */
export function describeBody(body: RequestBody, length: number): string {
  if (body.kind === "multipart") {
    const fields = body.fields.map(([name, value]) =>
      typeof value === "string"
        ? `${name}=${value}`
        : `${name}=<file "${value.filename}", ${value.bytes.length} bytes>`,
    );
    return clip(fields.join("; "), length);
  }
  const bytes = encodeBody(body);
  const start = Buffer.from(bytes.subarray(0, length)).toString();
  if (/[\0\uFFFD]/.test(start.slice(0, -1))) {
    return `<${bytes.length} bytes, starting ${Buffer.from(bytes.subarray(0, 16)).toString("hex")}>`;
  }
  return bytes.length > length ? `${start}… (${bytes.length} bytes)` : start;
}

export function describeRequest({ method, path, actor, headers, body }: ResolvedRequest): string {
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${clip(value, 120)}`);
  return [`${method} ${clip(path, 300)} (as ${actor})`, ...lines, describeBody(body, 600)].join("\n").trim();
}
