import type { HttpStep, Json, RequestSpec, Step, StepOf } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { asText, isRecord, substitute, valueAt } from "./templates.ts";

type Iteration = { i: number; row?: Json };

const TEXT_KEYS = ["http", "route", "as", "keep"] as const;

function spellOut(value: Json, iteration: Iteration): Json {
  if (Array.isArray(value)) return value.map((item) => spellOut(item, iteration));
  if (typeof value === "string") {
    return substitute(value, (name) => {
      const [head, ...path] = name.split(".");
      if (head === "row") return valueAt(iteration.row, path);
      return name === "i" ? iteration.i : undefined;
    });
  }
  if (!isRecord(value) || "$literal" in value) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [asText(spellOut(key, iteration)), spellOut(item, iteration)]),
  );
}

function instance(step: HttpStep, iteration: Iteration): RequestSpec {
  const { each, times, together, within, expect, ...request } = step;
  const { tally, ...response } = expect;
  const spelled = spellOut({ ...request, expect: response } as Json, iteration) as RequestSpec;
  for (const key of TEXT_KEYS) {
    // A row may hold null for "nobody", or a number where text belongs.
    const value: Json | undefined = spelled[key];
    if (value === null && (key === "as" || key === "keep")) delete spelled[key];
    else if (value !== undefined) spelled[key] = asText(value);
  }
  return spelled;
}

// Asked for once for each of a step's requests, which would be quadratic in a crowd of 200.
const spelledOut = new WeakMap<Step, readonly RequestSpec[]>();

/** Each request that a step makes, with `{{row.x}}` and `{{i}}` spelled out. */
export function requestsOf(step: Step): readonly RequestSpec[] {
  const requests = spelledOut.get(step) ?? spellOutStep(step);
  spelledOut.set(step, requests);
  return requests;
}

function spellOutStep(step: Step): RequestSpec[] {
  if (isStep(step, "parallel")) {
    const { tally, ...shared } = step.expect ?? {};
    return step.parallel.map((request) => ({ ...request, expect: { ...shared, ...request.expect } }));
  }
  if (!isStep(step, "http")) return [];
  if (step.each) {
    return step.each.map((row, index) => instance(step, { i: index + 1, row: spellOut(row, { i: index + 1 }) }));
  }
  const count = step.times ?? step.together;
  if (count !== undefined) return Array.from({ length: count }, (_, index) => instance(step, { i: index + 1 }));
  const { within, expect, ...request } = step;
  const { tally, ...response } = expect;
  return [{ ...request, expect: response }];
}

/** Each round of a `calls` step, with `{{i}}` spelled out. */
export function roundsOf({ times, ...step }: StepOf<"calls">): StepOf<"calls">[] {
  if (times === undefined) return [step];
  return Array.from({ length: times }, (_, index) => spellOut(step as Json, { i: index + 1 }) as StepOf<"calls">);
}

/** Splits `POST /items`. The method is empty when the line has none. */
export function splitRequestLine(line: string): { method: string; target: string } {
  const match = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) +(\S.*)$/s.exec(line.trim());
  return { method: match?.[1] ?? "", target: match?.[2] ?? line };
}

/** The index of the first step that runs on the present code. Those before it run on the earlier version. */
export const firstCurrentStep = (steps: readonly Step[]): number =>
  steps.findIndex((step) => isStep(step, "upgrade")) + 1;
