import { z } from "zod";
import type { Code } from "../../domain/codes/code.ts";
import type { Finding } from "../../domain/finding.ts";
import {
  actionSchemas,
  MAX_ACTIONS,
  MAX_STEPS,
  type Scenario,
  scenarioSchema,
  stepSchemas,
} from "../../domain/scenario.ts";
import { isRecord } from "./templates.ts";

/** What a model writes out step by step stays short. What its loops yield may be longer. */
export const LIMITS = {
  data: { steps: 100, characters: 40_000 },
  yielded: { steps: MAX_STEPS, characters: 200_000 },
};
type Limits = (typeof LIMITS)["data"];

const MAX_DEPTH = 20;

type Problem = { message: string; hint: string; step?: number };

const outlineOf = ({ steps }: Limits) => scenarioSchema.extend({ steps: z.array(z.unknown()).min(1).max(steps) });
const browserOutline = stepSchemas.browser.extend({ browser: z.array(z.unknown()).min(1).max(MAX_ACTIONS) });

function isTooDeep(value: unknown, depth = 0): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth >= MAX_DEPTH || Object.values(value).some((item) => isTooDeep(item, depth + 1));
}

function problemsOf(schema: z.ZodObject, input: unknown, where: string): Problem[] {
  const parsed = schema.safeParse(input, { reportInput: true });
  return (parsed.error?.issues ?? []).map((issue) => {
    const place = [where, issue.path.join(".")].filter(Boolean).join(", ") || "the scenario";
    if (issue.input === undefined) return { message: `${place}: this is missing.`, hint: "Add it." };
    const hint =
      issue.code === "unrecognized_keys" && issue.path.length === 0
        ? `The keys allowed here are: ${Object.keys(schema.shape).join(", ")}.`
        : "Correct this value and send the scenario again.";
    return { message: `${place}: ${issue.message}`, hint };
  });
}

/** Checks a step or an action against the schema of its verb alone, so that errors are about what was meant. */
function problemsByVerb(schemas: Record<string, z.ZodObject>, input: unknown, where: string): Problem[] {
  const keys = isRecord(input) ? Object.keys(input) : [];
  const verbs = keys.filter((key) => Object.hasOwn(schemas, key));
  const schema = verbs.length === 1 ? schemas[verbs[0] ?? ""] : undefined;
  if (schema) return problemsOf(schema, input, where);
  const found = verbs.length > 1 ? `has several verbs (${verbs.join(", ")})` : `has no verb (keys: ${keys.join(", ")})`;
  return [
    { message: `${where} ${found}.`, hint: `Write an object with exactly one of: ${Object.keys(schemas).join(", ")}.` },
  ];
}

function stepProblems(step: unknown, index: number): Problem[] {
  const where = `step ${index + 1}`;
  const actions = isRecord(step) && Array.isArray(step.browser) ? step.browser : [];
  return [
    ...problemsByVerb({ ...stepSchemas, browser: browserOutline }, step, where),
    ...actions.flatMap((action, at) => problemsByVerb(actionSchemas, action, `${where}, action ${at + 1}`)),
  ].map((problem) => ({ ...problem, step: index + 1 }));
}

function sizeProblem(input: unknown, { characters }: Limits): string | undefined {
  if (isTooDeep(input)) return `it nests more than ${MAX_DEPTH} levels deep.`;
  const size = JSON.stringify(input)?.length ?? 0;
  return size > characters ? `it is ${size} characters long, and the limit is ${characters}.` : undefined;
}

/** Reads one scenario, or gives every reason why it cannot be read. */
export function parseScenario(input: unknown, limits = LIMITS.data): { scenario: Scenario } | { findings: Finding[] } {
  const id = isRecord(input) && typeof input.id === "string" ? input.id.slice(0, 60) : undefined;
  const finding = (code: Code, { message, ...rest }: Problem): Finding => ({
    code,
    message: `Scenario ${id ?? "without an id"}: ${message}`,
    ...rest,
    ...(id === undefined ? {} : { scenario: id }),
  });
  const message = sizeProblem(input, limits);
  if (message) {
    const hint = "Split it into smaller scenarios, and make long values with $repeat or $bytes.";
    return { findings: [finding("scenario_too_large", { message, hint })] };
  }
  const steps = isRecord(input) && Array.isArray(input.steps) ? input.steps.slice(0, limits.steps) : [];
  const problems = [...problemsOf(outlineOf(limits), input, ""), ...steps.flatMap(stepProblems)];
  if (problems.length > 0) return { findings: problems.map((problem) => finding("schema_invalid", problem)) };
  return { scenario: scenarioSchema.parse(input) };
}
