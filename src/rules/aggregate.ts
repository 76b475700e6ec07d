import { z } from "zod";
import { type Finding, schemaFindings } from "../domain/finding.ts";
import type { Judgement } from "../domain/proof.ts";
import type { Rubric } from "./rubric.ts";

/** Shorter than this, evidence is a word of approval and points at nothing. */
const MIN_EVIDENCE_CHARS = 10;

/** Not strict: a total or a verdict that the judge adds is dropped unread. Evidence comes first, as reasons should. */
export const scoresSchema = z.object({
  rubric: z.string().optional().describe("Its name, when several are shown"),
  gates: z.array(z.object({ id: z.string(), evidence: z.string(), passed: z.boolean() })),
  dimensions: z.array(z.object({ id: z.string(), evidence: z.string(), score: z.number().min(1).max(5) })),
  defects: z.array(z.object({ text: z.string().trim().min(1), serious: z.boolean() })).optional(),
  mended: z.array(z.number()).optional().describe("Only where numbered defects were to be mended"),
});

/** Why a judge's answer cannot be added up. Ids that the rubric lacks are no fault: they are ignored. */
export function checkScores(rubric: Rubric, answer: unknown): Finding[] {
  const parsed = scoresSchema.safeParse(answer);
  if (!parsed.success) return schemaFindings(parsed.error);
  return (["gates", "dimensions"] as const).flatMap((list) =>
    rubric[list].flatMap(({ id }): Finding[] => {
      const given = parsed.data[list].filter((entry) => entry.id === id);
      if (given.length !== 1) {
        const hint = "Send all the scores again, with each gate and dimension exactly once.";
        const code = given.length === 0 ? "score_missing" : "score_repeated";
        return [{ code, message: `${list} holds ${id} ${given.length} times.`, hint }];
      }
      if (given.every(({ evidence }) => evidence.trim().length >= MIN_EVIDENCE_CHARS)) return [];
      const hint = "Send all the scores again, each with a sentence that points at the work.";
      return [{ code: "score_without_evidence", message: `${id} has no evidence.`, hint }];
    }),
  );
}

/** The judge scores; this adds up. An answer that cannot be used fails, with no score. */
export function aggregate(rubric: Rubric, answer: unknown): Judgement {
  if (checkScores(rubric, answer).length > 0) return unusable(rubric);
  const scores = scoresSchema.parse(answer);
  const gates = paired(rubric.gates, scores.gates);
  const dimensions = paired(rubric.dimensions, scores.dimensions);
  const weights = dimensions.reduce((sum, { rule }) => sum + rule.weight, 0);
  const points = dimensions.reduce((sum, { rule, given }) => sum + rule.weight * given.score, 0);
  const score = Math.round((points / weights) * 100) / 100;

  const failedGates = gates
    .filter(({ given }) => !given.passed)
    .map(
      ({ rule, given }): Finding => ({
        code: "rubric_gate_failed",
        message: `${rubric.name}, ${rule.id}: ${given.evidence}`,
        hint: rule.mend,
      }),
    );
  const weakDimensions = dimensions
    .filter(({ given }) => score < rubric.passMark && given.score < rubric.passMark)
    .map(
      ({ rule, given }): Finding => ({
        code: "rubric_score_low",
        message: `${rubric.name}, ${rule.id}, scored ${given.score} of 5: ${given.evidence}`,
        hint: `Aim for this: ${rule.anchors[given.score < 3 ? 3 : 5]}`,
      }),
    );
  const passed = failedGates.length === 0 && score >= rubric.passMark;
  const { defects = [], mended = [] } = scores;
  // Work that goes back anyway is told its defects with the rest.
  const named = (passed ? [] : defects).map(
    ({ text }): Finding => ({ code: "defect_named", message: `${rubric.name}: ${text}`, hint: "Mend this too." }),
  );
  return {
    rubric: rubric.name,
    passed,
    score,
    gates: gates.map(({ given }) => given),
    dimensions: dimensions.map(({ given }) => given),
    findings: [...failedGates, ...weakDimensions, ...named],
    ...(defects.length > 0 && { defects }),
    ...(mended.length > 0 && { mended }),
  };
}

function paired<Rule extends { id: string }, Given extends { id: string }>(
  rules: Rule[],
  answers: Given[],
): { rule: Rule; given: Given }[] {
  return rules.flatMap((rule) => answers.filter(({ id }) => id === rule.id).map((given) => ({ rule, given })));
}

function unusable({ name }: Rubric): Judgement {
  const finding: Finding = {
    code: "judge_unusable",
    message: `The judge gave no usable scores for the ${name} rubric, so the work is not accepted.`,
    hint: "No defect was named. Hand the same work in again.",
  };
  return { rubric: name, passed: false, score: null, gates: [], dimensions: [], findings: [finding] };
}

/** Why a judge that scored a rubric's exemplars like this cannot be trusted with it. Undefined when it can. */
export function calibrationFault(rubric: Rubric, good: Judgement, bad: Judgement): string | undefined {
  if (good.score === null || bad.score === null) return "it gave no usable scores for an exemplar";
  const scores = `good ${good.score}, bad ${bad.score}`;
  if (!good.passed) return `it failed the good exemplar (${scores})`;
  if (bad.passed) return `it passed the bad exemplar (${scores})`;
  const gap = Math.round((good.score - bad.score) * 100) / 100;
  return gap < rubric.margin ? `it scored the exemplars less than ${rubric.margin} apart (${scores})` : undefined;
}

/** One verdict for work that several rubrics graded: it must pass them all. The first rubric gives its name. */
export function joinJudgements([first, ...others]: [Judgement, ...Judgement[]]): Judgement {
  const all = [first, ...others];
  return { ...first, passed: all.every(({ passed }) => passed), findings: all.flatMap(({ findings }) => findings) };
}
