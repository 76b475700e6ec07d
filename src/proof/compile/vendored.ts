import { hash } from "node:crypto";
import type { Files } from "../../domain/spec.ts";
import { exportedNames } from "../../rules/code/imports.ts";
import { isScriptFile } from "../../rules/code/syntax.ts";

/** All that the compiler learns of libraries, whose own code it never sees. */
export type LibraryOutlines = { declarations: Files; globals: string[] };

type Outline = { declaration: string; globals: string[] };

const MAX_REMEMBERED = 50;
const remembered = new Map<string, Outline>();

/** Untyped exports, so that a wrong name is still found. A script with none may define any global that it spells. */
function outlineOf(source: string): Outline {
  const names = exportedNames(source);
  const exported = names?.map((name) => `value as ${JSON.stringify(name)}`).join(", ");
  return {
    declaration: `declare const value: any;\n${names ? `export { ${exported} };` : "export = value;"}\n`,
    globals: names?.length ? [] : [...new Set(source.match(/[A-Za-z_$][\w$]*/g))],
  };
}

export function outlineLibraries(libraries: Files): LibraryOutlines {
  const outlines = Object.entries(libraries)
    .filter(([path]) => isScriptFile(path))
    .map(([path, source]) => {
      const key = hash("sha256", source);
      const outline = remembered.get(key) ?? outlineOf(source);
      if (remembered.size >= MAX_REMEMBERED) remembered.clear();
      remembered.set(key, outline);
      return { path: path.replace(/\.(m?)js$/i, ".d.$1ts"), ...outline };
    });
  return {
    declarations: Object.fromEntries(outlines.map(({ path, declaration }) => [path, declaration])),
    globals: outlines.flatMap(({ globals }) => globals),
  };
}
