import type { Blueprint } from "../../domain/blueprint.ts";
import { isFactoryFile } from "./factory-files.ts";

export const isVendorPath = (path: string): boolean => /(^|\/)vendor\/|\.min\.(m?js|css)$/i.test(path);

export const isCodeFile = (path: string): boolean => /\.(m?js|html?|css)$/i.test(path);

/** How published scripts and stylesheets begin, so that minifiers keep their licence. */
export const hasLibraryBanner = (path: string, source: string): boolean =>
  /\.(m?js|css)$/i.test(path) && /^\s*\/\*(!|[\s*]*@license)/.test(source.slice(0, 200));

export const listedPaths = (blueprint: Blueprint | undefined): string[] =>
  blueprint?.files.map(({ path }) => path) ?? [];

/**
 * Someone else's code, which is never checked, shown to a model or written by one. A file that the blueprint lists is
 * the app's wherever it lies: a shop may have pages for its vendors.
 */
export const isVendored = (path: string, source: string, listed: readonly string[]): boolean =>
  !listed.includes(path) && (isVendorPath(path) || hasLibraryBanner(path, source));

/** A picture, font or document that the owner has put in the app. */
export const isOwnersFile = (path: string, listed: readonly string[]): boolean =>
  path.startsWith("public/") &&
  !isCodeFile(path) &&
  !isVendorPath(path) &&
  !isFactoryFile(path) &&
  !listed.includes(path);
