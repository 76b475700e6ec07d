import { z } from "zod";
import type { RunRecord } from "../../domain/journal.ts";
import { type Plan, planSchema, type Requirement, requirementSchema, taskSchema } from "../../domain/plan.ts";
import { sentencesOf } from "../../domain/questions.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { ASIDE_REASONS, type Vision } from "../../domain/vision.ts";

export const planViewSchema = z.object({
  summary: z.string(),
  requirements: z.array(requirementSchema),
  assumptions: planSchema.shape.assumptions.unwrap(),
  tasks: z.array(taskSchema),
  dataLoss: planSchema.shape.dataLoss.unwrap(),
  setAside: z
    .array(z.object({ why: z.string(), text: z.string(), source: z.string().optional() }))
    .describe(`Text that is no requirement: ${ASIDE_REASONS.join(", ")}, or the planner's reason`),
  change: z
    .object({
      added: z.array(requirementSchema),
      changed: z.array(requirementSchema.extend({ was: z.string() })),
      removed: z.array(requirementSchema),
    })
    .nullable()
    .describe("The difference from the app's earlier version. Null for a first build"),
});
export type PlanView = z.infer<typeof planViewSchema>;

function difference(before: readonly Requirement[], after: readonly Requirement[]): NonNullable<PlanView["change"]> {
  const earlier = new Map(before.map((requirement) => [requirement.id, requirement]));
  return {
    added: after.filter(({ id }) => !earlier.has(id)),
    changed: after.flatMap((now) => {
      const was = earlier.get(now.id);
      return was && (was.text !== now.text || was.proof !== now.proof) ? [{ ...now, was: was.text }] : [];
    }),
    removed: before.filter(({ id }) => !after.some((now) => now.id === id)),
  };
}

/** What never reached the planner, then what the planner ruled out. Sentences that merely ask nothing are no news. */
function setAsideOf(record: RunRecord, plan: Plan): PlanView["setAside"] {
  const unread = record.run.vision && record.json<Vision>(record.run.vision.vision).setAside;
  const sentences = sentencesOf(record);
  const ruledOut = plan.setAside
    .filter(({ reason }) => reason !== "asks_nothing")
    .flatMap(({ reason, sentences: ids }) =>
      sentences
        .filter(({ id }) => ids.includes(id))
        .map(({ text, source }) => ({ why: reason, text, ...(source && { source }) })),
    );
  return [...(unread ?? []), ...ruledOut];
}

export function planView(record: RunRecord): PlanView | null {
  const { plan, vision } = record.run;
  if (!plan) return null;
  const { summary, requirements, assumptions, tasks, dataLoss } = plan;
  const previous = vision?.previous && record.json<AppSpec>(vision.previous);
  const change = previous ? difference(previous.plan.requirements, requirements) : null;
  return { summary, requirements, assumptions, tasks, dataLoss, setAside: setAsideOf(record, plan), change };
}
