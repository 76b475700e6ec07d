import type { Scorer } from "../agents/scorers/scorer.ts";
import { allEnded } from "../domain/all-ended.ts";
import { FactoryError } from "../domain/errors.ts";
import type { Case } from "./datasets.ts";
import type { CaseResult, ScorerResult } from "./result.ts";

export const isUnrecorded = (error: unknown): boolean =>
  error instanceof FactoryError && error.code === "replay_diverged";

export function notMeasured({ id, expected, nearMiss, why }: Case, detail: string): CaseResult {
  return { id, expected, nearMiss, why, actual: "not_measured", agreed: false, detail };
}

async function measureCase(scorer: Scorer, sample: Case): Promise<CaseResult> {
  const { input, code, ...labelled } = sample;
  try {
    const { passed, reason, findings } = await scorer.run(input);
    const actual = passed ? "pass" : "fail";
    const rightReason = code === undefined || findings.some((finding) => finding.code === code);
    const detail = rightReason || actual === "pass" ? reason : `It should have found ${code}. It found: ${reason}`;
    return { ...labelled, actual, agreed: actual === sample.expected && rightReason, detail };
  } catch (error) {
    if (isUnrecorded(error)) return notMeasured(sample, "No answer is recorded for it.");
    throw error;
  }
}

/** Runs a scorer on all its cases at once, so that a relay's agent can answer them side by side. */
export async function measureScorer(scorer: Scorer, cases: Case[]): Promise<ScorerResult> {
  const results = await allEnded(cases.map((sample) => measureCase(scorer, sample)));
  return { id: scorer.id, kind: scorer.kind, custom: false, cases: results };
}
