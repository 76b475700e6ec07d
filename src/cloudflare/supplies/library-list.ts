import { hash } from "node:crypto";
import { z } from "zod";
import { type ShippedLibrary, type Vendored, vendoredSchema } from "../../domain/catalogue.ts";
import { FactoryError } from "../../domain/errors.ts";
import { parseJson } from "../../domain/json.ts";
import type { Files } from "../../domain/spec.ts";
import { isCodeFile, isVendored } from "../../rules/code/vendored.ts";
import type { Bundle } from "./bundle.ts";

/** Says which packages each vendored file holds. */
export const LIBRARY_LIST = "src/factory/libraries.json";

const listSchema = z.object({ format: z.literal(1), libraries: z.array(vendoredSchema) });

/** The same for either line ending, as git on Windows changes them. */
const digestOf = (text: string): string => hash("sha256", text.replaceAll("\r\n", "\n"));

export function readLibraryList(text: string | undefined): Vendored[] {
  if (text === undefined) return [];
  const parsed = listSchema.safeParse(parseJson(text));
  if (parsed.success) return parsed.data.libraries;
  throw new FactoryError("input", {
    code: "libraries_damaged",
    message: `The app's ${LIBRARY_LIST} is damaged, or comes from a newer Workerwright.`,
    hint: `Run \`git restore ${LIBRARY_LIST}\` in the app's folder, or upgrade Workerwright.`,
  });
}

export function libraryListText(libraries: readonly Vendored[]): string {
  const sorted = libraries.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  return `${JSON.stringify({ format: 1, libraries: sorted }, null, 2)}\n`;
}

export const entryFor = (path: string, from: Vendored["from"], { text, packages, exports }: Bundle): Vendored => ({
  path,
  from,
  packages,
  exports,
  sha256: digestOf(text),
});

/** Whether the file is still what was vendored. */
export const isIntact = (entry: Vendored | undefined, text: string | undefined): boolean =>
  text !== undefined && entry?.sha256 === digestOf(text);

/** Every library among an app's files. The list is believed only of a file that has its hash. */
export function librariesIn(files: Files, listed: readonly string[]): ShippedLibrary[] {
  const entries = readLibraryList(files[LIBRARY_LIST]);
  return Object.entries(files)
    .filter(([path, text]) => /^(src|public)\//.test(path) && isCodeFile(path) && isVendored(path, text, listed))
    .map(([path, text]) => {
      const entry = entries.find((known) => known.path === path);
      if (entry && isIntact(entry, text)) return entry;
      return { path, from: entry ? "edited" : "hand", packages: [], exports: [], sha256: digestOf(text) };
    });
}
