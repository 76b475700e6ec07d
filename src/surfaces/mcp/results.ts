import { randomBytes } from "node:crypto";
import { z } from "zod";
import { FactoryError } from "../../domain/errors.ts";
import { isObject } from "../../domain/json.ts";

/** Some hosts are said to put a result of over 50,000 characters in a file, where the model does not see it. */
const MAX_RESULT_CHARS = 49_000;
/** Escaping can double a part's length when it is put into a result. */
export const PART_CHARS = 24_000;

const OUTLINE_CHARS = 12_000;
const RESULTS_KEPT = 20;
/** More than any schema has, so only maps with free keys lose some. */
const MOST_KEYS = 50;
const CUTS = [
  { chars: 2000, items: 50 },
  { chars: 500, items: 20 },
  { chars: 200, items: 5 },
  { chars: 100, items: 1 },
];

export const clippedSchema = z
  .object({ resultId: z.string(), totalChars: z.number(), hint: z.string() })
  .describe("Present when texts and lists in this result were cut short");

type Result = Record<string, unknown>;
type Cut = (typeof CUTS)[number];

export type Results = {
  /** The result itself, or an outline of the same shape that says how to read the whole. */
  bound(result: Result): Result;
  /** The whole JSON of a result that was clipped. */
  text(resultId: string): string;
};

function shorten(value: unknown, cut: Cut): unknown {
  if (typeof value === "string") return value.length > cut.chars ? `${value.slice(0, cut.chars)}…` : value;
  if (Array.isArray(value)) return value.slice(0, cut.items).map((item) => shorten(item, cut));
  if (!isObject(value)) return value;
  const fields = Object.entries(value).slice(0, MOST_KEYS);
  return Object.fromEntries(fields.map(([key, field]) => [key, shorten(field, cut)]));
}

/** A page keeps every item, or its cursor would skip some. */
const outline = (result: Result, cut: Cut): Result => ({
  ...(shorten(result, cut) as Result),
  ...(Array.isArray(result.items) && { items: result.items.map((item) => shorten(item, cut)) }),
});

const fits = (chars: number) => (result: Result) => JSON.stringify(result).length <= chars;

export function keepResults(): Results {
  const kept = new Map<string, string>();
  return {
    bound(result) {
      const text = JSON.stringify(result);
      if (text.length <= MAX_RESULT_CHARS) return result;
      const resultId = randomBytes(6).toString("hex");
      kept.set(resultId, text);
      for (const old of [...kept.keys()].slice(0, -RESULTS_KEPT)) kept.delete(old);

      const hint = `Read the whole result with result_read {"resultId": "${resultId}"}, or ask for less.`;
      const clipped = { resultId, totalChars: text.length, hint };
      const outlines = CUTS.map((cut) => ({ clipped, ...outline(result, cut) }));
      const short = outlines.find(fits(OUTLINE_CHARS)) ?? outlines.findLast(fits(MAX_RESULT_CHARS));
      if (short) return short;
      const message = `The call worked, but its result has ${text.length} characters.`;
      throw new FactoryError("input", { code: "result_too_large", message, hint });
    },
    text(resultId) {
      const text = kept.get(resultId);
      if (text !== undefined) return text;
      throw new FactoryError("input", {
        code: "result_unknown",
        message: `No result ${resultId} is kept. Only the last ${RESULTS_KEPT} are.`,
        hint: "Make the call that gave it again.",
      });
    },
  };
}
