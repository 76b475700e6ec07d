import { type Blueprint, type Page, type Route, splitExportRef } from "../../domain/blueprint.ts";
import { pageFilePath } from "../blueprint/refs.ts";
import { matchPattern } from "../blueprint/routes.ts";

export const isFixedPath = (path: string): boolean => !/\/[:*]/.test(path);

/** The page at a path. One with a fixed address beats one with parameters, as in the router. */
export function pageAt({ pages }: Blueprint, path: string): Page | undefined {
  const fitting = pages.filter((page) => matchPattern(page.path, path));
  return fitting.find((page) => isFixedPath(page.path)) ?? fitting[0];
}

/** The file that makes a page: its HTML, or else the module of the route that renders it. */
export function fileOfPage({ routes }: Blueprint, { file, route }: Page): string | undefined {
  const handler = routes.find(({ id }) => id === route)?.handler;
  return file ? pageFilePath(file) : handler && splitExportRef(handler).file;
}

/** The pages that these files make. Scripts and styles alone may serve any page. */
export function pagesMadeBy(blueprint: Blueprint, files: readonly string[]): Page[] {
  const made = blueprint.pages.filter((page) => files.includes(fileOfPage(blueprint, page) ?? ""));
  return made.length === 0 && files.some((path) => path.startsWith("public/")) ? blueprint.pages : made;
}

export const takesPassword = ({ body }: Route): boolean =>
  body?.fields.some(({ sensitive }) => sensitive === "password") ?? false;

/** Whether the page shows more to someone who is signed in. A way in does not, and may send them elsewhere. */
export function isForMembers({ routes }: Blueprint, { id, path, route, calls }: Page): boolean {
  if (/(sign|log)-?(in|up)|register/i.test(`${id} ${path}`)) return false;
  return routes.some((used) => used.scheme && (used.id === route || calls.includes(used.id)));
}

/** Where someone who is lost is sent. Undefined for an app with no page at a fixed address. */
export function homeOf({ pages }: Blueprint): string | undefined {
  const fixed = pages.map(({ path }) => path).filter(isFixedPath);
  return fixed.includes("/") ? "/" : fixed[0];
}
