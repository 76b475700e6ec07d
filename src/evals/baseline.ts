import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../store/files/disk.ts";
import { findEvalFile, readEvalFile } from "./files.ts";
import { type Baseline, baselineSchema, type Measurements, measuredCases, missesOf, type Problem } from "./result.ts";

/** Differences that a new baseline may accept. The other problems are faults, whatever the baseline says. */
const ACCEPTABLE: Problem["code"][] = ["judge_disagreement", "no_longer_measured", "build_needs_answer"];

export const canAccept = (problems: readonly Problem[]): boolean =>
  problems.every(({ code }) => ACCEPTABLE.includes(code));

export function readBaseline(cwd: string): Baseline {
  const file = findEvalFile(cwd, "baseline.json");
  return file ? readEvalFile(file, baselineSchema) : { format: 1, scorers: {}, rubrics: {}, builds: {} };
}

export function baselineOf({ scorers, calibrations, builds }: Measurements): Baseline {
  return {
    format: 1,
    scorers: Object.fromEntries(
      scorers.map((scorer) => [
        scorer.id,
        { measured: measuredCases(scorer).length, misses: missesOf(scorer).map(({ id }) => id) },
      ]),
    ),
    rubrics: Object.fromEntries(
      calibrations.map(({ rubric, state, exemplars }) => [rubric, { calibrated: state === "passed", exemplars }]),
    ),
    builds: Object.fromEntries(builds.map(({ name, run, cause, ...figures }) => [name, figures])),
  };
}

/** Returns the file's path. */
export function writeBaseline(cwd: string, baseline: Baseline): string {
  const file = join(cwd, "evals", "baseline.json");
  mkdirSync(join(cwd, "evals"), { recursive: true });
  writeWhole(file, `${JSON.stringify(baseline, null, 2)}\n`);
  return file;
}
