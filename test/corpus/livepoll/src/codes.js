// Poll codes, object lookup and host key hashing.
import { hex } from "./factory/http.js";

// No 0/O or 1/I. Its 32 characters divide 256 evenly, so a random byte picks one without bias.
const ALPHABET = "ABCDEFGHJKLMNPQRSTUVWXYZ23456789";
const CODE_LENGTH = 6;
const CODE_SHAPE = new RegExp(`^[${ALPHABET}]{${CODE_LENGTH}}$`, "i");

export const NO_SUCH_POLL = "no poll with that code";

export function newCode() {
  const bytes = crypto.getRandomValues(new Uint8Array(CODE_LENGTH));
  return Array.from(bytes, (byte) => ALPHABET[byte % ALPHABET.length]).join("");
}

/**
 * @param {Env} env
 * @param {string} rawCode In either case.
 * @returns {any} The stub of the code's Poll object, or null if the code is ill-formed.
 */
export function pollFor(env, rawCode) {
  return CODE_SHAPE.test(rawCode) ? env.POLLS.getByName(rawCode.toUpperCase()) : null;
}

/**
 * SHA-256, as hex.
 * @param {string} key
 */
export async function hashKey(key) {
  return hex(new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(key))));
}
