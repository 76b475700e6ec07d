import type { Blueprint, Route } from "../../domain/blueprint.ts";
import { parseJson } from "../../domain/json.ts";
import type { Action, ActionOf, Scenario, StepOf } from "../../domain/scenario.ts";
import { isAction, isStep } from "../../domain/verbs.ts";
import { matchRoute } from "../../rules/blueprint/routes.ts";
import { keysOf, wordOf } from "../../rules/probes/fields.ts";
import { mapStrings } from "../../rules/probes/steps.ts";
import { MARKUP } from "../../rules/probes/values.ts";
import type { ResolvedRequest } from "../scenario/request.ts";
import { type FieldValue, isUpload } from "./alter.ts";
import { type BodySlot, bodySlots, withBodySlot } from "./slots.ts";
import type { Transcript } from "./transcript.ts";

const isAddress = (text: string): boolean => /^https?:\/\//.test(text);

const textOf = (value: FieldValue): string => (isUpload(value) ? value.filename : String(value));

/**
 * The values that markup might get into: free text, lists, file names and web addresses. Other strings have a format
 * or name a record, and the rest of the scenario would not find that record again.
 */
export function taintableSlots(request: ResolvedRequest, route: Route | undefined): BodySlot[] {
  if (!route?.body || route.body.kind === "raw") return [];
  return bodySlots(request, route).filter(({ field, value }) => {
    if (field.sensitive === "password" || field.sensitive === "secret") return false;
    return isUpload(value) || (typeof value === "string" && (field.type !== "string" || isAddress(value)));
  });
}

export const taintableFields = (request: ResolvedRequest, route: Route | undefined): string[] => [
  ...new Set(taintableSlots(request, route).map(({ field }) => field.name)),
];

export type Variant = { request: ResolvedRequest; slots: BodySlot[]; texts: string[] };

/** The request with markup in all of its open fields, then in fewer, since one field may rightly refuse it. */
export function taintedVariants(request: ResolvedRequest, route: Route | undefined): Variant[] {
  const all = taintableFields(request, route);
  const allButOne = all.length > 2 ? all.map((left) => all.filter((name) => name !== left)) : [];
  const choices = all.length > 1 ? [all, ...allButOne, ...all.map((name) => [name])] : all.map((name) => [name]);
  const tainted = (value: FieldValue): FieldValue =>
    isUpload(value) ? { ...value, filename: value.filename + MARKUP } : value + MARKUP;
  return choices.map((names) => {
    const slots = taintableSlots(request, route).filter(({ field }) => names.includes(field.name));
    return {
      slots,
      texts: slots.map(({ value }) => textOf(value)),
      request: slots.reduce((altered, slot) => withBodySlot(altered, slot, tainted(slot.value)), request),
    };
  });
}

/** What the scenario's pages sent as free text, in a nested field or on a socket. No label need say that it is. */
export function textsSentBy({ overheard }: Pick<Transcript, "overheard">, blueprint: Blueprint): string[] {
  return overheard.flatMap(({ method, path, bytes, messages }) => {
    const route = matchRoute(blueprint, method, path)?.route;
    return (messages ?? [Buffer.from(bytes).toString()]).flatMap((text) => {
      const body = { kind: "json", value: parseJson(text) } as const;
      if (messages && body.value === undefined) return [text];
      return bodySlots({ method, path, route: "", actor: "", headers: {}, body }, route)
        .filter(({ field }) => field.type === "text" && field.sensitive !== "password" && field.sensitive !== "secret")
        .map(({ value }) => textOf(value));
    });
  });
}

/** What tells free text from the rest of what a scenario types. */
export type Typing = Pick<Blueprint, "pages" | "routes"> & { sentAsText?: readonly string[] };

const wordsOf = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]/g, "");

/** What an action types that is free text: the page sent it as such, or its label is named like a text field. */
function typedText(action: Action, step: StepOf<"browser">, typing: Typing): string | undefined {
  if (!isAction(action, "fill") || typeof action.with !== "string" || action.with.trim() === "") return undefined;
  const called = typing.pages.filter(({ id }) => step.pages.includes(id)).flatMap(({ calls }) => calls);
  const fields = typing.routes.filter(({ id }) => called.includes(id)).flatMap(({ body }) => body?.fields ?? []);
  // A text at its limit has no room for markup, and the app would rightly refuse it.
  const { length } = [...action.with];
  if (fields.some(({ maxLength }) => maxLength === length)) return undefined;
  if (typing.sentAsText?.includes(action.with)) return action.with;
  const names = fields
    .filter(({ type, sensitive }) => type === "text" && sensitive !== "password" && sensitive !== "secret")
    .map(({ name }) => wordsOf(wordOf(keysOf(name))));
  return isAddress(action.with) || names.some((name) => wordsOf(action.fill).includes(name)) ? action.with : undefined;
}

export const typesText = ({ steps }: Scenario, typing: Typing): boolean =>
  steps.some((step) => isStep(step, "browser") && step.browser.some((action) => typedText(action, step, typing)));

/** The replay sends a repeated request once, so it would wait in vain for a number that counts them. */
function isTally(sight: ActionOf<"see">["see"], texts: Set<string>): boolean {
  const text = typeof sight === "string" ? sight : sight.text;
  return text !== undefined && !texts.has(text) && /(^|\s)\d+%?(\s|$)/.test(text);
}

/** The actions, typing markup where they type free text, and looking for the texts as they now are. */
export function taintedActions(step: StepOf<"browser">, typing: Typing, texts: Set<string>): Action[] {
  const follow = (text: string): string => {
    const known = [...texts].find((old) => text === old || (old.length > 2 && text.endsWith(` ${old}`)));
    return known ? text + MARKUP : text;
  };
  return step.browser.flatMap((action): Action[] => {
    if (isAction(action, "screenshot", "clipboard", "download", "storage")) return [];
    if (isAction(action, "goto", "url", "save")) return [action];
    if (isAction(action, "see") && isTally(action.see, texts)) return action.in ? [{ see: follow(action.in) }] : [];
    if (!isAction(action, "fill")) return [mapStrings(action, follow)];
    const typed = typedText(action, step, typing);
    if (typed) texts.add(typed);
    return [typed ? { ...action, with: typed + MARKUP } : action];
  });
}

/** The scenario's mocks, which now also answer an address with markup after it. */
export function lenientMocks({ mocks = {} }: Scenario): Scenario["mocks"] {
  const widen = (match: string): string => (match.startsWith("AI") ? match : `${match}*`);
  return Object.fromEntries(Object.entries(mocks).map(([name, mock]) => [name, { ...mock, match: widen(mock.match) }]));
}
