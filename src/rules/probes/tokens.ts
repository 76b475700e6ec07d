import { createHmac } from "node:crypto";
import type { Derivation } from "../../domain/activity.ts";
import { isRecord } from "../scenario/templates.ts";

export type Forgery = { change: string; token: string };

/** Parts joined by dots, of which the last is long enough to be a signature. */
const SIGNED = /^(?:[\w%:|+/=-]+\.){1,4}[\w%+/=-]{22,}$/;
/** What a key comes to when it was never set, or was copied from an example. */
const WRONG_KEYS = ["another-key", "", "undefined", "secret"];

const encode = (value: unknown): string => Buffer.from(JSON.stringify(value)).toString("base64url");

function decode(part: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(Buffer.from(decodeURIComponent(part), "base64url").toString());
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

export const isSigned = (token: string): boolean => SIGNED.test(token) && !token.includes("://");

/** Whether a token says something itself, where a random one only names a row. */
export const makesClaims = (token: string): boolean => isSigned(token) || decode(token) !== undefined;

/** When a token says that it ends, in milliseconds. */
export function expiryOf(token: string): number | undefined {
  const expiry = token.split(".").flatMap((part) => decode(part)?.exp ?? [])[0];
  if (typeof expiry !== "number") return undefined;
  return expiry < 1e11 ? expiry * 1000 : expiry;
}

/** The same in form, and wrong. */
export function altered(part: string): string {
  const claims = decode(part);
  if (claims) return encode({ ...claims, forged: true });
  // Only the first character is sure to count in Base64, and raising a leading digit keeps a time in the future.
  return (part.startsWith("7") ? "8" : "7") + part.slice(1);
}

export function forgeriesOf(token: string): Forgery[] {
  const parts = token.split(".");
  if (parts.length === 1) return [{ change: "a token with a claim added", token: altered(token) }];
  const [signature = "", signed] = [parts.at(-1), parts.slice(0, -1)];
  const content = signed.join(".");
  const header = signed.length === 2 ? decode(signed[0] ?? "") : undefined;
  const encoding = /^[0-9a-f]+$/.test(signature) ? "hex" : "base64url";
  const sign = (text: string, key: string): string =>
    `${text}.${createHmac("sha256", key).update(text).digest(encoding)}`;
  const under = (alg: string): string => `${encode({ ...header, alg })}.${signed[1]}`;
  return [
    ...(header?.alg ? ["none", "None"] : []).flatMap((alg) => [
      { change: `an unsigned token with alg "${alg}"`, token: `${under(alg)}.` },
      { change: `a token with alg "${alg}" and its old signature`, token: `${under(alg)}.${signature}` },
    ]),
    ...(header?.alg ? [{ change: "a token with an unknown alg", token: `${under("XS256")}.${signature}` }] : []),
    { change: "a token with an empty signature", token: `${content}.` },
    { change: "a token with no signature", token: content },
    { change: "a token with the start of its signature", token: `${content}.${signature.slice(0, 16)}` },
    ...signed.flatMap((part, index) =>
      // A label in front, such as a version, claims nothing.
      /^[a-z_]{1,8}\d?$/.test(part) && index === 0
        ? []
        : { change: `a token with part ${index + 1} changed`, token: parts.with(index, altered(part)).join(".") },
    ),
    ...WRONG_KEYS.map((key) => ({
      change: `a token signed with the key "${key}"`,
      token: sign(header?.alg ? under("HS256") : content, key),
    })),
  ].filter((forgery) => forgery.token !== token);
}

/** The most that production allows, and less than is advised elsewhere. */
export const PBKDF2_ITERATIONS = 100_000;
const SALT_BYTES = 8;

/** What a library's hash starts with. Those run in JavaScript, where the sandbox does not see them. */
export const SLOW_HASH_MARK = /\$2[aby]\$|\$argon2|scrypt[$:]/;

/** What is wrong with the way in which one request hashed its passwords. */
export function hashWeakness(derivations: readonly Derivation[], passwords: number): string | undefined {
  const slow = derivations.filter(({ name }) => name === "PBKDF2");
  const iterations = slow.reduce((sum, derivation) => sum + derivation.iterations, 0);
  if (slow.length === 0) return "no call of deriveBits or deriveKey with PBKDF2";
  if (iterations < PBKDF2_ITERATIONS) return `PBKDF2 with ${iterations} iterations`;
  if (iterations < passwords * PBKDF2_ITERATIONS) return `PBKDF2 for only some of its ${passwords} passwords`;
  return slow.some(({ salt }) => salt.length >= 2 * SALT_BYTES) ? undefined : `a salt of under ${SALT_BYTES} bytes`;
}
