import { KIT_FILES } from "../../domain/kit.ts";

/** The owner's own routes. The scaffold makes the file, and no build or builder changes it afterwards. */
export const OWN_ROUTES = "src/own-routes.js";

const NAMED = new Set([
  OWN_ROUTES,
  ".gitattributes",
  "wrangler.jsonc",
  "package.json",
  "jsconfig.json",
  "readme.md",
  ".gitignore",
  ".dev.vars.example",
  "src/index.js",
  "public/base.css",
]);

/** Whether the scaffold writes this app-relative path. Case is ignored, as some file systems ignore it. */
export function isFactoryFile(path: string): boolean {
  const lower = path.toLowerCase();
  return NAMED.has(lower) || KIT_FILES.has(lower) || `${lower}/`.startsWith("src/factory/");
}

/** Stands in every file that the scaffold leaves for a builder. */
export const PLACEHOLDER_MARKER = "WORKERWRIGHT_PLACEHOLDER";

export const isPlaceholder = (source: string): boolean => source.includes(PLACEHOLDER_MARKER);
