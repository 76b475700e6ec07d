import type { Blueprint, Route } from "../../domain/blueprint.ts";
import type { BuilderRole } from "../../domain/plan.ts";
import type { Concerns } from "../../rules/work/concerns.ts";
import { accessOf, fileLine, joined, pageLine, routeLine, tableLine } from "./blueprint-lines.ts";
import { itemised, jsonLines, oneLine, prompt, section } from "./sections.ts";

/** Whose view of the blueprint it is. The judge of a blueprint sees all of it, and the reviewer what an engineer does. */
export type Reader = "architect" | "judge" | "tester" | BuilderRole;

const part = (title: string, body: string): string => section(`The blueprint: ${title}`, body);

const linesOf = <Item>(items: readonly Item[], line: (item: Item) => string): string => items.map(line).join("\n");

export const NO_DETAIL: Concerns = { routes: [], triggers: [], pages: [], files: [] };

export const picksOf = ({ kit = [], libraries = [] }: Blueprint): string =>
  joined(
    "\n",
    kit.length > 0 && `kit: ${kit.join(", ")}`,
    libraries.length > 0 && `libraries: ${libraries.map((library) => `${library.name} for ${library.for}`).join(", ")}`,
  );

/** What every reader needs, in the same words for all. */
export function blueprintBasics(blueprint: Blueprint): string {
  const { conventions, schemes, waivers, middleware, notFound, onError } = blueprint;
  return part(
    "what holds everywhere",
    [
      conventions && `conventions: ${oneLine(conventions)}`,
      itemised({ schemes, middleware, notFound, onError }),
      waivers?.length && `waived probes: ${waivers.map(({ probe }) => probe).join(", ")}`,
      picksOf(blueprint),
    ]
      .filter(Boolean)
      .join("\n"),
  );
}

/** A tester counts what is stored, and must assume nothing of how. */
function storage({ bindings, tables, secrets, outbound, waivers }: Blueprint, reader: Reader): string {
  if (reader === "designer") return "";
  if (reader === "architect") return itemised({ bindings, tables, secrets, outbound, waivers });
  const listed =
    reader === "tester" ? ` ${tables.map(({ name }) => name).join(", ")}` : `\n${linesOf(tables, tableLine)}`;
  return [itemised({ bindings, secrets, outbound }), tables.length > 0 && `tables:${listed}`]
    .filter(Boolean)
    .join("\n");
}

export function outline(blueprint: Blueprint, shown: Concerns, reader: Reader): string {
  const rest = <Item>(all: Item[], inFull: Item[]): Item[] => all.filter((item) => !inFull.includes(item));
  const knowsCode = reader === "architect" || reader === "engineer";
  const files = knowsCode ? rest(blueprint.files, shown.files).map(({ path }) => path) : [];
  const brief = (route: Route): string =>
    joined(
      " | ",
      `route ${route.id}: ${route.method} ${route.path}`,
      knowsCode && route.handler,
      knowsCode && accessOf(route),
    );
  return [
    ...rest(blueprint.routes, shown.routes).map(brief),
    ...rest(blueprint.triggers, shown.triggers).map(({ id, kind }) => `trigger ${id}: ${kind}`),
    ...rest(blueprint.pages, shown.pages).map(({ id, path }) => `page ${id}: ${path}`),
    ...(files.length > 0 ? [`files: ${files.join(", ")}`] : []),
  ].join("\n");
}

/** The architect sends items back changed, so it reads them as JSON. */
export function blueprintDetails(blueprint: Blueprint, reader: Reader, shown: Concerns = blueprint): string {
  const list = <Item>(items: Item[], line: (item: Item) => string): string =>
    reader === "architect" ? jsonLines(items) : linesOf(items, line);
  const makesPages = reader === "engineer" ? shown.pages.length > 0 : reader !== "tester";
  return prompt(
    part("storage and services", storage(blueprint, reader)),
    part("the look", makesPages ? itemised({ design: blueprint.design }) : ""),
    part(
      "routes",
      list(shown.routes, (route) => routeLine(route, { code: reader === "engineer" || reader === "judge" })),
    ),
    part("triggers", jsonLines(shown.triggers)),
    part("pages", list(shown.pages, pageLine)),
    part("files", reader === "tester" ? "" : list(shown.files, fileLine)),
    part("the rest in outline, which look_up gives in full", outline(blueprint, shown, reader)),
  );
}
