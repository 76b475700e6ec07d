import { appendFileSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { loadRubrics } from "../agents/rubrics.ts";
import { CODE_SCORERS } from "../agents/scorers/code-scorers.ts";
import { FactoryError } from "../domain/errors.ts";
import { packagePath } from "../domain/package-root.ts";
import type { Settings } from "../domain/settings.ts";
import { readRecordingHeader } from "../models/recording.ts";
import { describeSource, recordingOf, resolveSpec } from "../models/spec.ts";
import { writeWhole, writingTo } from "../store/files/disk.ts";
import { readVision } from "../store/vision/vision-file.ts";
import { baselineOf, canAccept, readBaseline, writeBaseline } from "./baseline.ts";
import { type BuildOptions, measureBuilds, recordedBuilds } from "./builds.ts";
import { loadDataset } from "./datasets.ts";
import { openEvalRun, readEvalRun } from "./eval-run.ts";
import { findEvalFile } from "./files.ts";
import { type JudgeMeasurements, measureJudge, measureNoJudge } from "./judge-suite.ts";
import { measureScorer } from "./measure.ts";
import { findProblems } from "./problems.ts";
import { renderJunit, renderMarkdown } from "./render.ts";
import type { BuildResult, EvalResult, Measurements } from "./result.ts";

export type EvalRequest = BuildOptions & {
  /** Leaves out the recorded builds. */
  quick: boolean;
  /** The model to measure. Without it, a judge's recorded answers are replayed. */
  model?: string | undefined;
  /** A live eval that stopped part way. It goes on with its own model. */
  resume?: string | undefined;
  /** For that model to build. */
  visions?: string[] | undefined;
  /** The folder for the results. */
  out?: string | undefined;
  updateBaseline?: boolean | undefined;
};

type Judged = JudgeMeasurements & Pick<EvalResult, "mode" | "judge" | "run">;

/** Measures every scorer against its dataset, then whole builds, and compares both with the baseline. */
export async function runEvals(settings: Settings, given: EvalRequest, signal: AbortSignal): Promise<EvalResult> {
  const request = withResumedModel(settings, given);
  checkRequest(settings, request);
  const out = request.out ? resolve(settings.cwd, request.out) : join(settings.home, "evals");
  writingTo(out, () => mkdirSync(out, { recursive: true }));
  let baseline = readBaseline(settings.cwd);
  const { measured, ...about } = await measure(settings, request, out, signal);

  const allBuilds = !request.quick && request.model === undefined;
  const files: EvalResult["files"] = { json: join(out, "eval.json"), junit: join(out, "junit.xml") };
  if (request.updateBaseline && canAccept(findProblems(measured, baseline, allBuilds))) {
    baseline = { ...baselineOf(measured), ...(!allBuilds && { builds: baseline.builds }) };
    files.baseline = writeBaseline(settings.cwd, baseline);
  }
  const problems = findProblems(measured, baseline, allBuilds);
  const result: EvalResult = {
    format: 1,
    passed: problems.length === 0,
    ...about,
    ...measured,
    baseline,
    problems,
    files,
  };

  writeWhole(files.json, `${JSON.stringify(result, null, 2)}\n`);
  writeWhole(files.junit, renderJunit(result));
  const summary = settings.env.GITHUB_STEP_SUMMARY;
  if (summary) writingTo(summary, () => appendFileSync(summary, renderMarkdown(result)));
  return result;
}

function withResumedModel(settings: Settings, request: EvalRequest): EvalRequest {
  if (request.resume === undefined) return request;
  const { judge } = readEvalRun(settings, request.resume).run.settings.models;
  if (request.model === undefined || resolveSpec(settings, request.model) === judge)
    return { ...request, model: judge };
  throw new FactoryError("input", {
    code: "eval_model_fixed",
    message: `That eval measures ${judge}, and another model's answers would be mixed with its own.`,
    hint: "Leave out --model to go on with it, or --resume to start afresh.",
  });
}

/** Finds bad input before a run exists or a token is spent. */
function checkRequest(settings: Settings, { model, visions = [], updateBaseline }: EvalRequest): void {
  if (model === undefined && visions.length > 0) {
    throw new FactoryError("input", {
      code: "model_not_set",
      message: "A vision can only be built by a model.",
      hint: "Add --model SPEC. Without --vision, the recorded builds are replayed.",
    });
  }
  if (model !== undefined && updateBaseline) {
    throw new FactoryError("input", {
      code: "baseline_needs_recording",
      message: "The baseline holds what can be replayed, so a live eval cannot update it.",
      hint: "Save the live run with `workerwright record RUN --out evals/recordings/judge.jsonl`, then update without --model.",
    });
  }
  loadRubrics(settings.cwd);
  for (const path of visions) readVision({ path, specs: [], cwd: settings.cwd });
}

async function measure(
  settings: Settings,
  request: EvalRequest,
  out: string,
  signal: AbortSignal,
): Promise<{ measured: Measurements } & Pick<Judged, "mode" | "judge" | "run">> {
  const { maxCostUsd, maxTokens, onRun, visions = [] } = request;
  const model = request.model === undefined ? undefined : resolveSpec(settings, request.model);
  const code = await Promise.all(
    CODE_SCORERS.map((scorer) => measureScorer(scorer, loadDataset(settings.cwd, scorer))),
  );

  // Replays leave nothing behind. A live run's log stays in the user's home, where the relay can find it.
  const scratch = mkdtempSync(join(tmpdir(), "workerwright-eval-"));
  const apart = { ...settings, home: join(scratch, "home"), out: join(scratch, "out") };
  try {
    const live = model !== undefined && describeSource(model) !== "replay";
    const { scorers, calibrations, ...about } = live
      ? await askJudge(settings, model, request, signal)
      : await replayJudge(
          apart,
          model ? recordingOf(model) : findEvalFile(settings.cwd, "recordings", "judge.jsonl"),
          signal,
        );

    let builds: BuildResult[] = [];
    if (model === undefined && !request.quick) {
      // From the package's folder, so that the user's policy.md and rubrics cannot turn a replay aside.
      builds = await measureBuilds({ ...apart, cwd: packagePath() }, recordedBuilds(), { onRun }, signal);
    } else if (model !== undefined && visions.length > 0) {
      const orders = visions.map((vision) => ({ vision, model }));
      const fresh = { ...settings, out: mkdtempSync(join(out, "apps-")) };
      builds = await measureBuilds(fresh, orders, { maxCostUsd, maxTokens, onRun }, signal);
    }
    return { ...about, measured: { scorers: [...code, ...scorers], calibrations, builds } };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function askJudge(
  settings: Settings,
  model: string,
  options: BuildOptions & Pick<EvalRequest, "resume">,
  signal: AbortSignal,
): Promise<Judged> {
  const journal = openEvalRun(settings, model, options);
  try {
    options.onRun?.(journal);
    return { mode: "live", judge: model, run: journal.id, ...(await measureJudge(journal, settings, signal)) };
  } finally {
    journal.close();
  }
}

async function replayJudge(settings: Settings, recording: string | undefined, signal: AbortSignal): Promise<Judged> {
  if (!recording) return { mode: "offline", judge: null, ...(await measureNoJudge(settings.cwd)) };
  const judge = readRecordingHeader(recording).models.judge?.join(", ") ?? null;
  const { scorers, calibrations } = await askJudge(settings, `replay:${recording}`, {}, signal);
  return { mode: "offline", judge, scorers, calibrations };
}
