import type { Code } from "../../domain/codes/code.ts";
import type { Fault } from "../../domain/errors.ts";
import type { Diagnosis } from "../../domain/events.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Attempt, Work } from "../../domain/run.ts";
import type { TreeChanges } from "../../domain/spec.ts";
import { BUDGETS, countedAttempts, endedAttempts, isDispute } from "./budgets.ts";

/** In the order in which faults hide one another: code that does not compile also fails its scenarios. */
const DIAGNOSES: [Diagnosis, (code: Code) => boolean][] = [
  ["nothing_written", (code) => code === "nothing_written"],
  ["placeholder", (code) => code === "placeholder_left" || code === "file_missing"],
  ["compile", (code) => code === "compile_error" || code === "boot_failed" || code === "migration_failed"],
  ["scenario", (code) => code === "scenario_failed" || code === "probe_failed"],
  ["claim", (code) => code.startsWith("claim_")],
];

export function diagnose(last: Attempt | undefined): Diagnosis {
  if (!last?.ended) return "first";
  if (isDispute(last)) return "ruling";
  const { findings } = last.ended;
  return DIAGNOSES.find(([, applies]) => findings.some(({ code }) => applies(code)))?.[0] ?? "review";
}

/** What failed and where, without the parts of a message that differ from run to run. */
const failureSignature = (findings: readonly Finding[]): string =>
  [...new Set(findings.map(({ code, file, scenario }) => [code, file, scenario].join(" ")))].sort().join("\n");

/** Two attempts that left the same files and failed in the same way: a third would learn nothing new. */
function goesInCircles(work: Work): boolean {
  const files: TreeChanges = {};
  const seen = new Set<string>();
  for (const [index, { writes, ended }] of endedAttempts(work).entries()) {
    for (const { path, blob } of writes) files[path] = blob;
    if (index < work.forgiven || !ended || ended.findings.length === 0) continue;
    const state = JSON.stringify([Object.entries(files).sort(), failureSignature(ended.findings)]);
    if (seen.has(state)) return true;
    seen.add(state);
  }
  return false;
}

export type Move = { kind: "attempt"; number: number; limit: number } | { kind: "park"; cause: Fault };

const park = (code: Code, message: string): Move => ({
  kind: "park",
  cause: {
    code,
    message,
    hint: "Read the findings, then resume with --hint to say what to try, or with another --model.",
  },
});

/** A mend has no rulings and no refill: the work that it starts from is good enough to stand. */
export function nextMendMove(id: string, work: Work | undefined): Move {
  const made = endedAttempts(work).length;
  if (made < BUDGETS.mendAttempts) return { kind: "attempt", number: made + 1, limit: BUDGETS.mendAttempts };
  const message = `${id} was not accepted, so the work stands as it had passed.`;
  return { kind: "park", cause: { code: "mend_failed", message, hint: "The report lists its defects as known." } };
}

export function nextBuilderMove(id: string, work: Work | undefined): Move {
  const counted = countedAttempts(work);
  const disputes = counted.filter(isDispute).length;
  const left = BUDGETS.builderAttempts - (counted.length - disputes);
  if (work && goesInCircles(work))
    return park("no_progress", `Task ${id} failed in the same way twice with the same files.`);
  if (disputes > BUDGETS.disputes)
    return park("disputes_spent", `Task ${id} is still blocked after ${BUDGETS.disputes} rulings.`);
  if (left <= 0)
    return park("attempts_spent", `Task ${id} did not pass its gates in ${BUDGETS.builderAttempts} attempts.`);
  const made = endedAttempts(work).length;
  return { kind: "attempt", number: made + 1, limit: made + left };
}

export function nextAuthorMove(id: string, work: Work | undefined, after: number): Move {
  const left = BUDGETS.authorAttempts - countedAttempts(work, after).length;
  if (left <= 0)
    return park(
      "attempts_spent",
      `The ${work?.role} handed in no acceptable ${id} in ${BUDGETS.authorAttempts} attempts.`,
    );
  const made = endedAttempts(work).length;
  return { kind: "attempt", number: made + 1, limit: made + left };
}
