import { z } from "zod";
import { blueprintSchema } from "../domain/blueprint.ts";
import { sortingSchema } from "../domain/change.ts";
import { planSchema, untestableSchema } from "../domain/plan.ts";
import { sourceFileSchema } from "../domain/suite.ts";
import { spellOutAdditions } from "../rules/change/plan-part.ts";
import { reviewSchema } from "../rules/review.ts";
import { editsSchema, spellOutEdits } from "../rules/suite/sources.ts";
import { BLUEPRINT_KEYS, PLAN_KEYS, REVIEW_KEYS, SUITE_KEYS } from "../rules/work/draft.ts";
import { suiteDraft } from "./prompts/suite.ts";
import type { Submission } from "./submit-tool.ts";

const suiteSubmission = (description: string, beside: z.ZodRawShape = {}): Submission => ({
  name: "submit_scenarios",
  description,
  schema: z.object({
    files: z.array(sourceFileSchema).describe("JavaScript that writes the scenarios, each file whole"),
    edits: editsSchema.describe("Changes to files of your draft. old must occur exactly once"),
    scenarios: z.array(z.looseObject({ id: z.string() })).describe("Only to mend a scenario that is shown as JSON"),
    ...beside,
  }),
  keys: SUITE_KEYS,
  spellOut: spellOutEdits,
  show: suiteDraft,
});

export const harmlessSchema = z.array(z.strictObject({ id: z.string(), reason: z.string().trim().min(1) }));

export const SUBMISSIONS = {
  plan: { name: "submit_plan", description: "Hand in the plan.", schema: planSchema, keys: PLAN_KEYS },
  planChange: {
    name: "submit_plan",
    description: "Hand in what changes in the plan. Assumptions and setAside are added to.",
    schema: planSchema,
    keys: PLAN_KEYS,
    spellOut: spellOutAdditions,
  },
  sorting: { name: "submit_sorting", description: "Hand in the sorting.", schema: sortingSchema, keys: {} },
  blueprint: {
    name: "submit_blueprint",
    description: "Hand in the blueprint.",
    schema: blueprintSchema,
    keys: BLUEPRINT_KEYS,
  },
  suite: suiteSubmission("Hand in scenarios.", {
    untestable: z.array(untestableSchema).describe("Rare: requirements that the language cannot show at all"),
  }),
  scenarios: suiteSubmission("Hand in scenarios."),
  sabotage: suiteSubmission("Hand in new scenarios, and the breaks that you rule harmless.", {
    harmless: harmlessSchema,
  }),
  review: { name: "submit_review", description: "Hand in the review.", schema: reviewSchema, keys: REVIEW_KEYS },
} satisfies Record<string, Submission>;
