import type { Blueprint, Route } from "../../domain/blueprint.ts";
import type { Concerns } from "../../rules/work/concerns.ts";
import { itemised, jsonLines, prompt, section } from "./sections.ts";

const part = (title: string, body: string): string => section(`The blueprint: ${title}`, body);

export const NO_DETAIL: Concerns = { routes: [], triggers: [], pages: [], files: [] };

/** What every reader needs. `storage` is left out for one who works on pages alone. */
export function blueprintBasics(blueprint: Blueprint, { storage = true } = {}): string {
  const { routes, triggers, pages, files, bindings, tables, secrets, outbound, ...everywhere } = blueprint;
  return prompt(
    part("what holds everywhere", itemised(everywhere)),
    storage ? part("storage and services", itemised({ bindings, tables, secrets, outbound })) : "",
  );
}

const routeLine = ({ id, method, path, scheme, scope, handler }: Route): string =>
  `route ${id}: ${method} ${path}${scheme ? ` (${scheme}, ${scope})` : ""} ${handler}`;

function outline(blueprint: Blueprint, shown: Concerns): string {
  const rest = <Item>(all: Item[], inFull: Item[]): Item[] => all.filter((item) => !inFull.includes(item));
  const files = rest(blueprint.files, shown.files).map(({ path }) => path);
  return [
    ...rest(blueprint.routes, shown.routes).map(routeLine),
    ...rest(blueprint.triggers, shown.triggers).map(({ id, kind }) => `trigger ${id}: ${kind}`),
    ...rest(blueprint.pages, shown.pages).map(({ id, path }) => `page ${id}: ${path}`),
    ...(files.length > 0 ? [`files: ${files.join(", ")}`] : []),
  ].join("\n");
}

export const blueprintDetails = (blueprint: Blueprint, shown: Concerns = blueprint): string =>
  prompt(
    part("routes", jsonLines(shown.routes)),
    part("triggers", jsonLines(shown.triggers)),
    part("pages", jsonLines(shown.pages)),
    part("files", jsonLines(shown.files)),
    part("the rest in outline, which look_up gives in full", outline(blueprint, shown)),
  );
