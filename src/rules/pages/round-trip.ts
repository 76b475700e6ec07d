import type { Field } from "../../domain/blueprint.ts";
import { columnWordsOf, wordsOf } from "../probes/bookkeeping.ts";
import type { Change } from "../probes/changes.ts";

const squeezed = (value: unknown): string => String(value ?? "").replace(/\s+/g, "");
const isBlank = (value: unknown): boolean => ["", "[]"].includes(squeezed(value));
const linesIn = (value: unknown): number => String(value).trim().split("\n").length;

/**
 * What saving an untouched form lost. The form must have shown the record, or it is no edit form. Only columns that the
 * route takes as fields count, since an edit may well clear another, such as an approval.
 */
export function lostBySaving(changes: readonly Change[], shown: readonly string[], fields: readonly Field[]): Change[] {
  const names = fields.map(({ name }) => columnWordsOf(name));
  const values = shown.map(squeezed).filter(({ length }) => length > 1);
  return changes.flatMap((change) => {
    const { action, before, fields: after } = change;
    if (action !== "changed" || !Object.values(before).some((value) => values.includes(squeezed(value)))) return [];
    const columns = change.columns.filter((name) => {
      if (!names.includes(wordsOf(name)) || isBlank(before[name])) return false;
      const isFlattened = squeezed(before[name]) === squeezed(after[name]) && linesIn(after[name]) === 1;
      return isBlank(after[name]) || (isFlattened && linesIn(before[name]) > 1);
    });
    return columns.length > 0 ? [{ ...change, columns }] : [];
  });
}

/** Stands for what was saved from another tab. */
export const NEWER_TEXT = "Saved meanwhile from another tab";

/** A JSON body with the newer text in place of each that was typed, or undefined if it holds none of them. */
export function withNewerText(body: string, typed: readonly string[]): string | undefined {
  const texts = typed.filter((text) => !isBlank(text)).map(squeezed);
  const swap = (_: string, value: unknown): unknown =>
    typeof value === "string" && texts.includes(squeezed(value)) ? NEWER_TEXT : value;
  try {
    const newer = JSON.stringify(JSON.parse(body, swap));
    return newer.includes(NEWER_TEXT) ? newer : undefined;
  } catch {
    return undefined;
  }
}

/** Whether the newer text took the place of one that the form showed. If not, the form is no edit form. */
export const replacedShownText = (changes: readonly Change[], shown: readonly string[]): boolean =>
  changes.some(({ before, fields, columns }) =>
    columns.some(
      (name) =>
        fields[name] === NEWER_TEXT && !isBlank(before[name]) && shown.map(squeezed).includes(squeezed(before[name])),
    ),
  );
