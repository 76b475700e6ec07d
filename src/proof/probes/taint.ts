import type { Blueprint, Route } from "../../domain/blueprint.ts";
import type { Action, ActionOf, Scenario, StepOf } from "../../domain/scenario.ts";
import { isAction } from "../../domain/verbs.ts";
import { mapStrings, stringsIn } from "../../rules/probes/steps.ts";
import { MARKUP } from "../../rules/probes/values.ts";
import type { ResolvedRequest } from "../scenario/request.ts";
import { type FieldValue, fieldsOf, isUpload, withFields } from "./alter.ts";

const isAddress = (text: string): boolean => /^https?:\/\//.test(text);

function tainted(value: FieldValue): FieldValue {
  if (isUpload(value)) return { ...value, filename: value.filename + MARKUP };
  return mapStrings(value, (text) => text + MARKUP);
}

const textsOf = (value: FieldValue): string[] => (isUpload(value) ? [value.filename] : stringsIn(value));

/**
 * The fields that markup might get into: free text, lists, file names and web addresses. Other strings have a format
 * or name a record, and the rest of the scenario would not find that record again.
 */
export function taintableFields(request: ResolvedRequest, route: Route | undefined): string[] {
  const declared = route?.body?.kind === "raw" ? [] : (route?.body?.fields ?? []);
  const names = fieldsOf(request).flatMap(([name, value]) => {
    const field = declared.find((candidate) => candidate.name === name);
    const texts = textsOf(value);
    if (!field || texts.length === 0 || field.sensitive === "password" || field.sensitive === "secret") return [];
    return field.type !== "string" || texts.every(isAddress) ? [name] : [];
  });
  return [...new Set(names)];
}

export type Variant = { request: ResolvedRequest; names: string[]; texts: string[] };

/** The request with markup in all of its open fields, then in fewer, since one field may rightly refuse it. */
export function taintedVariants(request: ResolvedRequest, route: Route | undefined): Variant[] {
  const all = taintableFields(request, route);
  const allButOne = all.length > 2 ? all.map((left) => all.filter((name) => name !== left)) : [];
  const choices = all.length > 1 ? [all, ...allButOne, ...all.map((name) => [name])] : all.map((name) => [name]);
  const fields = fieldsOf(request);
  return choices.map((names) => ({
    names,
    texts: fields.flatMap(([name, value]) => (names.includes(name) ? textsOf(value) : [])),
    request: withFields(
      request,
      fields.map(([name, value]) => [name, names.includes(name) ? tainted(value) : value]),
    ),
  }));
}

const wordsOf = (text: string): string => text.toLowerCase().replace(/[^a-z0-9]/g, "");

/** What an action types that is free text: its label is named like a text field that the page sends. */
function typedText(action: Action, step: StepOf<"browser">, blueprint: Blueprint): string | undefined {
  if (!("fill" in action) || typeof action.with !== "string" || action.with.trim() === "") return undefined;
  const called = blueprint.pages.filter(({ id }) => step.pages.includes(id)).flatMap(({ calls }) => calls);
  const names = blueprint.routes
    .filter(({ id }) => called.includes(id))
    .flatMap(({ body }) => body?.fields ?? [])
    .filter(({ type, sensitive }) => type === "text" && sensitive !== "password" && sensitive !== "secret")
    .map(({ name }) => wordsOf(name));
  return isAddress(action.with) || names.some((name) => wordsOf(action.fill).includes(name)) ? action.with : undefined;
}

export const typesText = ({ steps }: Scenario, blueprint: Blueprint): boolean =>
  steps.some((step) => "browser" in step && step.browser.some((action) => typedText(action, step, blueprint)));

/** The replay sends a repeated request once, so it would wait in vain for a number that counts them. */
function isTally(sight: ActionOf<"see">["see"], texts: Set<string>): boolean {
  const text = typeof sight === "string" ? sight : sight.text;
  return text !== undefined && !texts.has(text) && /(^|\s)\d+%?(\s|$)/.test(text);
}

/** The actions, typing markup where they type free text, and looking for the texts as they now are. */
export function taintedActions(step: StepOf<"browser">, blueprint: Blueprint, texts: Set<string>): Action[] {
  const follow = (text: string): string => {
    const known = [...texts].find((old) => text === old || (old.length > 2 && text.endsWith(` ${old}`)));
    return known ? text + MARKUP : text;
  };
  return step.browser.flatMap((action): Action[] => {
    if (isAction(action, "screenshot", "clipboard", "download", "storage")) return [];
    if ("goto" in action || "url" in action || "save" in action) return [action];
    if ("see" in action && isTally(action.see, texts)) return action.in ? [{ see: follow(action.in) }] : [];
    if (!("fill" in action)) return [mapStrings(action, follow)];
    const typed = typedText(action, step, blueprint);
    if (typed) texts.add(typed);
    return [typed ? { ...action, with: typed + MARKUP } : action];
  });
}

/** The scenario's mocks, which now also answer an address with markup after it. */
export function lenientMocks({ mocks = {} }: Scenario): Scenario["mocks"] {
  const widen = (match: string): string => (match.startsWith("AI") ? match : `${match}*`);
  return Object.fromEntries(Object.entries(mocks).map(([name, mock]) => [name, { ...mock, match: widen(mock.match) }]));
}
