import type { Field } from "../../domain/blueprint.ts";
import type { Json } from "../../domain/scenario.ts";
import { type Element, elementsOf } from "../code/html.ts";

/** Longer than a KV key and than a LIKE pattern may be. */
const LONG = "x".repeat(600);

/** Every object has a `constructor`, so it passes a careless look-up in a table of choices. */
const ODD_STRINGS: Json[] = ["", "not a 'valid' value%", "constructor", LONG];

const ODD_VALUES: Record<Field["type"], Json[]> = {
  string: [7, ...ODD_STRINGS],
  text: [7, "", " ", LONG],
  number: ["seven", -1, 1.5, 1e21],
  boolean: ["yes"],
  array: ["x", [], [null, null], [7, 8], [{}, {}], ["", LONG]],
  object: ["x", [], {}],
  file: ["not a file"],
  any: [true, -1, {}, [null], ...ODD_STRINGS],
};

/** Values that a careful handler refuses or copes with. A form carries only text, so it has no null. */
export function oddValues({ type }: Field, inForm: boolean): Json[] {
  if (!inForm) return [null, ...ODD_VALUES[type]];
  return type === "array" || type === "object"
    ? ODD_STRINGS
    : ["", ...ODD_VALUES[type].filter((value) => value !== "")];
}

/** Values that pass for this one's format at a glance. */
export function misshapen(sample: unknown): Json[] {
  if (typeof sample !== "string") return [];
  if (/^\d{4}-\d\d-\d\d/.test(sample)) return [sample.replace(/-\d\d-\d\d/, "-13-45")];
  return /^https?:\/\//.test(sample) ? ["https://", "https://["] : [];
}

/** For a path parameter or a query value, not yet encoded. */
export const ODD_TEXTS = ["-1", "0", "1.5e99", "9".repeat(20), "o'dd %_\"", "constructor", "é\u0000☃", LONG];

export const MALFORMED_JSON = ["", '{"a":', "null", "[]"];

/**
 * It ends a quoted attribute or an SQL string, and opens an element. In lower case, with no space and eleven
 * characters long, it passes most limits on a field.
 */
export const MARKUP = `'"zq=<zq-x>`;
export const MARKUP_ELEMENT = "zq-x";
export const MARKUP_ATTRIBUTE = "zq";

/** The place in an HTML text where the markup became part of the page. */
export function liveMarkupIn(html: string): string | undefined {
  if (!html.includes(MARKUP_ATTRIBUTE)) return undefined;
  const live = elementsOf(html).find(
    (element) =>
      element.tagName === MARKUP_ELEMENT ||
      // After a single quote, the double one becomes part of the attribute's name.
      element.attrs.some(({ name }) => name.replace(/^.*[";]/, "") === MARKUP_ATTRIBUTE) ||
      // Raw text is not parsed for tags, but a closing tag in the markup's place would have ended it.
      (RAW_TEXT.includes(element.tagName) && sourceOf(element, html).includes(MARKUP)),
  );
  const start = live && (live.sourceCodeLocation?.startOffset ?? 0);
  return start === undefined
    ? undefined
    : html.slice(Math.max(0, start - 80), html.indexOf(MARKUP_ATTRIBUTE, start) + 60);
}

const RAW_TEXT = ["script", "style", "title", "textarea"];

const sourceOf = ({ sourceCodeLocation: place }: Element, html: string): string =>
  html.slice(place?.startOffset, place?.endOffset);

const INTERNALS = /\bat (?:async )?[\w.<> ]*\(?(?:file:\/\/)?[\w./-]+\.js:\d+:\d+|D1_(?:TYPE_)?ERROR|SQLITE_[A-Z]+/;

/** Whether an answer shows a stack trace or the database's own error. */
export const showsInternals = (text: string): boolean => INTERNALS.test(text);
