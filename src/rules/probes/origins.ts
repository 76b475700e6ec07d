import { escapeRegExp } from "../../domain/escape-regexp.ts";
import type { Json } from "../../domain/json.ts";
import type { Capture, RequestSpec, Scenario, StepOf } from "../../domain/scenario.ts";
import { asText, fillText, isRecord, namesIn, type Scope } from "../scenario/templates.ts";
import { wordOf } from "./fields.ts";
import { stringsIn } from "./steps.ts";

type Answer = { headers: Record<string, string>; text: string; json: Json | undefined };

/** A step whose answer may have given out a value. It gains a `save` for each that is used later. */
type Giver = { step: StepOf<"http">; response: Answer };

/** A shorter value matches by chance, so it counts only where an id is expected. */
const SHORTEST_TELLING = 6;
const ID_WORD = /(^|_)(ids?|code|slug|key|token)$/;

function leavesOf(value: Json | undefined, keys: string[] = []): { keys: string[]; value: Json }[] {
  if (!Array.isArray(value) && !isRecord(value)) return value === undefined ? [] : [{ keys, value }];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...keys, key]));
}

/** A pattern that finds the value by what stands before it, where that may itself hold ids. */
function patternFor(value: string, text: string): string | undefined {
  const place = text.indexOf(value);
  const lead = escapeRegExp(text.slice(Math.max(0, place - 24), place).replace(/^\w+/, ""));
  const pattern = `${lead.replace(/\w*\d\w*|\w{12,}/g, "\\w+")}([\\w${value.includes(".") ? "." : ""}~%-]+)`;
  return place >= 0 && new RegExp(pattern).exec(text)?.[1] === value ? pattern : undefined;
}

function captureOf(value: string, { headers, text, json }: Answer): Capture | undefined {
  const isTelling = value.length >= SHORTEST_TELLING;
  const leaf = leavesOf(json).find((at) => asText(at.value) === value && (isTelling || ID_WORD.test(wordOf(at.keys))));
  if (leaf) return ["json", ...leaf.keys].join(".");
  const inLocation = patternFor(value, headers.location ?? "");
  if (inLocation) return { from: "header.location", re: inLocation };
  const inText = isTelling ? patternFor(value, text) : undefined;
  return inText ? { from: "text", re: inText } : undefined;
}

/** Traces the values that a page sent to where they came from, and writes each as a template that a replay can fill. */
export class Origins {
  readonly #templates = new Map<string, string>();
  readonly #givers: Giver[] = [];
  /** What the scenario's author wrote, and so no answer gave out. */
  readonly #written: Set<string>;
  readonly #scope: Scope;
  #captures = 0;

  constructor(scenario: Scenario, scope: Scope) {
    this.#scope = scope;
    this.#written = new Set(stringsIn(scenario));
    const drawn = [...this.#written].flatMap(namesIn).filter((name) => /^(fresh|secret)\./.test(name));
    for (const name of ["origin", ...drawn]) this.#templates.set(fillText(`{{${name}}}`, scope), `{{${name}}}`);
  }

  /** Takes note of what these steps saved, and of an answer that later requests may draw on. */
  learn(savers: readonly Pick<RequestSpec, "save">[], giver?: Giver): void {
    for (const name of savers.flatMap(({ save = {} }) => Object.keys(save))) {
      const value = this.#scope.variables.get(name);
      if (value !== undefined) this.#templates.set(asText(value), `{{${name}}}`);
    }
    if (giver) this.#givers.push(giver);
  }

  inValue(value: Json, name = ""): Json {
    if (Array.isArray(value)) return value.map((item) => this.inValue(item, name));
    if (isRecord(value)) {
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.inValue(item, key)]));
    }
    if (typeof value !== "string" && typeof value !== "number") return value;
    if (String(value).includes("{{")) return { $literal: value };
    const traced = this.#trace(String(value), ID_WORD.test(wordOf([name])));
    return traced ?? (typeof value === "string" ? this.#withKnownParts(value) : value);
  }

  /** For a header or an address, in which each word may have an origin of its own. */
  inWords(text: string): string {
    return this.#withKnownParts(text).replace(/\{\{.*?\}\}|[\w.~%-]+/g, (word) => this.#trace(word, false) ?? word);
  }

  /** `pattern` is the route's path, whose fixed segments stay as they are. */
  inTarget(target: string, pattern: string): string {
    const { pathname, searchParams } = new URL(target, this.#scope.origin);
    const segments = pathname.split("/").map((segment, index) => {
      const [, suffix] = /^:\w+(.*)$/.exec(pattern.split("/")[index] ?? "") ?? [];
      const traced =
        suffix === undefined ? undefined : this.#trace(segment.slice(0, -suffix.length || undefined), true);
      return traced ? traced + suffix : segment;
    });
    const query = [...searchParams].map(
      ([key, value]) =>
        `${encodeURIComponent(key)}=${this.#trace(value, ID_WORD.test(wordOf([key]))) ?? encodeURIComponent(value)}`,
    );
    return segments.join("/") + (query.length > 0 ? `?${query.join("&")}` : "");
  }

  #withKnownParts(text: string): string {
    return [...this.#templates]
      .filter(([value]) => value.length >= SHORTEST_TELLING)
      .reduce((result, [value, template]) => result.replaceAll(value, template), text);
  }

  #trace(value: string, isId: boolean): string | undefined {
    if (value === "" || (!isId && (value.length < SHORTEST_TELLING || /\s/.test(value)))) return undefined;
    const known = this.#templates.get(value);
    if (known || this.#written.has(value)) return known;
    // Tables count their rows alike, so a small number most likely comes from the latest answer that has it.
    for (const { step, response } of value.length < SHORTEST_TELLING ? this.#givers.toReversed() : this.#givers) {
      const capture = captureOf(value, response);
      if (!capture) continue;
      const name = `heard${++this.#captures}`;
      step.save = { ...step.save, [name]: capture };
      this.#templates.set(value, `{{${name}}}`);
      return `{{${name}}}`;
    }
    this.#written.add(value);
    return undefined;
  }
}
