import { type OwnersSupplies, suppliesSections } from "../../agents/prompts/supplies.ts";
import { librariesIn } from "../../cloudflare/supplies/library-list.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import type { RunRecord } from "../../domain/journal.ts";
import type { Tree } from "../../domain/spec.ts";
import { isCodeFile, isOwnersFile, isVendored, isVendorPath, listedPaths } from "../../rules/code/vendored.ts";
import { previousSpec } from "./spec-of.ts";
import { pick, textsOf } from "./trees.ts";

/** The tree without libraries and the owner's files: all that a model may be shown, or asked to mend. */
export function appsOwn(record: RunRecord, tree: Tree, blueprint: Blueprint | undefined): Tree {
  const listed = listedPaths(blueprint);
  const sourceOf = (path: string): string =>
    isCodeFile(path) && !listed.includes(path) ? record.text(tree[path] ?? "") : "";
  return pick(tree, (path) => !isOwnersFile(path, listed) && !isVendored(path, sourceOf(path), listed));
}

/** No builder can write a library, so its lines need no guarding, and would swell the log. */
export function withoutLibraries(record: RunRecord, handLines: Record<string, string[]>): Record<string, string[]> {
  const listed = listedPaths(previousSpec(record)?.blueprint);
  return pick(handLines, (path) => !isVendorPath(path) || listed.includes(path));
}

/** The files that came with the request, less any that the owner has since replaced in the app's folder. */
export function givenFiles({ run, events }: RunRecord): Tree {
  const atStart = events.find((event) => event.type === "folder.read")?.base;
  return pick(run.vision?.files ?? {}, (path) => run.folder?.base[path] === atStart?.[path]);
}

/** What the owner has put in the app, with this build or before it. */
function ownersSupplies(record: RunRecord): OwnersSupplies {
  const { folder, vision } = record.run;
  const [before, given] = [folder?.base ?? {}, vision?.files ?? {}];
  const previous = previousSpec(record);
  const listed = listedPaths(previous?.blueprint);
  const files = Object.entries({ ...pick(before, (path) => isOwnersFile(path, listed)), ...given });
  return {
    files: files.map(([path, blob]) => ({
      path,
      bytes: record.bytes(blob).length,
      isNew: previous !== undefined && !(path in before),
    })),
    libraries: librariesIn(textsOf(record, before), listed).filter(({ from }) => from !== "catalogue"),
  };
}

export const describeOwnersSupplies = (record: RunRecord): string => suppliesSections(ownersSupplies(record));
