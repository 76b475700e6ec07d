import { join } from "node:path";
import { escapeRegExp } from "../../domain/escape-regexp.ts";
import type { Settings } from "../../domain/settings.ts";
import { namesIn } from "../files/disk.ts";
import { readEnvFile } from "../settings/env-file.ts";

/** Replaces each known secret in a text with `[redacted]`. */
export type Redactor = (text: string) => string;

const MARK = "[redacted]";
const SHORTEST_SECRET = 8;

const KEY_LIKE = /(^|_)(\w*KEY|TOKEN|SECRET|PASS|PASSWD|PASSWORD|PASSPHRASE|CREDENTIALS?|PAT|AUTH|DSN)(_|$)/i;
const NAMES_A_PLACE = /_(FILE|PATH|DIR|SOCK|NAME|TYPE|MODEL)$/i;
/** A lone word or a short number would also match ordinary prose and code. */
const COMMON_VALUE = /^([A-Z]?[a-z]{1,13}|[A-Z]{1,14}|\d{1,11}|https?:\/\/[^/@?]+\/?)$/;

/** Knows the keys in the environment and `.env`, and the values in the app's `.dev.vars` files. */
export function redactorFor(settings: Settings, appDir?: string): Redactor {
  const secrets = [...environmentSecrets(settings.env), ...(appDir ? appSecrets(appDir) : [])]
    .map((value) => value.trim())
    .filter((value) => value.length >= SHORTEST_SECRET && !COMMON_VALUE.test(value));
  // Longest first, so that a secret that holds another goes whole.
  const forms = [...new Set(secrets.flatMap(spellings))].sort((a, b) => b.length - a.length);
  if (forms.length === 0) return (text) => text;
  const pattern = new RegExp(forms.map(escapeRegExp).join("|"), "g");
  return (text) => text.replace(pattern, MARK);
}

/** The JSON of a value, with secrets taken out of its strings and keys. It stays valid JSON. */
export function redactedJson(value: unknown, redact: Redactor): string {
  const json = JSON.stringify(value) ?? "null";
  if (redact(json) === json) return json;
  return JSON.stringify(JSON.parse(json), (_key, item: unknown) => {
    if (typeof item === "string") return redact(item);
    if (typeof item !== "object" || item === null || Array.isArray(item)) return item;
    return Object.fromEntries(Object.entries(item).map(([key, member]) => [redact(key), member]));
  });
}

function environmentSecrets(env: Settings["env"]): string[] {
  return Object.entries(env).flatMap(([name, value = ""]) => {
    if (KEY_LIKE.test(name) && !NAMES_A_PLACE.test(name)) return [value];
    const passwordInUrl = /^\w+:\/\/[^/:@\s]*:([^/@\s]+)@/.exec(value)?.[1];
    return passwordInUrl ? [passwordInUrl] : [];
  });
}

function appSecrets(appDir: string): string[] {
  const valuesOf = (name: string): string[] => Object.values(readEnvFile(join(appDir, name)));
  // A value copied from the example is public, and the app's own files mention it.
  const examples = new Set(valuesOf(".dev.vars.example"));
  return namesIn(appDir)
    .filter((name) => /^\.dev\.vars(\.|$)/.test(name))
    .flatMap(valuesOf)
    .filter((value) => !examples.has(value));
}

function spellings(secret: string): string[] {
  const inUrl = encodeURIComponent(secret.toWellFormed());
  const plain = [
    secret,
    inUrl,
    inUrl.replace(/%[0-9A-F]{2}/g, (code) => code.toLowerCase()),
    new URLSearchParams({ v: secret }).toString().slice("v=".length),
    ...base64Spellings(secret),
  ];
  const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);
  const inJson = plain.flatMap((form) => [escaped(form), escaped(form).replaceAll("/", "\\/")]);
  return [...plain, ...inJson, ...inJson.map(escaped)];
}

/** Inside a longer base64 text, such as a Basic header, a secret can start at any of three alignments. */
function base64Spellings(secret: string): string[] {
  const bytes = Buffer.from(secret);
  return (["base64", "base64url"] as const).flatMap((encoding) => [
    bytes.toString(encoding),
    ...[0, 1, 2].map((before) =>
      Buffer.concat([Buffer.alloc(before), bytes])
        .toString(encoding)
        .slice(Math.ceil((before * 4) / 3), Math.floor(((before + bytes.length) * 4) / 3)),
    ),
  ]);
}
