// Other valid values, made from one that the app is known to accept.
import type { Json } from "../../domain/scenario.ts";

const EMAIL = /^[^\s@/]+@[^\s@/]+$/;
const WEB_ADDRESS = /^https?:\/\//i;
const DATE = /^\d{4}-\d\d-\d\d/;
const WEEK_MS = 7 * 86_400_000;

export const isWebAddress = (text: string): boolean => WEB_ADDRESS.test(text);

/** Stands in one copy of a record, and in nothing else. */
export const copyMark = (copy: number): string => `zq${String(copy).padStart(4, "0")}k`;

const withinPath = (address: string, more: string): string => address.replace(/\/?(?=[?#]|$)/, `/${more}`);

/** A value of the same form that no other copy has. A date keeps its weekday and hour. */
export function valueOfCopy(value: Json, copy: number): Json {
  if (typeof value === "number") return value + copy;
  if (typeof value !== "string") return value;
  const [day] = DATE.exec(value) ?? [];
  if (day && Date.parse(day))
    return new Date(Date.parse(day) + copy * WEEK_MS).toISOString().slice(0, 10) + value.slice(10);
  if (/^\d{1,15}$/.test(value)) return String(Number(value) + copy);
  if (isWebAddress(value)) return withinPath(value, copyMark(copy));
  return copyMark(copy) + (EMAIL.test(value) ? value : value.slice(-12));
}

/** Free text in several scripts, all of one length, so that only the script differs. */
export const SCRIPTS = { latin: "Qwix zurbo", cyrillic: "Привет мир", mixed: "日本 😀 عé ß!" };

/** It starts and ends with a letter, and its end differs from its start, so that a cut shows. */
export const textOfLength = (length: number, words = "lorem ipsum "): string =>
  `${words.repeat(Math.ceil(length / words.length)).slice(0, length - 3)}end`;

/** An address, a name or a code, padded where its form has room. */
export function padded(value: string, filling: string): string {
  if (isWebAddress(value)) return withinPath(value, filling);
  return EMAIL.test(value) ? filling + value : value + filling;
}

/** Just past D1's row, a queue's message, KV's metadata and KV's key, with common limits between. */
const LENGTHS = [2_100_000, 140_000, 20_000, 5000, 1600, 1000, 520, 255, 120, 60, 30];

/** The lengths to try, the longest first. The limit that the app keeps is likely among the numbers in `intent`. */
export function lengthsToTry(room: number, intent: string, declared: number | undefined): number[] {
  const named = [...intent.matchAll(/(\d[\d,]*) (?:char|letter)/g)].map(([, digits = ""]) =>
    Number(digits.replaceAll(",", "")),
  );
  const all = new Set([Math.min(room, LENGTHS[0] ?? room), ...LENGTHS, ...named, declared ?? 0]);
  return [...all].filter((length) => length > SCRIPTS.latin.length && length <= room).sort((a, b) => b - a);
}

/** What a description says when the app is meant to refuse other scripts, count bytes or cut a text short. */
export const MEANT = {
  latinOnly: /\b(only|must be|of) (printable )?(ascii|latin)\b|\b(ascii|latin)[ -](only|letters)|a-z/i,
  countsBytes: /\d ?(bytes|[km]i?b)\b/i,
  cuts: /truncat|\bcut\b|\bclip|shorten|first \d+ char/i,
};
