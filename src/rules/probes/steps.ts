import type { Json, Step, StepOf } from "../../domain/scenario.ts";
import { isStep, verbOf } from "../../domain/verbs.ts";
import { requestsOf, roundsOf } from "../scenario/steps.ts";
import { isRecord, namesIn } from "../scenario/templates.ts";

/** About how many plain requests take as long. */
const COSTS = { browser: 200, ws: 10, restart: 10 };

/** Every probe sorts its starts by cost, so each step is asked about thousands of times. */
const knownCosts = new WeakMap<Step, number>();

function costOf(step: Step): number {
  const cost =
    knownCosts.get(step) ??
    Object.entries(COSTS).find(([verb]) => verb === verbOf(step))?.[1] ??
    Math.max(1, requestsOf(step).length) + generatedMegabytes(step) * 10;
  knownCosts.set(step, cost);
  return cost;
}

/** Orders scenarios, and parts of them, by how long they take. */
export const scenarioCost = (steps: readonly Step[]): number => steps.reduce((sum, step) => sum + costOf(step), 0);

const generatedMegabytes = (step: Step): number =>
  [...JSON.stringify(step).matchAll(/"\$bytes":(\d+)/g)].reduce((sum, [, size]) => sum + Number(size) / 1e6, 0);

/** The part of a `calls` step that later steps depend on: what it saves, such as a link that the app has mailed. */
export function savesOf(step: Step): StepOf<"calls">[] {
  if (!isStep(step, "calls") || !step.save) return [];
  const { expect, ...saving } = step;
  return roundsOf(saving);
}

/** Changes every string in a value, and no key. */
export function mapStrings<Value>(value: Value, change: (text: string) => string): Value {
  if (typeof value === "string") return change(value) as Value;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as Value;
  if (!isRecord(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)])) as Value;
}

export function stringsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  if (Array.isArray(value)) return value.flatMap(stringsIn);
  return isRecord(value) ? Object.values<Json>(value).flatMap(stringsIn) : [];
}

/** The saved values that the templates in a value name. */
export const variablesIn = (value: unknown): string[] =>
  stringsIn(value)
    .flatMap(namesIn)
    .map((name) => name.replace(/[.:].*|(?<=^now)[+-].*/, ""))
    .filter((name) => !["secret", "fresh", "now", "origin", "body"].includes(name));

/** Picks candidates until every goal that any of them meets is met, each time the one that gives most for its cost. */
export function cheapestCover<Candidate extends { goals: readonly string[]; cost: number }>(
  candidates: readonly Candidate[],
): Candidate[] {
  const open = new Set(candidates.flatMap(({ goals }) => goals));
  const worth = ({ goals, cost }: Candidate): number => goals.filter((goal) => open.has(goal)).length / (cost + 1);
  const picked: Candidate[] = [];
  while (open.size > 0) {
    const best = candidates.reduce((leader, candidate) => (worth(candidate) > worth(leader) ? candidate : leader));
    for (const goal of best.goals) open.delete(goal);
    picked.push(best);
  }
  return picked;
}
