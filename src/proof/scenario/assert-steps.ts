import { full } from "acorn-walk";
import type { Finding } from "../../domain/finding.ts";
import { parseJson } from "../../domain/json.ts";
import type { Scenario, StepOf } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { parseScript } from "../../rules/code/syntax.ts";
import { clip, findMismatch, show } from "../../rules/scenario/matchers.ts";
import { fillValue } from "../../rules/scenario/templates.ts";
import { openIsolate } from "../isolate.ts";
import { mismatchFailure } from "./failure.ts";
import type { ScenarioState } from "./state.ts";

export async function runAssert(state: ScenarioState, { assert, of, expect = true }: StepOf<"assert">): Promise<void> {
  const scope = state.scope();
  const values = fillValue(of, scope);
  const call = `JSON.stringify((${assert}\n)(...JSON.parse(${JSON.stringify(JSON.stringify(values))})))`;
  const result = (await openIsolate()).script(call, "assert");
  const mismatch =
    "thrown" in result
      ? { path: "assert", expected: show(expect), actual: `it threw: ${clip(result.thrown.message, 300)}` }
      : findMismatch(expect, parseJson(String(result.value)), scope, "assert");
  if (mismatch) throw mismatchFailure(mismatch, `${clip(assert, 600)} of ${show(values)}`);
}

/** A function runs apart from the file that it was written in, so it can name only its own values and built-ins. */
async function faultIn(source: string): Promise<string | undefined> {
  const parsed = parseScript({ source: `(${source}\n)`, line: 1 });
  if ("error" in parsed) return `does not parse: ${parsed.error}`;
  const [statement, ...others] = parsed.program.body;
  const node = statement?.type === "ExpressionStatement" && others.length === 0 ? statement.expression : undefined;
  const isFunction = node?.type === "ArrowFunctionExpression" || node?.type === "FunctionExpression";
  if (!isFunction || node.async) return "is no plain function";
  const [used, declared] = [new Set<string>(), new Set(["arguments"])];
  full(node, (inner, _, walkedAs) => {
    if (inner.type === "Identifier") (walkedAs === "VariablePattern" ? declared : used).add(inner.name);
  });
  const free = JSON.stringify([...used].filter((name) => !declared.has(name)));
  const result = (await openIsolate()).script(`${free}.filter((name) => !(name in globalThis)).join(", ")`, "assert");
  return "value" in result && result.value ? `uses ${result.value}, which it does not have` : undefined;
}

/** Finds the functions that would throw on any app, before a builder is blamed for them. */
export async function checkFunctions({ id, steps }: Scenario): Promise<Finding[]> {
  const findings: Finding[] = [];
  for (const [index, step] of steps.entries()) {
    const fault = isStep(step, "assert") && (await faultIn(step.assert));
    if (!fault) continue;
    const message = `Scenario ${id}, step ${index + 1}: the function ${fault}.`;
    const hint = "Write it like (a, b) => a + b, and pass it all that it needs as values.";
    findings.push({ code: "bad_step", message, hint, scenario: id, step: index + 1 });
  }
  return findings;
}
