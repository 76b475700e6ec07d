import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { createConverse } from "../agents/converse.ts";
import { scoreExemplars } from "../agents/exemplars.ts";
import { loadRubrics } from "../agents/rubrics.ts";
import { rubricScorer } from "../agents/scorers/rubric-scorer.ts";
import type { Converse } from "../agents/types.ts";
import { allEnded } from "../domain/all-ended.ts";
import type { Fault } from "../domain/errors.ts";
import { FactoryError } from "../domain/errors.ts";
import type { Journal } from "../domain/journal.ts";
import { packagePath } from "../domain/package-root.ts";
import type { Settings } from "../domain/settings.ts";
import { describeSource } from "../models/spec.ts";
import { calibrationFault } from "../rules/aggregate.ts";
import type { Rubric } from "../rules/rubric.ts";
import { type Outcome, outcomeOf } from "../workflows/engine/session.ts";
import { loadDataset } from "./datasets.ts";
import { isUnrecorded, measureScorer, notMeasured } from "./measure.ts";
import type { Calibration, Measurements, ScorerResult } from "./result.ts";

export type JudgeMeasurements = Omit<Measurements, "builds">;

/** The judge where there is no recording at all. */
const unrecorded: Converse = () =>
  Promise.reject(
    new FactoryError("unavailable", {
      code: "replay_diverged",
      message: "No judge's answers are recorded.",
      hint: "Record some with `workerwright eval --model SPEC` and `workerwright record`.",
    }),
  );

async function calibrate(converse: Converse, rubric: Rubric, custom: boolean): Promise<Calibration> {
  const digest = (side: "good" | "bad"): string => hash("sha256", JSON.stringify(rubric.exemplars[side])).slice(0, 12);
  const about = { rubric: rubric.name, custom, exemplars: { good: digest("good"), bad: digest("bad") } };
  try {
    const { good, bad } = await scoreExemplars(converse, rubric, 1);
    const fault = calibrationFault(rubric, good, bad);
    return { ...about, state: fault ? "failed" : "passed", good: good.score, bad: bad.score, fault };
  } catch (error) {
    if (!isUnrecorded(error)) throw error;
    return { ...about, state: "not_measured", good: null, bad: null };
  }
}

/** Calibrates the judge on each rubric, then has it grade that rubric's dataset, unless the calibration failed. */
async function measureRubrics(
  cwd: string,
  converse: Converse,
  options: { allAtOnce: boolean; onCalibrated?: (calibration: Calibration) => void },
): Promise<JudgeMeasurements> {
  const ours = loadRubrics(packagePath());
  // Every dataset is read before the first turn is paid for.
  const jobs = loadRubrics(cwd).map((rubric) => {
    const scorer = rubricScorer(rubric, converse);
    const cases = loadDataset(cwd, scorer);
    const custom = !ours.some((own) => isDeepStrictEqual(own, rubric));
    return async (): Promise<[Calibration, ScorerResult]> => {
      const calibration = await calibrate(converse, rubric, custom);
      options.onCalibrated?.(calibration);
      if (calibration.state !== "failed") return [calibration, { ...(await measureScorer(scorer, cases)), custom }];
      const skipped = cases.map((sample) => notMeasured(sample, "The judge failed its calibration."));
      return [calibration, { id: scorer.id, kind: scorer.kind, custom, cases: skipped }];
    };
  });
  const results = options.allAtOnce ? await allEnded(jobs.map((job) => job())) : [];
  for (const job of jobs.slice(results.length)) results.push(await job());
  return { calibrations: results.map(([calibration]) => calibration), scorers: results.map(([, scorer]) => scorer) };
}

export const measureNoJudge = (cwd: string): Promise<JudgeMeasurements> =>
  measureRubrics(cwd, unrecorded, { allAtOnce: true });

function outcomeFor(model: string, calibrations: readonly Calibration[]): Outcome {
  const refused = calibrations.filter(({ state }) => state === "failed").map(({ rubric }) => rubric);
  if (refused.length === 0) return { status: "ready" };
  const cause: Fault = {
    code: "judge_refused",
    message: `${model} cannot tell good work from bad by these rubrics: ${refused.join(", ")}.`,
    hint: "Measure another model with `workerwright eval --model SPEC`.",
  };
  return { status: "stuck", cause };
}

/** Measures the judge of an `eval` run, and ends that run. */
export async function measureJudge(
  journal: Journal,
  settings: Settings,
  signal: AbortSignal,
): Promise<JudgeMeasurements> {
  const model = journal.run.settings.models.judge;
  try {
    const measurements = await measureRubrics(settings.cwd, createConverse({ journal, settings, signal }), {
      // A provider gets one rubric's turns at a time, to stay under its rate limit.
      allAtOnce: describeSource(model) !== "provider",
      onCalibrated({ rubric, good, bad, state }) {
        journal.append({
          type: "judge.calibrated",
          rubric,
          model,
          good,
          bad,
          passed: state === "passed",
          cached: false,
        });
      },
    });
    journal.append({ type: "run.stopped", ...outcomeFor(model, measurements.calibrations) });
    return measurements;
  } catch (error) {
    journal.append({ type: "run.stopped", ...outcomeOf(error, signal) });
    throw error;
  }
}
