import { z } from "zod";
import type { Blueprint } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import { parseJson } from "../../domain/json.ts";
import { actionSchemas, MAX_ACTIONS, type Scenario, stepSchemas } from "../../domain/scenario.ts";
import type { Files } from "../../domain/spec.ts";
import { type Line, type Origin, UPGRADE_FILE } from "../../domain/suite.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { LIMITS, parseScenario } from "../../rules/scenario/parse.ts";
import { describeLines, locate } from "../../rules/suite/locate.ts";
import { withPlainExports } from "../../rules/suite/plain-exports.ts";
import { withRoutes } from "../../rules/suite/routes.ts";
import { isolateScript, openIsolate, type Thrown } from "../isolate.ts";

const MAX_OUTPUT_CHARACTERS = 20_000_000;

export type Yielded = { scenario: Scenario; origin: Origin };

/** The files can replace any word, so what comes out is checked like any input. */
const outputSchema = z.object({
  scenarios: z.array(z.object({ data: z.unknown(), stack: z.string(), stacks: z.array(z.string()) })),
  faults: z.array(z.object({ message: z.string(), stack: z.string() })),
});
type Output = z.infer<typeof outputSchema>;

const linesIn = (stack: string): Line[] =>
  [...stack.matchAll(/[( ]([\w-]+\.js):(\d+)/g)].map(([, file = "", line]) => ({ file, line: Number(line) }));

function sourceFailed({ message, stack }: Thrown, file = "The files"): Finding {
  return {
    code: "source_failed",
    message: `${describeLines(linesIn(stack)) || file}: ${clip(message, 500)}`,
    hint: "Mend it with edits. The files only write steps down, and can import only one another.",
  };
}

async function runFiles(sources: Files, deadlineMs?: number): Promise<Output | Finding[]> {
  const modules = Object.entries(sources).map(([file, source]) => [file, withPlainExports(source)]);
  const isolate = await openIsolate(Object.fromEntries(modules), deadlineMs);
  const language = {
    verbs: Object.keys(stepSchemas),
    actionVerbs: Object.keys(actionSchemas),
    maxActions: MAX_ACTIONS,
  };
  isolate.script(`${isolateScript("suite.js")}installWords(${JSON.stringify(language)});`, "(words)");
  const findings: Finding[] = [];
  for (const file of Object.keys(sources).sort()) {
    const loaded = isolate.load(file);
    if ("thrown" in loaded) findings.push(sourceFailed(loaded.thrown, file));
    if ("thrown" in loaded && loaded.thrown.isFatal) return findings;
  }
  const result = isolate.script("suiteAsJson()", "(words)");
  if ("thrown" in result) return [...findings, sourceFailed(result.thrown)];
  const text = String(result.value);
  const output = text.length > MAX_OUTPUT_CHARACTERS ? undefined : outputSchema.safeParse(parseJson(text)).data;
  if (!output) return [...findings, sourceFailed({ message: "What they yield is too large, or no suite.", stack: "" })];
  findings.push(...output.faults.map((fault) => sourceFailed(fault)));
  return findings.length > 0 ? [...new Map(findings.map((finding) => [finding.message, finding])).values()] : output;
}

function checkPlace({ scenario, origin }: Yielded): Finding[] {
  if ((scenario.kind === "upgrade") === (origin.file === UPGRADE_FILE)) return [];
  const hint = `Keep upgrade scenarios, and no others, in ${UPGRADE_FILE}. It is dropped at the next change.`;
  return [
    { code: "bad_upgrade", message: `Scenario ${scenario.id} is in the wrong file.`, hint, scenario: scenario.id },
  ];
}

/** Runs the tester's files, and gives the scenarios that they yield or every reason why they yield none. */
export async function expandSources(
  sources: Files,
  blueprint: Blueprint,
  deadlineMs?: number,
): Promise<{ yielded: Yielded[] } | { findings: Finding[] }> {
  if (Object.keys(sources).length === 0) return { yielded: [] };
  const output = await runFiles(sources, deadlineMs);
  if (Array.isArray(output)) return { findings: output };
  const yielded: Yielded[] = [];
  const faulty: [Finding, Origin][] = [];
  for (const { data, stack, stacks } of output.scenarios) {
    // The outermost call is the scenario's own, even where a helper wraps `scenario`.
    const origin = { file: "", line: 0, ...linesIn(stack).at(-1), steps: stacks.map(linesIn) };
    const parsed = parseScenario(withRoutes(data, blueprint), LIMITS.yielded);
    const findings = "findings" in parsed ? parsed.findings : checkPlace({ ...parsed, origin });
    faulty.push(...findings.map((finding): [Finding, Origin] => [finding, origin]));
    if ("scenario" in parsed) yielded.push({ ...parsed, origin });
  }
  return faulty.length > 0 ? { findings: locate(faulty) } : { yielded };
}
