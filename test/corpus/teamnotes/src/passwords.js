// Password hashing. The stored form is pbkdf2-sha256$<iterations>$<salt hex>$<key hex>.
import { hex, matchesSecret } from "./factory/http.js";

const SCHEME = "pbkdf2-sha256";
const ITERATIONS = 100000;
const SALT_BYTES = 16;
const KEY_BYTES = 32;

/** Stands in for a missing account, so that checking it takes as long as checking a real one. */
const DUMMY_HASH = [SCHEME, ITERATIONS, "00".repeat(SALT_BYTES), "00".repeat(KEY_BYTES)].join("$");

/** @param {string} password */
export async function hashPassword(password) {
  const salt = hex(crypto.getRandomValues(new Uint8Array(SALT_BYTES)));
  return [SCHEME, ITERATIONS, salt, await deriveKey(password, salt, ITERATIONS)].join("$");
}

/**
 * @param {string} password
 * @param {any} stored The account's hash, or undefined when there is no such account.
 */
export async function verifyPassword(password, stored) {
  const [, iterations, salt, expectedKey] = (stored ?? DUMMY_HASH).split("$");
  const key = await deriveKey(password, salt, Number(iterations));
  return (await matchesSecret(key, expectedKey)) && Boolean(stored);
}

/**
 * @param {string} password
 * @param {string} saltHex
 * @param {number} iterations
 */
async function deriveKey(password, saltHex, iterations) {
  const passwordBytes = new TextEncoder().encode(password);
  const material = await crypto.subtle.importKey("raw", passwordBytes, "PBKDF2", false, ["deriveBits"]);
  const algorithm = { name: "PBKDF2", hash: "SHA-256", salt: bytesFromHex(saltHex), iterations };
  return hex(new Uint8Array(await crypto.subtle.deriveBits(algorithm, material, KEY_BYTES * 8)));
}

/** @param {string} text */
function bytesFromHex(text) {
  return new Uint8Array((text.match(/../g) ?? []).map((pair) => parseInt(pair, 16)));
}
