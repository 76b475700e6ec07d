import type { Blueprint, Route } from "../../domain/blueprint.ts";
import type { Action } from "../../domain/scenario.ts";
import { isAction } from "../../domain/verbs.ts";
import { columnWordsOf, standingOf, wordsOf } from "../probes/bookkeeping.ts";
import type { Change } from "../probes/changes.ts";

const AGREEING = /\b(yes|confirm|sure|ok)\b/i;

export const mayDelete = ({ method, id, path }: Route): boolean =>
  method === "DELETE" || /\b(delete|remove)\b/.test(wordsOf(`${id} ${path}`));

/** What people had written in the records that are gone. A vote or a membership holds none, and is made again in a click. */
export function writingLost(changes: readonly Change[], route: Route, { routes }: Blueprint): string[] {
  const written = routes
    .flatMap(({ body }) => body?.fields ?? [])
    .flatMap(({ name, type }) => (type === "text" ? [columnWordsOf(name)] : []));
  return changes
    .filter((change) => change.action === "removed" && standingOf(change, route.path) === "record")
    .flatMap(({ fields }) => Object.entries(fields))
    .flatMap(([column, value]) =>
      written.includes(wordsOf(column)) && typeof value === "string" && value.trim() ? [value] : [],
    );
}

/** Whether a press answers a question that the page has put, as "Yes, delete" does after "Delete". */
export function answersQuestion(pressed: Action, earlier: readonly Action[]): boolean {
  if ("confirm" in pressed) return true;
  const last = earlier.findLast((action) => !isAction(action, "see", "notSee", "url", "screenshot"));
  if (last && isAction(last, "fill", "check")) return true;
  if (!last || !isAction(last, "click") || !isAction(pressed, "click")) return false;
  const isAnotherRecord = pressed.click === last.click && pressed.in !== undefined && pressed.in !== last.in;
  const [verb = ""] = wordsOf(last.click).split(" ");
  return !isAnotherRecord && (AGREEING.test(pressed.click) || wordsOf(pressed.click).split(" ").includes(verb));
}
