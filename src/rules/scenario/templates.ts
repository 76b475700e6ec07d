import { createHash, createHmac } from "node:crypto";
import { escapeRegExp } from "../../domain/escape-regexp.ts";
import { isObject } from "../../domain/json.ts";
import type { Json } from "../../domain/scenario.ts";
import { IMAGE_FORMATS } from "./images.ts";
import { keySet, signJwt } from "./jwt.ts";
import { compilePattern } from "./patterns.ts";

/** What templates can name at one moment of a scenario. */
export type Scope = {
  variables: ReadonlyMap<string, Json>;
  secrets: Readonly<Record<string, string>>;
  /** The run's seed and the scenario's id, from which `fresh` values are drawn. */
  seed: string;
  origin: string;
  now: number;
  /** The body being sent or checked, which `$hmac` signs. */
  body?: Uint8Array;
  /** The bodies of outbound calls. While one of them is being matched, it is the `body`. */
  bodies?: ReadonlyMap<Json | undefined, Uint8Array>;
};

export class TemplateError extends Error {}

export const TEMPLATE = /\{\{\s*([^{}]*?)\s*\}\}/g;
export const NOW = /^now(?:([+-])((?:\d{1,10}(?:ms|s|m|h|d)){1,5}))?(?::(iso|unix|ms|date))?$/;
export const CASED = /^(.+):(lower|upper)$/;
export const BYTE_OPERATORS = ["$bytes", "$base64", "$hex"];
export const VALUE_OPERATORS = ["$hmac", "$jwt", "$jwks", ...BYTE_OPERATORS, "$repeat", "$literal"];

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function durationMs(duration: string): number {
  const parts = [...duration.matchAll(/(\d+)([a-z]+)/g)];
  return parts.reduce((total, [, count, unit = ""]) => total + Number(count) * (UNIT_MS[unit] ?? 0), 0);
}

export const isRecord = (value: unknown): value is Record<string, Json> =>
  isObject(value) && !(value instanceof Uint8Array);

export const isGenerated = (value: Json): boolean => isRecord(value) && VALUE_OPERATORS.some((key) => key in value);

export const asText = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));

export const namesIn = (text: string): string[] => [...text.matchAll(TEMPLATE)].map((match) => match[1] ?? "");

/** Follows a path like `items.0.id`. */
export function valueAt(root: Json | undefined, path: readonly string[]): Json | undefined {
  return path.reduce<Json | undefined>((value, key) => {
    if (Array.isArray(value)) return /^-?\d+$/.test(key) ? value.at(Number(key)) : undefined;
    return isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  }, root);
}

/** Ten lower-case letters and digits that start with a letter, and are the same for the same seed and name. */
export function freshValue(seed: string, name: string): string {
  const digest = createHash("sha256").update(`${seed}\n${name}`).digest();
  const alphabet = "abcdefghijklmnopqrstuvwxyz0123456789";
  return [...digest.subarray(0, 10)].map((byte, index) => alphabet[byte % (index === 0 ? 26 : 36)]).join("");
}

function timeValue([, sign, offset, format]: RegExpExecArray, now: number): Json {
  const time = Math.floor(now + (sign === "-" ? -1 : 1) * (offset ? durationMs(offset) : 0));
  if (format === "unix") return Math.floor(time / 1000);
  if (format === "ms") return time;
  return new Date(time).toISOString().slice(0, format === "date" ? 10 : undefined);
}

function lookUp(name: string, scope: Scope): Json {
  const [, inner, letterCase] = CASED.exec(name) ?? [];
  if (inner) {
    const text = asText(lookUp(inner, scope));
    return letterCase === "lower" ? text.toLowerCase() : text.toUpperCase();
  }
  const time = NOW.exec(name);
  if (time) return timeValue(time, scope.now);
  if (name === "origin") return scope.origin;
  const [head = "", ...path] = name.split(".");
  if (head === "fresh") return freshValue(scope.seed, path.join("."));
  const value = valueAt(head === "secret" ? scope.secrets : scope.variables.get(head), path);
  if (value === undefined) throw new TemplateError(`{{${name}}} has no value.`);
  return value;
}

/** Replaces each template with what `find` gives. A string that is one template alone keeps that value's type. */
export function substitute(text: string, find: (name: string) => Json | undefined): Json {
  const [first] = text.matchAll(TEMPLATE);
  if (first?.[0] === text) {
    const value = find(first[1] ?? "");
    return value === undefined ? text : value;
  }
  return text.replace(TEMPLATE, (template, name: string) => {
    const value = find(name);
    return value === undefined ? template : asText(value);
  });
}

export const fillText = (text: string, scope: Scope): string => asText(substitute(text, (name) => lookUp(name, scope)));

/** A regular expression in which templates stand for their literal text. */
export function fillPattern(source: string, scope: Scope): RegExp {
  return compilePattern(source.replace(TEMPLATE, (_, name: string) => escapeRegExp(asText(lookUp(name, scope)))));
}

function sign(spec: Record<string, Json>, scope: Scope): string {
  const hmac = createHmac("sha256", fillText(asText(spec.key ?? ""), scope));
  for (const [index, piece] of asText(spec.$hmac ?? "")
    .split(/\{\{\s*body\s*\}\}/)
    .entries()) {
    if (index > 0) hmac.update(scope.body ?? new Uint8Array());
    hmac.update(fillText(piece, scope));
  }
  return fillText(asText(spec.prefix ?? ""), scope) + hmac.digest(spec.encoding === "base64" ? "base64" : "hex");
}

function issue(
  { $jwt = {}, alg = "HS256", key = "", header = {}, prefix = "" }: Record<string, Json>,
  scope: Scope,
): string {
  const extra = fillValue(header, scope);
  const token = signJwt(
    fillValue($jwt, scope),
    asText(alg),
    fillText(asText(key), scope),
    isRecord(extra) ? extra : {},
  );
  return asText(prefix) + token;
}

/** Fills every template and generated value. */
export function fillValue(value: Json, scope: Scope): Json {
  if (typeof value === "string") return substitute(value, (name) => lookUp(name, scope));
  if (Array.isArray(value)) return value.map((item) => fillValue(item, scope));
  if (!isRecord(value)) return value;
  if ("$literal" in value) return value.$literal ?? null;
  if ("$hmac" in value) return sign(value, scope);
  if ("$jwt" in value) return issue(value, scope);
  if ("$jwks" in value) return keySet(asText(value.alg ?? "RS256"), fillText(asText(value.$jwks ?? ""), scope));
  if ("$repeat" in value) return fillText(asText(value.$repeat ?? ""), scope).repeat(Number(value.times));
  if (BYTE_OPERATORS.some((operator) => operator in value))
    throw new TemplateError("Bytes can only be a raw body, a file's content or an expected body.");
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [fillText(key, scope), fillValue(item, scope)]));
}

export function fillBytes(value: Json, scope: Scope): Uint8Array {
  if (isRecord(value) && "$base64" in value) return Buffer.from(asText(value.$base64 ?? ""), "base64");
  if (isRecord(value) && "$hex" in value) return Buffer.from(asText(value.$hex ?? ""), "hex");
  if (!isRecord(value) || !("$bytes" in value)) return Buffer.from(asText(fillValue(value, scope)));
  const noise = (outputLength: number): Buffer =>
    createHash("shake128", { outputLength })
      .update(asText(value.seed ?? 0))
      .digest();
  const size = Number(value.$bytes);
  const paint = IMAGE_FORMATS.get(value.format);
  return paint ? paint(size, (length) => Buffer.alloc(length, noise(32).toString("hex"))) : noise(size);
}
