import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Journal, RunRecord } from "../../domain/journal.ts";
import type { Files, Tree, TreeChanges } from "../../domain/spec.ts";
import { syncFolder } from "../../store/files/trees.ts";

const TEXT_FILE = /(\.(m?js|ts|jsonc?|html|css|sql|md|svg|txt|example|webmanifest)|^\.git(ignore|attributes))$/;

const mapValues = <From, To>(record: Record<string, From>, change: (value: From) => To): Record<string, To> =>
  Object.fromEntries(Object.entries(record).map(([path, value]) => [path, change(value)]));

export const pick = <Value>(record: Record<string, Value>, keep: (path: string) => boolean): Record<string, Value> =>
  Object.fromEntries(Object.entries(record).filter(([path]) => keep(path)));

export const storeFiles = (journal: Journal, files: Record<string, string | Uint8Array>): Tree =>
  mapValues(files, (content) => journal.put(content));

export const bytesOf = (record: RunRecord, tree: Tree): Record<string, Uint8Array> =>
  mapValues(tree, (blob) => record.bytes(blob));

export const textsOf = (record: RunRecord, tree: Tree): Files =>
  mapValues(
    pick(tree, (path) => TEXT_FILE.test(path)),
    (blob) => record.text(blob),
  );

export const isAppCode = (path: string): boolean => /^(src|public|migrations)\//.test(path);

export const treeDigest = (tree: Tree): string =>
  createHash("sha256")
    .update(JSON.stringify(Object.entries(tree).sort()))
    .digest("hex");

export function withChanges(tree: Tree, changes: TreeChanges): Tree {
  const entries = Object.entries({ ...tree, ...changes }).filter(
    (entry): entry is [string, string] => entry[1] !== null,
  );
  return Object.fromEntries(entries);
}

export function changesBetween(before: Tree, after: Tree): TreeChanges {
  const paths = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  return Object.fromEntries(
    paths.filter((path) => before[path] !== after[path]).map((path) => [path, after[path] ?? null]),
  );
}

/** Lays a tree out in a folder of its own, apart from the app's folder and from every other job. */
export function layOut(record: RunRecord, name: string, tree: Tree): string {
  const dir = join(scratchDir(record), name);
  syncFolder(dir, bytesOf(record, tree));
  return dir;
}

export const scratchDir = (record: RunRecord): string => join(record.dir, "work");
