import { existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { loadRubrics } from "../../src/agents/rubrics.ts";
import type { Journal } from "../../src/domain/journal.ts";
import { packagePath } from "../../src/domain/package-root.ts";
import { renderEvals } from "../../src/evals/render.ts";
import { type EvalResult, evalResultSchema } from "../../src/evals/result.ts";
import { type EvalRequest, runEvals } from "../../src/evals/run-evals.ts";
import { createFactory } from "../../src/index.ts";
import { exportRecording } from "../../src/models/recording.ts";
import { listRunIds, readRun } from "../../src/store/runs/runs.ts";
import { loadSettings } from "../../src/store/settings/settings.ts";
import { labels, MISSED, NO_BASELINE, openProject, signal } from "../support/eval-project.ts";
import { scratchFolder } from "../support/model-run.ts";
import { marks, scriptedJudge } from "../support/scripted-judge.ts";
import { SCRIPTED_SPEC, type Script } from "../support/scripted-model.ts";

const ourPlanRubric = JSON.parse(readFileSync(packagePath("rubrics", "plan.json"), "utf8"));

let recording: string | undefined;

/** A project that holds the cribbing judge's recording, and a baseline made from it. */
async function openRecordedProject() {
  const project = await openProject();
  const { settings, evaluate, write } = project;
  recording ??= exportRecording(settings, readRun(settings, (await evaluate({ model: SCRIPTED_SPEC })).run));
  write("evals/recordings/judge.jsonl", recording);
  return { ...project, updated: await evaluate({ updateBaseline: true }) };
}

const named = ({ problems }: EvalResult): string[] =>
  problems.map(({ code, suite, fixture }) => `${code} ${suite}/${fixture}`);

test("the package's own evals pass, with no model", async () => {
  const result = await runEvals(loadSettings({}, scratchFolder(), {}), { quick: true }, signal);
  expect(result.problems).toEqual([]);
  expect(renderEvals(result)).toContain("recorded answers, not a live judge");
});

describe("a live judge", () => {
  test("is measured blind, and a disagreement is named in every output", async () => {
    const { evaluate, model, settings, summary } = await openProject();
    const result = await evaluate({ model: SCRIPTED_SPEC });
    expect(result).toMatchObject({ passed: false, mode: "live", judge: SCRIPTED_SPEC });
    expect(named(result)).toEqual([`judge_disagreement ${MISSED}`]);
    expect(readRun(settings, result.run).run).toMatchObject({ status: "ready", started: { kind: "eval" } });
    expect(JSON.stringify(model.requests.map(({ key, body }) => [key, body]))).not.toMatch(
      /number-changed|nearMiss|"expected"/,
    );

    const said = `${MISSED}: expected fail, got pass`;
    expect(renderEvals(result)).toContain(said);
    expect(readFileSync(summary, "utf8")).toContain(`- ${said}`);
    expect(readFileSync(result.files.junit, "utf8")).toContain(`name="number-changed"><failure message="${said}`);
    expect(evalResultSchema.parse(JSON.parse(readFileSync(result.files.json, "utf8"))).problems).toEqual(
      result.problems,
    );
  });

  test("has its words kept as text", async () => {
    const harsh: Script = (request) =>
      labels.has(request.task) ? marks(request, 1, 'Says <b>"no"</b>\u001b[2J.') : scriptedJudge(request);
    const { evaluate, summary } = await openProject(harsh);
    const result = await evaluate({ model: SCRIPTED_SPEC });
    expect(renderEvals(result)).toContain('Says <b>"no"</b> [2J.');
    expect(readFileSync(summary, "utf8")).toContain('Says \\<b\\>"no"');
    expect(readFileSync(result.files.junit, "utf8")).toContain("Says &#60;b&#62;&#34;no");
  });

  test("that gives everything top marks is refused before it grades a case", async () => {
    const { evaluate, model, settings } = await openProject((request) => marks(request, 5));
    const result = await evaluate({ model: SCRIPTED_SPEC });
    expect(named(result)).toEqual(loadRubrics(packagePath()).map(({ name }) => `uncalibrated exemplars/${name}`));
    expect(model.requests.filter(({ task }) => !task.startsWith("exemplar-"))).toEqual([]);
    expect(readRun(settings).run).toMatchObject({ status: "stuck", cause: { code: "judge_refused" } });
  });

  test("that reaches the cap is resumed to a whole result, and no answer is bought twice", async () => {
    const { evaluate, model, settings } = await openProject();
    const stop = await evaluate({ model: SCRIPTED_SPEC, maxTokens: 20_000 }).catch((thrown) => thrown);
    const { id } = readRun(settings);
    expect(stop).toMatchObject({ code: "cap_reached", hint: expect.stringContaining(`eval --resume ${id}`) });
    expect(model.requests).not.toEqual([]);

    await expect(createFactory(settings).call("run_resume", { runId: id })).rejects.toMatchObject({
      code: "run_is_an_eval",
    });
    await expect(evaluate({ resume: id, model: "relay" })).rejects.toMatchObject({ code: "eval_model_fixed" });
    const result = await evaluate({ resume: id, maxTokens: 2_000_000 });
    expect([result.run, named(result)]).toEqual([id, [`judge_disagreement ${MISSED}`]]);
    const keys = model.requests.map(({ key }) => key);
    expect(keys).toEqual([...new Set(keys)]);
  });

  test("that is down is unavailable, and nothing is reported as measured", async () => {
    const { evaluate, settings, summary } = await openProject(() => ({
      status: 401,
      body: { error: { message: "No." } },
    }));
    await expect(evaluate({ model: SCRIPTED_SPEC })).rejects.toMatchObject({ kind: "unavailable" });
    expect([readRun(settings).run.status, existsSync(summary)]).toEqual(["unavailable", false]);
  });

  test("through the relay is asked for every exemplar at once, and can be cancelled", async () => {
    const { evaluate, settings } = await openProject();
    const controller = new AbortController();
    const onRun = (journal: Journal) =>
      journal.subscribe(() => journal.run.openTurns.size === 8 && controller.abort("cancelled"));
    await expect(evaluate({ model: "relay", onRun }, controller.signal)).rejects.toBe("cancelled");
    expect(readRun(settings).run.status).toBe("cancelled");
  });
});

describe("a recorded judge", () => {
  test("passes once the baseline holds its miss, and then asks no model", async () => {
    const { evaluate, model, updated, write } = await openRecordedProject();
    expect(updated).toMatchObject({ passed: true, mode: "offline", judge: SCRIPTED_SPEC });
    expect(renderEvals(updated)).toMatch(/rubric-plan +10 +6 +9\/10 +9\/10/);
    const asked = model.requests.length;
    write("rubrics/plan.json", { ...ourPlanRubric, about: "Reworded." });
    expect((await evaluate()).scorers).toMatchObject(updated.scorers.map(({ id, cases }) => ({ id, cases })));
    expect(model.requests).toHaveLength(asked);
  });

  test("fails the gate, naming the rubric, when exemplars are swapped", async () => {
    const { evaluate, write } = await openRecordedProject();
    const { context, good, bad } = ourPlanRubric.exemplars;
    const exemplars = { context, good: bad, bad: good };
    // With other gates no answer is recorded, and only the baseline can tell.
    write("rubrics/plan.json", { ...ourPlanRubric, exemplars, gates: [] });
    const refused = await evaluate({ updateBaseline: true });
    expect([named(refused), refused.files.baseline]).toEqual([["exemplars_swapped exemplars/plan"], undefined]);
    write("rubrics/plan.json", { ...ourPlanRubric, exemplars });
    write("evals/baseline.json", NO_BASELINE);
    expect(named(await evaluate())).toEqual(["uncalibrated exemplars/plan"]);
  });

  test("reports a user's new exemplars as not measured, but fails when our own answers go missing", async () => {
    const { evaluate, write } = await openRecordedProject();
    write("rubrics/house.json", { ...ourPlanRubric, exemplars: { ...ourPlanRubric.exemplars, context: ["S1 New."] } });
    const result = await evaluate();
    expect(result.passed).toBe(true);
    expect(renderEvals(result)).toMatch(/house +- +- +not measured/);
    write("evals/recordings/judge.jsonl", recording?.split("\n")[0]);
    expect(named(await evaluate())).toContain("no_longer_measured rubric-plan/dataset");
  });
});

test.each<[Partial<EvalRequest>, string]>([
  [{ visions: ["wall.md"] }, "model_not_set"],
  [{ model: SCRIPTED_SPEC, updateBaseline: true }, "baseline_needs_recording"],
  [{ model: SCRIPTED_SPEC, visions: ["missing.md"] }, "missing.md"],
])("%j is bad input, found before a run starts", async (request, sign) => {
  const { evaluate, settings } = await openProject();
  const error = await evaluate(request).catch((thrown) => thrown);
  expect([error.kind, listRunIds(settings)]).toEqual(["input", []]);
  expect(`${error.code} ${error.message}`).toContain(sign);
});
