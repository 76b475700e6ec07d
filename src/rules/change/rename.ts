import { simple } from "acorn-walk";
import type { Rename } from "../../domain/change.ts";
import { escapeRegExp } from "../../domain/escape-regexp.ts";
import type { Action, Scenario } from "../../domain/scenario.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { isStep, stepsOf } from "../../domain/verbs.ts";
import { parseScript } from "../code/syntax.ts";
import { mapStrings, stringsIn } from "../probes/steps.ts";
import { requestsOf } from "../scenario/steps.ts";

type Renamer = (text: string) => string;

/** The parts of a browser action that name what a page shows. */
const LABEL_KEYS = ["click", "fill", "select", "check", "uncheck", "upload", "download", "on", "in", "see", "notSee"];

const wholeWords = (text: string): string => `(?<![\\p{L}\\p{N}])${escapeRegExp(text)}(?![\\p{L}\\p{N}])`;

export const mentions = (text: string, words: string): boolean => new RegExp(wholeWords(words), "u").test(text);

/** Renames whole words in one pass, the longest first. It leaves them alone within the `kept` phrases. */
function renamer(renames: readonly Rename[], kept: readonly string[] = []): Renamer {
  const phrases = kept.filter((phrase) => renames.some(({ from }) => mentions(phrase, from)));
  const becomes = new Map([
    ...phrases.map((phrase) => [phrase, phrase] as const),
    ...renames.map(({ from, to }) => [from, to] as const),
  ]);
  const longestFirst = [...becomes.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(longestFirst.map(wholeWords).join("|"), "gu");
  return (text) => text.replace(pattern, (found) => becomes.get(found) ?? found);
}

/** A blueprint and a plan quote what a page shows. The same word in their prose may mean something else. */
export const QUOTED = /"[^"\n]*"/g;

/** What a scenario's people type. It comes back on the page as they typed it, whatever the labels are. */
const typedIn = ({ steps }: Scenario): string[] =>
  stringsIn([
    steps.flatMap(requestsOf).map(({ json, form, multipart }) => [json, form, multipart]),
    stepsOf(steps, "browser").flatMap(({ browser }) => browser.map((action) => "fill" in action && action.with)),
  ]);

function renameInScenario(scenario: Scenario, renames: readonly Rename[]): Scenario {
  const rename = renamer(renames, typedIn(scenario));
  const inAction = (action: Action): Action => {
    const labels = [...LABEL_KEYS, ...("select" in action ? ["with"] : []), ...("save" in action ? ["from"] : [])];
    const parts = Object.entries(action).map(([key, value]) => [
      key,
      labels.includes(key) ? mapStrings(value, rename) : value,
    ]);
    return Object.fromEntries(parts);
  };
  const steps = scenario.steps.map((step) =>
    isStep(step, "browser") ? { ...step, browser: step.browser.map(inAction) } : step,
  );
  return { ...scenario, steps };
}

/** Renames within the strings of a tester's file. Where it then disagrees with a scenario's data, the data stands. */
function renameInSource(source: string, rename: Renamer): string {
  const parsed = parseScript({ source, line: 1 });
  if ("error" in parsed) return source;
  const edits: { start: number; end: number; text: string }[] = [];
  const offer = ({ start, end }: { start: number; end: number }, value: unknown, spell: Renamer): void => {
    if (typeof value === "string" && rename(value) !== value) edits.push({ start, end, text: spell(rename(value)) });
  };
  simple(parsed.program, {
    Literal: (node) => offer(node, node.value, JSON.stringify),
    TemplateLiteral({ quasis }) {
      for (const quasi of quasis) offer(quasi, quasi.value.cooked, (text) => text.replace(/[\\`]|\$(?=\{)/g, "\\$&"));
    },
  });
  return edits
    .sort((a, b) => b.start - a.start)
    .reduce((text, edit) => text.slice(0, edit.start) + edit.text + text.slice(edit.end), source);
}

/** The spec with its labels renamed: in the requirements, the pages, the scenarios and the tester's files. */
export function withRenames(spec: AppSpec, renames: readonly Rename[]): AppSpec {
  if (renames.length === 0) return spec;
  const { plan, blueprint, scenarios, sources } = spec;
  const rename = renamer(renames);
  const quoted: Renamer = (text) => text.replace(QUOTED, rename);
  const inSources = renamer(renames, [...scenarios.flatMap(typedIn), ...scenarios.map(({ name }) => name)]);
  const renamedSources = Object.entries(sources ?? {}).map(([file, text]) => [file, renameInSource(text, inSources)]);
  return {
    ...spec,
    plan: { ...plan, requirements: plan.requirements.map((each) => ({ ...each, text: quoted(each.text) })) },
    blueprint: {
      ...blueprint,
      conventions: quoted(blueprint.conventions),
      pages: blueprint.pages.map((page) => ({ ...page, labels: page.labels.map(quoted), does: quoted(page.does) })),
    },
    scenarios: scenarios.map((scenario) => renameInScenario(scenario, renames)),
    ...(sources && { sources: Object.fromEntries(renamedSources) }),
  };
}
