import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { blueprintSchema } from "../domain/blueprint.ts";
import { slugSchema } from "../domain/ids.ts";
import { planSchema } from "../domain/plan.ts";
import { scenarioSchema } from "../domain/scenario.ts";

export const RUBRIC_STAGES = ["plan", "blueprint", "scenarios", "implementation"] as const;
export type RubricStage = (typeof RUBRIC_STAGES)[number];

const text = z.string().trim().min(1);
const lines = z.array(z.string()).min(1);

/** Work to be judged, as it is stored: a stage's artifact, or files as lists of lines. */
export const WORK_SCHEMAS = {
  plan: planSchema,
  blueprint: blueprintSchema,
  scenarios: z.array(scenarioSchema).min(1),
  implementation: z.record(z.string(), lines),
} satisfies Record<RubricStage, z.ZodType>;

const gatesSchema = z.array(z.strictObject({ id: slugSchema, failsWhen: text, mend: text }));
const dimensionsSchema = z.array(
  z.strictObject({
    id: slugSchema,
    weight: z.number().positive(),
    anchors: z.strictObject({ 1: text, 3: text, 5: text }),
  }),
);

export const rubricSchema = z
  .strictObject({
    format: z.literal(1),
    stage: z.enum(RUBRIC_STAGES),
    about: text,
    passMark: z.number().gt(1).max(5),
    margin: z.number().gt(0).max(4),
    gates: gatesSchema,
    dimensions: dimensionsSchema.min(1),
    /** Added when the work comes with pictures of its pages. The exemplars have none. */
    withPictures: z.strictObject({ about: text, gates: gatesSchema, dimensions: dimensionsSchema }).optional(),
    exemplars: z.strictObject({ context: lines, good: z.json(), bad: z.json() }),
  })
  .superRefine(({ stage, gates, dimensions, withPictures, exemplars }, context) => {
    const complain = (path: PropertyKey[], message: string): void =>
      context.addIssue({ code: "custom", path, message });
    const ids = [gates, dimensions, withPictures?.gates ?? [], withPictures?.dimensions ?? []]
      .flat()
      .map(({ id }) => id);
    for (const id of ids.filter((id, index) => ids.indexOf(id) !== index)) complain([], `the id ${id} is used twice`);
    if (isDeepStrictEqual(exemplars.good, exemplars.bad)) complain(["exemplars"], "good and bad are the same");
    for (const side of ["good", "bad"] as const) {
      const issues = WORK_SCHEMAS[stage].safeParse(exemplars[side]).error?.issues ?? [];
      for (const issue of issues) complain(["exemplars", side, ...issue.path], issue.message);
    }
  });

export type Rubric = z.infer<typeof rubricSchema> & { name: string };

/** The rubric for work whose pages the judge is shown. */
export function forPictures(rubric: Rubric): Rubric {
  const { about, gates, dimensions, withPictures: more } = rubric;
  if (!more) return rubric;
  return {
    ...rubric,
    about: `${about}\n${more.about}`,
    gates: [...gates, ...more.gates],
    dimensions: [...dimensions, ...more.dimensions],
  };
}

/** A piece of work and what was asked of it, as exemplars and datasets store them. */
export type Sample = { context: string[]; work: unknown };

export const exemplarOf = ({ exemplars }: Rubric, side: "good" | "bad"): Sample => ({
  context: exemplars.context,
  work: exemplars[side],
});

/**
 * Names a sample without saying whether it is good. It covers the ids that an answer must hold, and none of the
 * rubric's wording, so that rewording a rubric keeps its recorded answers valid.
 */
export function sampleDigest({ name, gates, dimensions }: Rubric, { context, work }: Sample): string {
  const ids = [gates, dimensions].map((list) => list.map(({ id }) => id).sort());
  return createHash("sha256")
    .update(JSON.stringify([name, ids, context, work]))
    .digest("hex")
    .slice(0, 12);
}
