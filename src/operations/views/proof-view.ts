import { z } from "zod";
import { type Requirement, requirementSchema } from "../../domain/plan.ts";
import type { ProbeResult, Proof, ReviewItem } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { Sentence } from "../../domain/vision.ts";
import { findingSchema } from "../schemas.ts";
import { type Evidence, failuresOf, REQUIREMENT_STATES, requirementState } from "./requirement-states.ts";

export const sentenceSchema = z.object({
  id: z.string(),
  text: z.string(),
  section: z.string().optional(),
  source: z.string().optional(),
}) satisfies z.ZodType<Sentence>;

export const reviewItemSchema = z.object({
  subject: z.string(),
  verdict: z.enum(["holds", "fails", "missing"]),
  reason: z.string(),
  evidence: z.array(z.object({ file: z.string(), quote: z.string() })),
}) satisfies z.ZodType<ReviewItem>;

export const probeSchema = z.object({
  id: z.string(),
  kind: z.string(),
  route: z.string().optional(),
  passed: z.boolean(),
  detail: z.string(),
}) satisfies z.ZodType<ProbeResult>;

export const probesNotRunSchema = z
  .array(z.object({ id: z.string(), kind: z.string(), why: z.string() }))
  .describe("Probes that apply to the app, but had no scenario to start from or were waived. None counts as passed");
export type ProbesNotRun = z.infer<typeof probesNotRunSchema>;

/** Release 0.1.0 named them only in a proof's notes. */
const NOTED = /^The probe ((unset-secret|cross-site|bad-input|\w+)\S*) did not run: (.*)\.$/s;

export function probesNotRunOf(proof: Proof | undefined): ProbesNotRun {
  if (proof?.probesNotRun) return proof.probesNotRun.map(({ id, kind, why }) => ({ id, kind, why }));
  return (proof?.notes ?? []).flatMap((note) => {
    const [, id, kind = "", why = ""] = NOTED.exec(note) ?? [];
    return id ? [{ id, kind: kind.replace("-", "_"), why }] : [];
  });
}

const scenarioStatusSchema = z.enum(["passed", "failed", "skipped", "not_run"]);

export const requirementViewSchema = requirementSchema.extend({
  state: z.enum(REQUIREMENT_STATES),
  sentences: z.array(sentenceSchema),
  scenarios: z.array(z.object({ id: z.string(), status: scenarioStatusSchema })),
  review: reviewItemSchema.optional(),
  failures: z.array(findingSchema),
});
export type RequirementView = z.infer<typeof requirementViewSchema>;

export const scenarioViewSchema = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.string(),
  covers: z.array(z.string()),
  status: scenarioStatusSchema,
  failure: z
    .object({
      code: z.string(),
      step: z.number(),
      summary: z.string(),
      request: z.string().optional(),
      expected: z.string().optional(),
      actual: z.string().optional(),
      log: z.array(z.string()),
    })
    .optional(),
});
export type ScenarioView = z.infer<typeof scenarioViewSchema>;

export function requirementViews(
  requirements: readonly Requirement[],
  sentences: readonly Sentence[],
  evidence: Evidence,
): RequirementView[] {
  const sentenceById = new Map(sentences.map((sentence) => [sentence.id, sentence]));
  return requirements.map((requirement) => ({
    ...requirement,
    state: requirementState(requirement, evidence),
    sentences: requirement.sentences.flatMap((id) => sentenceById.get(id) ?? []),
    scenarios: evidence.scenarios
      .filter(({ covers }) => covers.includes(requirement.id))
      .map(({ id }) => ({ id, status: evidence.results.get(id) ?? "not_run" })),
    review: evidence.review.find(({ subject }) => subject === requirement.id),
    failures: failuresOf(requirement.id, evidence),
  }));
}

export function scenarioViews(scenarios: readonly Scenario[], proof: Proof | undefined): ScenarioView[] {
  const results = new Map(proof?.scenarios.map((result) => [result.id, result]));
  return scenarios.map(({ id, name, kind, covers }) => {
    const result = results.get(id);
    return { id, name, kind, covers, status: result?.status ?? "not_run", failure: result?.failure };
  });
}
