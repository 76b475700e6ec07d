import { posix } from "node:path";
import type { Blueprint } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Files } from "../../domain/spec.ts";
import { promisedExports } from "../blueprint/refs.ts";
import { isFactoryFile } from "./factory-files.ts";
import { exportedNames } from "./imports.ts";

/** The files of the same kind that the blueprint does not know, and that export all that `path` should. */
function newNamesOf(path: string, files: Files, blueprint: Blueprint): string[] {
  const kindOf = (file: string): string => `${file.split("/")[0]} ${posix.extname(file)}`;
  const promised = promisedExports(blueprint, path);
  return Object.keys(files).filter(
    (other) =>
      kindOf(other) === kindOf(path) &&
      !isFactoryFile(other) &&
      !blueprint.files.some((listed) => listed.path === other) &&
      promised.every((name) => exportedNames(files[other] ?? "")?.includes(name)),
  );
}

/** Only a person can have renamed a file, so that advice is for them. */
export function missingFile(path: string, files: Files, blueprint: Blueprint): Finding {
  const finding = { code: "file_missing", message: `${path} does not exist.`, file: path } as const;
  if (isFactoryFile(path))
    return { ...finding, hint: "Run `workerwright build` on the app's vision: it writes this file." };
  const names = newNamesOf(path, files, blueprint).join(" or ");
  if (!names) return { ...finding, hint: "Write it." };
  return {
    ...finding,
    message: `${path} does not exist, but spec/blueprint.json names it. It may have been renamed to ${names}.`,
    hint: `If so, replace ${path} with the new name everywhere in spec/blueprint.json. Otherwise write it.`,
  };
}
