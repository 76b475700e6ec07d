import { readFileSync } from "node:fs";
import type { Blueprint } from "../../domain/blueprint.ts";
import { type Vendored, vendorPaths } from "../../domain/catalogue.ts";
import { FIELD_RULES_FILE, KIT, KIT_FILES } from "../../domain/kit.ts";
import { packagePath } from "../../domain/package-root.ts";
import type { Files } from "../../domain/spec.ts";
import { isFactoryFile } from "../../rules/code/factory-files.ts";
import { localImports } from "../../rules/code/imports.ts";
import { isVendored, listedPaths } from "../../rules/code/vendored.ts";
import { catalogueBundle } from "./catalogue.ts";
import { fieldRulesSource } from "./field-rules.ts";
import { entryFor, isIntact, LIBRARY_LIST, libraryListText, readLibraryList } from "./library-list.ts";

export type Supplies = { files: Files; dropped: string[] };

export const kitFile = (path: string): string =>
  readFileSync(packagePath("assets", "kit", path), "utf8").replaceAll("\r\n", "\n");

function kitFiles(blueprint: Blueprint): Files {
  const { kit = [] } = blueprint;
  return {
    ...Object.fromEntries(kit.flatMap((part) => KIT[part].files).map((path) => [path, kitFile(path)])),
    ...(kit.includes("fields") && { [FIELD_RULES_FILE]: fieldRulesSource(blueprint) }),
  };
}

/** Of `unwanted`, those that the app's own code does not reach. */
function unreached(unwanted: string[], blueprint: Blueprint, current: Files): string[] {
  if (unwanted.length === 0) return [];
  const isOwn = (path: string): boolean =>
    !isFactoryFile(path) && !isVendored(path, current[path] ?? "", listedPaths(blueprint));
  const reached = new Set(Object.keys(current).filter(isOwn));
  for (const path of reached) {
    if (!isOwn(path) && !KIT_FILES.has(path)) continue;
    for (const imported of localImports(path, current[path] ?? "")) reached.add(imported);
  }
  return unwanted.filter((path) => !reached.has(path));
}

/**
 * The kit and the catalogue's libraries, as the blueprint picks them, to be laid over the app as it is. What it no
 * longer picks goes, unless code still imports it. A file under vendor/ that the user put there or edited stays theirs.
 */
export function suppliesFor(blueprint: Blueprint, current: Files = {}): Supplies {
  const entries = new Map<string, Vendored>(
    readLibraryList(current[LIBRARY_LIST])
      .filter(({ path }) => path in current)
      .map((entry) => [entry.path, entry]),
  );
  const isOurs = (path: string): boolean =>
    entries.get(path)?.from === "catalogue" && isIntact(entries.get(path), current[path]);

  const files = kitFiles(blueprint);
  for (const { name, for: side } of blueprint.libraries ?? []) {
    for (const path of vendorPaths(name, side).filter((path) => !(path in current) || isOurs(path))) {
      files[path] = catalogueBundle(name).text;
      entries.set(path, entryFor(path, "catalogue", catalogueBundle(name)));
    }
  }

  const unwanted = Object.keys(current).filter((path) => !(path in files) && (KIT_FILES.has(path) || isOurs(path)));
  const dropped = unreached(unwanted, blueprint, current);
  for (const path of dropped) entries.delete(path);
  if (entries.size === 0) return { files, dropped: [...dropped, LIBRARY_LIST] };
  return { files: { ...files, [LIBRARY_LIST]: libraryListText([...entries.values()]) }, dropped };
}
