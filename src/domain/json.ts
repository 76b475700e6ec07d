export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** Undefined for anything but whole, valid JSON. Half an answer is never repaired. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const MAX_DEPTH = 64;

/** No tool takes such a value, and code that walks it would overflow the stack. */
export function nestsTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth >= MAX_DEPTH || Object.values(value).some((item) => nestsTooDeep(item, depth + 1));
}
