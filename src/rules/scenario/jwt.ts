import { createHmac, generateKeyPairSync, type KeyPairKeyObjectResult, sign } from "node:crypto";
import { decodeProtectedHeader } from "jose/decode/protected_header";
import { decodeJwt } from "jose/jwt/decode";
import type { Json } from "../../domain/json.ts";

export const JWT_ALGORITHMS = ["HS256", "HS384", "HS512", "RS256", "ES256", "none"];

const keyPairs = new Map<string, KeyPairKeyObjectResult>();

export const usesKeyPair = (alg: Json): boolean => alg === "RS256" || alg === "ES256";

/** A name stands for the same pair for as long as this process lasts. */
function keyPair(alg: string, name: string): KeyPairKeyObjectResult {
  const pair =
    keyPairs.get(alg + name) ??
    (alg === "RS256"
      ? generateKeyPairSync("rsa", { modulusLength: 2048 })
      : generateKeyPairSync("ec", { namedCurve: "P-256" }));
  keyPairs.set(alg + name, pair);
  return pair;
}

// jose signs only asynchronously, and templates are filled in one go.
function signature(text: string, alg: string, key: string): string {
  if (alg === "none") return "";
  if (!usesKeyPair(alg))
    return createHmac(`sha${alg.slice(2)}`, key)
      .update(text)
      .digest("base64url");
  const { privateKey } = keyPair(alg, key);
  return sign("sha256", Buffer.from(text), { key: privateKey, dsaEncoding: "ieee-p1363" }).toString("base64url");
}

/** `key` is the secret, or else the name of a key pair. */
export function signJwt(claims: Json, alg: string, key: string, header: Record<string, Json>): string {
  const text = [{ alg, typ: "JWT", ...(usesKeyPair(alg) && { kid: key }), ...header }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
    .join(".");
  return `${text}.${signature(text, alg, key)}`;
}

/** The public half of a pair, as an identity provider serves it. */
export const keySet = (alg: string, name: string): Json => ({
  keys: [
    {
      ...(keyPair(alg, name).publicKey.export({ format: "jwk" }) as Record<string, string>),
      alg,
      kid: name,
      use: "sig",
    },
  ],
});

const withoutScheme = (text: string): string => text.replace(/^Bearer /i, "");

export function readJwt(text: string): { header: Record<string, Json>; claims: Json } | undefined {
  const token = withoutScheme(text);
  try {
    return { header: decodeProtectedHeader(token) as Record<string, Json>, claims: decodeJwt(token) as Json };
  } catch {
    return undefined;
  }
}

export function isSignedBy(text: string, secret: string): boolean {
  const [header, claims, given] = withoutScheme(text).split(".");
  const alg = String(readJwt(text)?.header.alg);
  return /^HS(256|384|512)$/.test(alg) && given === signature(`${header}.${claims}`, alg, secret);
}
