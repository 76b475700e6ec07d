import type { Blueprint } from "../../domain/blueprint.ts";
import { CATALOGUE } from "../../domain/catalogue.ts";
import type { Finding } from "../../domain/finding.ts";
import { KIT, type KitPart } from "../../domain/kit.ts";
import { isVendorPath, listedPaths } from "../code/vendored.ts";
import { duplicates, when } from "./findings.ts";

/** Whether the libraries and the parts of the kit that a blueprint picks can work as picked. */
export function checkSupplies(blueprint: Blueprint, previous?: Blueprint): Finding[] {
  const { libraries = [], kit = [] } = blueprint;
  return [
    ...duplicates(
      "library",
      libraries.map(({ name }) => name),
    ),
    ...libraries.flatMap(({ name, for: side }) =>
      when(
        CATALOGUE[name] !== "both" && CATALOGUE[name] !== side,
        "library_side",
        `The library ${name} cannot be for ${side}.`,
        `Set its "for" to ${CATALOGUE[name]}.`,
      ),
    ),
    ...kit.flatMap((part) => missingTable(part, blueprint)),
    ...newFiles(blueprint, previous).flatMap((path) =>
      when(
        isVendorPath(path),
        "vendored_file",
        `${path} is named like a library, and no builder writes those.`,
        "Take it out of files, or name it with no vendor folder and no .min. Pick a library in libraries.",
      ),
    ),
  ];
}

/** `given` are the paths of the files that the owner gave with this build. */
export const checkOwnersFiles = (given: readonly string[], blueprint: Blueprint, previous?: Blueprint): Finding[] =>
  newFiles(blueprint, previous).flatMap((path) =>
    when(
      given.some((other) => other.toLowerCase() === path.toLowerCase()),
      "owner_file",
      `${path} is the owner's file, and is in the app already.`,
      "Take it out of files. A page uses it by its address.",
    ),
  );

const newFiles = (blueprint: Blueprint, previous: Blueprint | undefined): string[] =>
  listedPaths(blueprint).filter((path) => !listedPaths(previous).includes(path));

const columnName = (definition: string): string => /\w+/.exec(definition)?.[0].toLowerCase() ?? "";

/** The kit's inserts name only its own columns, so a further one must be able to fill itself. */
const needsValue = (definition: string): boolean => /NOT NULL/i.test(definition) && !/DEFAULT/i.test(definition);

function missingTable(part: KitPart, { tables }: Blueprint): Finding[] {
  const { table } = KIT[part];
  if (!table) return [];
  const declared = tables.find(({ name }) => name === table.name)?.columns ?? [];
  const wanted = table.columns.map(columnName);
  const [key] = wanted;
  const fits =
    wanted.every((name) => declared.map(columnName).includes(name)) &&
    declared.every((column) => wanted.includes(columnName(column)) || !needsValue(column)) &&
    declared.some((column) => column.includes(key ?? "") && /PRIMARY KEY|UNIQUE/i.test(column));
  return when(
    !fits,
    "kit_table_missing",
    `The kit's ${part} needs a table ${table.name} with its own columns.`,
    `Declare it with ${JSON.stringify(table.columns)}. A further column must be nullable or have a default.`,
  );
}
