import { isDeepStrictEqual } from "node:util";
import { applyEdits, type JSONPath, modify } from "jsonc-parser";
import { isObject } from "../../domain/json.ts";
import { parseJsonObject } from "../config.ts";

/** The keys by which Wrangler's list entries are told apart. */
const IDENTITY_KEYS = ["binding", "name", "tag", "queue", "type"];

type Edit = { path: JSONPath; value: unknown; insert?: boolean };

/**
 * Applies to the user's file only what changed between two generated versions. Their keys, values, list entries
 * and comments stay, unless the generated value in the same place has changed too.
 */
export function mergeJson(file: string, text: string, before: unknown, after: unknown): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = {
    insertSpaces: !indent.includes("\t"),
    tabSize: indent.length,
    eol: text.includes("\r\n") ? "\r\n" : "\n",
  };
  return editsFor([], parseJsonObject(file, text), before, after).reduce(
    (merged, { path, value, insert }) =>
      applyEdits(merged, modify(merged, path, value, { formattingOptions, isArrayInsertion: insert })),
    text.replace(/^\uFEFF/, ""),
  );
}

function editsFor(path: JSONPath, theirs: unknown, before: unknown, after: unknown): Edit[] {
  if (isDeepStrictEqual(theirs, after)) return [];
  if (theirs === undefined || (isDeepStrictEqual(theirs, before) && after === undefined))
    return [{ path, value: after }];
  const shape = after ?? before;
  if (isObject(theirs) && isObject(shape)) {
    const [old, next] = [isObject(before) ? before : {}, isObject(after) ? after : {}];
    return Object.keys({ ...old, ...next }).flatMap((key) =>
      editsFor([...path, key], theirs[key], old[key], next[key]),
    );
  }
  if (Array.isArray(theirs) && Array.isArray(shape)) {
    return listEdits(path, theirs, Array.isArray(before) ? before : [], Array.isArray(after) ? after : []);
  }
  return isDeepStrictEqual(before, after) ? [] : [{ path, value: after }];
}

function listEdits(path: JSONPath, theirs: unknown[], before: unknown[], after: unknown[]): Edit[] {
  const twinIn = (list: unknown[], entry: unknown): unknown =>
    list.find((other) => identity(other) === identity(entry));
  const changed = theirs.map((entry, index): Edit[] => {
    const [old, next] = [twinIn(before, entry), twinIn(after, entry)];
    if (next !== undefined) return editsFor([...path, index], entry, old, next);
    return old === undefined ? [] : [{ path: [...path, index], value: undefined }];
  });
  const added = after
    .filter((entry) => twinIn(theirs, entry) === undefined)
    .map((value, index): Edit => ({ path: [...path, theirs.length + index], value, insert: true }));
  // Last first, so that a removal does not move the entries that are still to be edited.
  return [...added, ...changed.reverse().flat()];
}

function identity(entry: unknown): unknown {
  if (!isObject(entry)) return entry;
  return IDENTITY_KEYS.map((key) => entry[key]).find((value) => value !== undefined) ?? JSON.stringify(entry);
}
