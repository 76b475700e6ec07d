import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { classRefsOf } from "../bindings/durable-object.ts";
import { CONFIG_FILE, envNamesIn } from "../cloudflare/config.ts";
import { envTypes } from "../cloudflare/scaffold/env-types.ts";
import { objectMigrationsModule } from "../cloudflare/scaffold/object-migrations.ts";
import { shippedFile } from "../cloudflare/scaffold/scaffold.ts";
import { type Blueprint, splitExportRef } from "../domain/blueprint.ts";
import type { Code } from "../domain/codes/code.ts";
import type { Finding } from "../domain/finding.ts";
import { isMigration } from "../domain/migrations.ts";
import type { Files } from "../domain/spec.ts";
import { promisedExports } from "../rules/blueprint/refs.ts";
import { hiddenMethods } from "../rules/code/class-parts.ts";
import { lintSource } from "../rules/code/code-lint.ts";
import { isFactoryFile, isPlaceholder, PLACEHOLDER_MARKER } from "../rules/code/factory-files.ts";
import { exportedNames } from "../rules/code/imports.ts";
import { lintMigration } from "../rules/code/migration-lint.ts";
import { missingFile } from "../rules/code/missing-file.ts";
import { isHtmlFile, isScriptFile } from "../rules/code/syntax.ts";
import { isVendored, listedPaths } from "../rules/code/vendored.ts";
import { readFolder } from "../store/files/trees.ts";
import type { CommandListener } from "../store/processes/commands.ts";
import { type Compilation, compile } from "./compile/compile.ts";
import { outlineLibraries } from "./compile/vendored.ts";

export type StaticScope = { files: string[] } | "all";

/** All that can be told without running the app. Faults in files outside the scope are left out, except links. */
export async function staticChecks(
  dir: string,
  blueprint: Blueprint,
  scope: StaticScope,
  onCommand?: CommandListener,
): Promise<Finding[]> {
  const decoder = new TextDecoder();
  const everything: Files = Object.fromEntries(
    Object.entries(readFolder(dir)).map(([path, bytes]) => [path, decoder.decode(bytes)]),
  );
  const listed = listedPaths(blueprint);
  const libraries = pick(everything, (path) => isVendored(path, everything[path] ?? "", listed));
  const files = pick(everything, (path) => !(path in libraries));
  const due = scope === "all" ? ["src/index.js", ...blueprint.files.map(({ path }) => path)] : scope.files;
  const inScope = (path = ""): boolean => scope === "all" || due.includes(path);

  const sides = [
    withLibraries(workerSide(files, blueprint), libraries),
    withLibraries(browserSide(files), libraries),
  ].filter((side) => Object.keys(side.files).some(inScope));
  const compiled = (await Promise.all(sides.map((side) => compile(side, onCommand)))).flat();
  const findings = [
    ...["src", "public", "migrations"].flatMap((folder) => linksUnder(dir, folder)),
    ...due.flatMap((path) => checkWritten(path, files, blueprint)),
    ...blueprint.bindings.flatMap((binding) => hiddenMethods(binding, files)).filter(({ file }) => inScope(file)),
    ...(scope === "all" ? uncopiedMigrations(files, blueprint) : []),
    ...Object.keys(files)
      .filter(inScope)
      .flatMap((path) => lint(path, files)),
  ];
  // A missing file or export is reported once, on its owner, and not again on the generated entry.
  const entryExplained = findings.some(({ code }) => code === "file_missing" || code === "export_missing");
  return [
    ...findings,
    ...compiled.filter(({ file = "" }) => inScope(file) && !(entryExplained && isFactoryFile(file))),
  ];
}

const pick = (files: Files, wanted: (path: string) => boolean): Files =>
  Object.fromEntries(Object.entries(files).filter(([path]) => wanted(path)));

function withLibraries(compilation: Compilation, libraries: Files): Compilation {
  const folder = compilation.side === "worker" ? "src/" : "public/";
  const { declarations, globals } = outlineLibraries(pick(libraries, (path) => path.startsWith(folder)));
  return { ...compilation, declarations: { ...compilation.declarations, ...declarations }, globals };
}

function workerSide(files: Files, blueprint: Blueprint): Compilation {
  const listed = ["ASSETS", ...[...blueprint.bindings, ...blueprint.secrets].map(({ name }) => name)];
  const usersOwn = envNamesIn(files[CONFIG_FILE] ?? "").filter((name) => !listed.includes(name));
  // A class that another task has yet to write has none of its methods.
  const unwritten = blueprint.bindings.filter((binding) =>
    classRefsOf(binding).some((ref) => isPlaceholder(files[splitExportRef(ref).file] ?? "")),
  );
  return {
    side: "worker",
    files: pick(files, (path) => path.startsWith("src/") && isScriptFile(path)),
    declarations: {
      "src/factory/types.d.ts": shippedFile("src/factory/types.d.ts"),
      "src/factory/env.d.ts": envTypes(blueprint, [...usersOwn, ...unwritten.map(({ name }) => name)]),
    },
    envNames: [...listed, ...usersOwn],
  };
}

const browserSide = (files: Files): Compilation => ({
  side: "browser",
  files: pick(files, (path) => path.startsWith("public/") && (isScriptFile(path) || isHtmlFile(path))),
});

function checkWritten(path: string, files: Files, blueprint: Blueprint): Finding[] {
  const source = files[path];
  const finding = (code: Code, message: string, hint: string): Finding[] => [{ code, message, hint, file: path }];
  if (source === undefined) return [missingFile(path, files, blueprint)];
  if (isPlaceholder(source)) {
    return finding(
      "placeholder_left",
      `${path} still holds a placeholder.`,
      `Write the real thing, and remove the ${PLACEHOLDER_MARKER} line.`,
    );
  }
  const present = isScriptFile(path) ? exportedNames(source) : undefined;
  // A page's own scripts may share code as globals, so only the Worker's modules are held to their exports.
  const promised = present && path.startsWith("src/") ? promisedExports(blueprint, path) : [];
  const missing = promised.filter((name) => !present?.includes(name));
  if (missing.length === 0) return [];
  return finding(
    "export_missing",
    `${path} does not export ${missing.join(", ")}.`,
    "Export each under exactly that name: the blueprint promises it to other code.",
  );
}

/** Objects run the generated copy of their migrations, which a hand edit to migrations/ does not reach. */
function uncopiedMigrations(files: Files, blueprint: Blueprint): Finding[] {
  return Object.entries(objectMigrationsModule(blueprint, files))
    .filter(([path, source]) => files[path]?.replaceAll("\r\n", "\n") !== source)
    .map(([path]) => ({
      code: "migration_not_copied",
      message: `${path} does not match the Durable Object migrations in migrations/.`,
      hint: "Run workerwright build on the app's vision again, which regenerates it.",
      file: path,
    }));
}

function lint(path: string, files: Files): Finding[] {
  const source = files[path] ?? "";
  if (isMigration(path)) return lintMigration(path, source);
  return /^(src|public)\//.test(path) ? lintSource(path, source) : [];
}

/** Wrangler follows links, so one would upload a file from outside the app. */
function linksUnder(dir: string, path: string): Finding[] {
  const stat = lstatSync(join(dir, path), { throwIfNoEntry: false });
  if (stat?.isDirectory()) return readdirSync(join(dir, path)).flatMap((name) => linksUnder(dir, `${path}/${name}`));
  if (!stat?.isSymbolicLink()) return [];
  return [{ code: "file_is_link", message: `${path} is a link.`, hint: "Replace it with a real copy.", file: path }];
}
