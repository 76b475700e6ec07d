import type { Blueprint } from "../domain/blueprint.ts";
import { takesPassword } from "../rules/pages/pages.ts";

/** The app that a note is read for. `isChange` is true once it has a release. */
export type Audience = { blueprint: Blueprint; isChange?: boolean };

const speaksOf = (blueprint: Blueprint, words: RegExp): boolean => words.test(JSON.stringify(blueprint));

const takes =
  (supply: string) =>
  ({ kit = [], libraries = [] }: Blueprint): boolean =>
    [...kit, ...libraries.map(({ name }) => name)].some((name) => name === supply);

const NEEDS: Record<string, (blueprint: Blueprint, isChange: boolean) => boolean> = {
  change: (_, isChange) => isChange,
  pages: ({ pages }) => pages.length > 0,
  "hand-made": ({ kit = [], pages }) =>
    !kit.includes("pages") || pages.some(({ file, calls }) => !file && calls.length > 0),
  served: ({ pages }) => pages.some(({ file, route }) => file && route),
  sockets: ({ routes }) => routes.some(({ statuses }) => statuses.includes(101)),
  outbound: ({ outbound, bindings }) => outbound.length > 0 || bindings.some(({ kind }) => kind === "ai"),
  ai: ({ bindings }) => bindings.some(({ kind }) => kind === "ai"),
  cron: ({ triggers }) => triggers.some(({ kind }) => kind === "cron"),
  files: ({ routes, bindings }) =>
    bindings.some(({ kind }) => kind === "r2") ||
    routes.some(({ body }) => body?.kind === "multipart" || body?.kind === "raw"),
  schemes: ({ schemes }) => schemes.length > 0,
  members: ({ schemes }) => schemes.some(({ secret }) => !secret),
  cookies: (blueprint) => speaksOf(blueprint, /"cookie"|set-cookie/i),
  passwords: ({ routes }) => routes.some(takesPassword),
  roles: ({ routes }) => routes.some(({ roles }) => roles),
  scoped: ({ routes }) => routes.some(({ scope }) => scope !== "public"),
  signed: (blueprint) => speaksOf(blueprint, /jw[kt]|hmac|signature|signed (token|cookie|link)/i),
  csv: (blueprint) => speaksOf(blueprint, /csv/i),
  cursors: takes("cursors"),
  markdown: takes("markdown"),
  time: takes("time"),
  charts: takes("charts"),
};

const MARK = / <!-- ([\w-]+) -->$/;

/** A line that ends in `<!-- sockets -->` is sent only for an app with that need. With no audience, every line is. */
export function linesFor(note: string, audience?: Audience): string {
  const isNeeded = (line: string): boolean => {
    const name = MARK.exec(line)?.[1];
    if (name === undefined) return true;
    const need = NEEDS[name];
    if (!need) throw new Error(`A note is marked with the unknown need ${name}.`);
    return !audience || need(audience.blueprint, audience.isChange ?? false);
  };
  return note
    .split("\n")
    .filter(isNeeded)
    .map((line) => line.replace(MARK, ""))
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}
