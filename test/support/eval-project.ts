import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { loadRubrics } from "../../src/agents/rubrics.ts";
import { rubricScorer } from "../../src/agents/scorers/rubric-scorer.ts";
import { packagePath } from "../../src/domain/package-root.ts";
import { loadDataset } from "../../src/evals/datasets.ts";
import type { Baseline } from "../../src/evals/result.ts";
import { type EvalRequest, runEvals } from "../../src/evals/run-evals.ts";
import { type Sample, sampleDigest } from "../../src/rules/rubric.ts";
import { loadSettings } from "../../src/store/settings/settings.ts";
import { scratchFolder } from "./model-run.ts";
import { marks, scriptedJudge } from "./scripted-judge.ts";
import { type Script, startScriptedModel } from "./scripted-model.ts";

export const NO_BASELINE: Baseline = { format: 1, scorers: {}, rubrics: {}, builds: {} };
export const MISSED = "rubric-plan/number-changed";
export const { signal } = new AbortController();

export const labels = new Map(
  loadRubrics(packagePath()).flatMap((rubric) => {
    const scorer = rubricScorer(rubric, () => Promise.reject(new Error("Not asked.")));
    return loadDataset(packagePath(), scorer).map(({ id, input, expected }) => [
      `sample-${sampleDigest(rubric, input as Sample)}`,
      { name: `${scorer.id}/${id}`, expected },
    ]);
  }),
);

/** A scripted judge that looks each label up, and gets one wrong. */
export const cribbingJudge: Script = (request) => {
  const label = labels.get(request.task);
  if (!label) return scriptedJudge(request);
  return marks(
    request,
    label.expected === "pass" || label.name === MISSED ? 4 : 2,
    'Scripted <b>"evidence"</b>\u001b[2J.',
  );
};

export async function openProject(script: Script = cribbingJudge) {
  const model = await startScriptedModel(script);
  onTestFinished(model.close);
  const cwd = scratchFolder();
  const summary = join(cwd, "summary.md");
  const settings = loadSettings({}, cwd, { ...process.env, ...model.env, GITHUB_STEP_SUMMARY: summary });
  const write = (path: string, content: unknown): void => {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), typeof content === "string" ? content : JSON.stringify(content));
  };
  write("evals/baseline.json", NO_BASELINE);
  const evaluate = (request: Partial<EvalRequest> = {}, aborted = signal) =>
    runEvals(settings, { quick: true, ...request }, aborted);
  return { model, settings, summary, write, evaluate };
}
