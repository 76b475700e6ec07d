import { z } from "zod";
import { RUN_STATUSES } from "../domain/events.ts";

export const verdictSchema = z.enum(["pass", "fail"]);

const caseResultSchema = z.object({
  id: z.string(),
  expected: verdictSchema,
  actual: z.enum(["pass", "fail", "not_measured"]),
  agreed: z.boolean(),
  nearMiss: z.boolean(),
  /** The reason for the label, and the scorer's own. */
  why: z.string(),
  detail: z.string(),
});

const scorerResultSchema = z.object({
  id: z.string(),
  kind: z.enum(["gate", "rubric", "trajectory"]),
  /** A rubric that the user added or changed. */
  custom: z.boolean(),
  cases: z.array(caseResultSchema),
});

const exemplarDigestsSchema = z.object({ good: z.string(), bad: z.string() });

const calibrationSchema = z.object({
  rubric: z.string(),
  custom: z.boolean(),
  state: z.enum(["passed", "failed", "not_measured"]),
  good: z.number().nullable(),
  bad: z.number().nullable(),
  fault: z.string().optional(),
  /** Hashes of the two exemplars' work. */
  exemplars: exemplarDigestsSchema,
});

const buildFiguresSchema = z.object({
  status: z.enum(RUN_STATUSES),
  source: z.enum(["provider", "relay", "replay"]),
  attempts: z.number(),
  turns: z.number(),
  tokens: z.number(),
  costUsd: z.number().nullable(),
  seconds: z.number(),
});

const buildResultSchema = buildFiguresSchema.extend({
  name: z.string(),
  /** Only a live build's log is kept. */
  run: z.string().optional(),
  cause: z.string().optional(),
});

export const baselineSchema = z.strictObject({
  format: z.literal(1),
  /** By scorer: how many cases were measured, and those on which the recorded judge differs from the label. */
  scorers: z.record(z.string(), z.object({ measured: z.number(), misses: z.array(z.string()) })),
  rubrics: z.record(z.string(), z.object({ calibrated: z.boolean(), exemplars: exemplarDigestsSchema })),
  builds: z.record(z.string(), buildFiguresSchema),
});

const problemSchema = z.object({
  code: z.enum([
    "disagreement",
    "judge_disagreement",
    "dataset_incomplete",
    "uncalibrated",
    "exemplars_swapped",
    "no_longer_measured",
    "build_not_ready",
    "build_needs_answer",
  ]),
  /** A scorer's id, `exemplars` or `builds`. */
  suite: z.string(),
  fixture: z.string(),
  message: z.string(),
});

export const evalResultSchema = z.object({
  format: z.literal(1),
  passed: z.boolean(),
  /** `offline` measures our code and a judge's recorded answers. `live` asks a model. */
  mode: z.enum(["offline", "live"]),
  /** Who gave the judge's answers. Null when there are none. */
  judge: z.string().nullable(),
  /** The run that holds a live judge's turns. */
  run: z.string().optional(),
  scorers: z.array(scorerResultSchema),
  calibrations: z.array(calibrationSchema),
  builds: z.array(buildResultSchema),
  baseline: baselineSchema,
  problems: z.array(problemSchema),
  files: z.object({ json: z.string(), junit: z.string(), baseline: z.string().optional() }),
});

export type CaseResult = z.infer<typeof caseResultSchema>;
export type ScorerResult = z.infer<typeof scorerResultSchema>;
export type Calibration = z.infer<typeof calibrationSchema>;
export type BuildFigures = z.infer<typeof buildFiguresSchema>;
export type BuildResult = z.infer<typeof buildResultSchema>;
export type Baseline = z.infer<typeof baselineSchema>;
export type Problem = z.infer<typeof problemSchema>;
export type EvalResult = z.infer<typeof evalResultSchema>;
export type Measurements = Pick<EvalResult, "scorers" | "calibrations" | "builds">;

export const measuredCases = ({ cases }: ScorerResult): CaseResult[] =>
  cases.filter(({ actual }) => actual !== "not_measured");

export const missesOf = (scorer: ScorerResult): CaseResult[] => measuredCases(scorer).filter(({ agreed }) => !agreed);
