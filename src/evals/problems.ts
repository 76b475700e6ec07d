import {
  type Baseline,
  type BuildResult,
  type Calibration,
  type Measurements,
  measuredCases,
  missesOf,
  type Problem,
  type ScorerResult,
} from "./result.ts";

/** Every reason to fail the gate. `allBuilds` says that every recorded build was to be replayed. */
export function findProblems(measured: Measurements, baseline: Baseline, allBuilds: boolean): Problem[] {
  const refused = measured.calibrations
    .filter(({ state }) => state === "failed")
    .map(({ rubric }) => `rubric-${rubric}`);
  const lostBuilds = Object.keys(baseline.builds).filter(
    (name) => !measured.builds.some((build) => build.name === name),
  );
  return [
    ...measured.calibrations.flatMap((calibration) => calibrationProblems(calibration, baseline)),
    ...measured.scorers.filter(({ id }) => !refused.includes(id)).flatMap((scorer) => scorerProblems(scorer, baseline)),
    ...measured.builds.flatMap((build) => buildProblems(build, baseline)),
    ...(allBuilds ? lostBuilds : []).map((name) =>
      problem("no_longer_measured", "builds", name, "the baseline has this build, but its recording or vision is gone"),
    ),
  ];
}

function problem(code: Problem["code"], suite: string, fixture: string, what: string): Problem {
  return { code, suite, fixture, message: `${suite}/${fixture}: ${what}` };
}

function calibrationProblems({ rubric, custom, state, fault, exemplars }: Calibration, baseline: Baseline): Problem[] {
  const about = (code: Problem["code"], what: string): Problem[] => [problem(code, "exemplars", rubric, what)];
  // This holds with no recorded answer too, as when an override also changes the rubric's dimensions.
  const swapped = Object.values(baseline.rubrics).some(
    (known) => known.exemplars.bad === exemplars.good && known.exemplars.good === exemplars.bad,
  );
  if (swapped) return about("exemplars_swapped", `the ${rubric} rubric's good and bad exemplars have changed places`);
  if (state === "failed")
    return about("uncalibrated", `the judge cannot be trusted with the ${rubric} rubric: ${fault}`);
  if (state === "passed" || custom || !baseline.rubrics[rubric]?.calibrated) return [];
  return about(
    "no_longer_measured",
    `the ${rubric} rubric's exemplars have no recorded answer now; record the judge again`,
  );
}

function scorerProblems(scorer: ScorerResult, baseline: Baseline): Problem[] {
  const { id, kind, custom, cases } = scorer;
  const known = baseline.scorers[id];
  // A judge may differ from a label where the baseline's judge did. Code may never.
  const problems = missesOf(scorer)
    .filter((miss) => kind !== "rubric" || !known?.misses.includes(miss.id))
    .map((miss) => {
      const what = `expected ${miss.expected}, got ${miss.actual}. ${miss.why} ${miss.detail}`.trim();
      return problem(kind === "rubric" ? "judge_disagreement" : "disagreement", id, miss.id, what);
    });
  // For a user's rubric, its two exemplars are dataset enough.
  if (custom) return problems;
  for (const verdict of ["pass", "fail"]) {
    if (cases.some(({ expected }) => expected === verdict)) continue;
    problems.push(
      problem("dataset_incomplete", id, "dataset", `no case in evals/datasets/${id}.json should ${verdict}`),
    );
  }
  const count = measuredCases(scorer).length;
  if (known && count < known.measured) {
    const what = `${count} cases were measured, against ${known.measured} in the baseline`;
    problems.push(problem("no_longer_measured", id, "dataset", what));
  }
  return problems;
}

function buildProblems({ name, status, cause = "" }: BuildResult, baseline: Baseline): Problem[] {
  const expected = baseline.builds[name]?.status ?? "ready";
  if (status === "ready" || status === expected) return [];
  const code = status === "needs_answer" ? "build_needs_answer" : "build_not_ready";
  return [problem(code, "builds", name, `expected ${expected}, got ${status}. ${cause}`.trim())];
}
