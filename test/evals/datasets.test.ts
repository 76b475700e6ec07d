import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadRubrics } from "../../src/agents/rubrics.ts";
import { CODE_SCORERS } from "../../src/agents/scorers/code-scorers.ts";
import { rubricScorer } from "../../src/agents/scorers/rubric-scorer.ts";
import { defineScorer, type Scorer } from "../../src/agents/scorers/scorer.ts";
import { packagePath } from "../../src/domain/package-root.ts";
import { readBaseline } from "../../src/evals/baseline.ts";
import { loadDataset } from "../../src/evals/datasets.ts";
import { measureScorer } from "../../src/evals/measure.ts";
import { findProblems } from "../../src/evals/problems.ts";
import { checkBlueprint } from "../../src/rules/blueprint/gates.ts";
import { lintSource } from "../../src/rules/code/code-lint.ts";
import { checkPlan } from "../../src/rules/plan/gates.ts";
import { exemplarOf, type RubricStage, type Sample, sampleDigest, WORK_SCHEMAS } from "../../src/rules/rubric.ts";
import { checkScenarios } from "../../src/rules/scenario/gates.ts";
import { scratchFolder } from "../support/model-run.ts";

const root = packagePath();
const rubrics = loadRubrics(root);
const noModel = () => Promise.reject(new Error("These tests ask no model."));
const scorers = [...CODE_SCORERS, ...rubrics.map((rubric) => rubricScorer(rubric, noModel))];

async function problemsOf(scorer: Scorer, cwd = root) {
  const result = await measureScorer(scorer, loadDataset(cwd, scorer));
  return findProblems({ scorers: [result], calibrations: [], builds: [] }, readBaseline(root), false);
}

function writeDataset(id: string, cases: unknown[]): string {
  const cwd = scratchFolder();
  mkdirSync(join(cwd, "evals", "datasets"), { recursive: true });
  const dataset = { format: 1, labels: "written for this test", fixture: "shed", cases };
  writeFileSync(join(cwd, "evals", "datasets", `${id}.json`), JSON.stringify(dataset));
  return cwd;
}

test.each(CODE_SCORERS)("$id agrees with every label", async (scorer) => {
  expect(await problemsOf(scorer)).toEqual([]);
});

describe.each(scorers)("$id", (scorer) => {
  test.each([
    { says: "yes", findings: [], got: "expected fail, got pass" },
    { says: "no", findings: [{ code: "always", message: "No.", hint: "None." }], got: "expected pass, got fail" },
  ])("fails the gate, naming a fixture, when it always says $says", async ({ findings, got }) => {
    const problems = await problemsOf(
      defineScorer({ ...scorer, description: "A broken scorer.", find: () => findings }),
    );
    const problem = problems.find(({ message }) => message.includes(got));
    expect(loadDataset(root, scorer).map(({ id }) => id)).toContain(problem?.fixture);
    expect(problem?.message).toContain(`${scorer.id}/${problem?.fixture}`);
  });

  test("has a near miss", () => {
    expect(loadDataset(root, scorer).some(({ nearMiss }) => nearMiss)).toBe(true);
  });
});

describe("a faulty dataset", () => {
  const [plan] = CODE_SCORERS as [Scorer];
  const sound = { id: "sound", expected: "pass", why: "It is sound." };

  test("fails the suite when it is missing, or has no negative", async () => {
    const incomplete = expect.objectContaining({ code: "dataset_incomplete" });
    expect(await problemsOf({ ...plan, id: "gate-new" })).toContainEqual(incomplete);
    expect(await problemsOf(plan, writeDataset(plan.id, [sound]))).toContainEqual(incomplete);
  });

  test("a failure for the wrong reason is a disagreement", async () => {
    const edits = [{ at: ["plan", "tasks", "api", "id"], put: "plan" }];
    const cwd = writeDataset(plan.id, [
      sound,
      { ...sound, id: "cycle", expected: "fail", code: "dependency_cycle", edits },
    ]);
    expect(await problemsOf(plan, cwd)).toContainEqual(
      expect.objectContaining({ code: "disagreement", fixture: "cycle" }),
    );
  });

  test.each([
    {
      edit: { at: ["plan", "tasks", "nowhere"], remove: true },
      problem: 'sound: no item of the list matches "nowhere"',
    },
    { edit: { at: ["plan", "summary"], append: ["x"] }, problem: "sound: plan.summary needs a list" },
    { edit: { at: ["plan", "summary"], remove: true }, problem: "sound.plan.summary" },
  ])("is bad input when an edit gives: $problem", ({ edit, problem }) => {
    const refusal = expect.objectContaining({ code: "eval_file_invalid", message: expect.stringContaining(problem) });
    expect(() => loadDataset(writeDataset(plan.id, [{ ...sound, edits: [edit] }]), plan)).toThrow(refusal);
  });
});

describe.each(rubrics)("the $name rubric", (rubric) => {
  const samplesOf = (stage: RubricStage) => {
    const own = rubrics.find(({ name }) => name === stage) ?? rubric;
    const cases = loadDataset(root, rubricScorer(own, noModel)).map(({ input }) => input as Sample);
    return { exemplars: [exemplarOf(own, "good"), exemplarOf(own, "bad")], cases };
  };

  test("has at least eight cases, all different and none of them an exemplar", () => {
    const { exemplars, cases } = samplesOf(rubric.stage);
    expect(cases.length).toBeGreaterThanOrEqual(8);
    expect(new Set([...exemplars, ...cases].map((sample) => sampleDigest(rubric, sample))).size).toBe(cases.length + 2);
  });

  // In a build the judge sees nothing else, so only such work measures it. The first sample of each list is sound.
  test.each([
    { what: "a good exemplar that passes", list: "exemplars", count: 1 },
    { what: "only cases that pass", list: "cases", count: undefined },
  ] as const)("has $what the coded gates", ({ list, count }) => {
    const plan = WORK_SCHEMAS.plan.parse(samplesOf("plan")[list][0]?.work);
    const blueprint = WORK_SCHEMAS.blueprint.parse(samplesOf("blueprint")[list][0]?.work);
    const gates = {
      plan: ({ context, work }: Sample) =>
        checkPlan(
          WORK_SCHEMAS.plan.parse(work),
          context.flatMap((text) => text.match(/^S\d+/)?.map((id) => ({ id, text })) ?? []),
        ),
      blueprint: ({ work }: Sample) => checkBlueprint(WORK_SCHEMAS.blueprint.parse(work), plan),
      scenarios: ({ work }: Sample) =>
        checkScenarios(WORK_SCHEMAS.scenarios.parse(work), plan, blueprint, { change: false }),
      implementation: ({ work }: Sample) =>
        Object.entries(WORK_SCHEMAS.implementation.parse(work)).flatMap(([path, lines]) =>
          lintSource(path, lines.join("\n")),
        ),
    };
    const samples = samplesOf(rubric.stage)[list].slice(0, count);
    expect(samples.map(gates[rubric.stage])).toEqual(samples.map(() => []));
  });
});
