import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { dealExemplars } from "../../src/agents/exemplars.ts";
import { loadRubrics } from "../../src/agents/rubrics.ts";
import { packagePath } from "../../src/domain/package-root.ts";
import type { Turn } from "../../src/domain/turn.ts";
import { exportRecording } from "../../src/models/recording.ts";
import { answerTurn } from "../../src/models/relay.ts";
import { judgeOf, type ModelRun, scratchFolder, startModelRun, startScriptedRun } from "../support/model-run.ts";
import { isCalibration, marks, piecesIn, scriptedJudge } from "../support/scripted-judge.ts";

const rubrics = loadRubrics(packagePath());
const work = { rubric: "plan", task: "plan", attempt: 1, context: "S1 Keep recipes.", work: "Recipes." } as const;
const each = (outcome: object) => rubrics.map(({ name }) => ({ rubric: name, ...outcome }));

function replayOf(run: ModelRun, cwd?: string): ModelRun {
  const file = join(scratchFolder(), "build.jsonl");
  writeFileSync(file, exportRecording(run.settings, run.journal));
  return startModelRun({ WORKERWRIGHT_MODEL: `replay:${file}` }, {}, cwd);
}

test.each([5, 1])("a judge that gives everything a %i is refused before it grades any work", async (score) => {
  const run = await startScriptedRun((request) => marks(request, score));
  const refusal = { kind: "unavailable", code: "judge_uncalibrated", message: expect.stringContaining("plan rubric") };
  await expect(judgeOf(run).grade(work)).rejects.toMatchObject(refusal);
  expect(run.model.requests.map(({ task }) => isCalibration(task))).toEqual([true, true]);
  expect(run.events("judge.calibrated")).toMatchObject(each({ good: score, bad: score, passed: false }));
});

test("the right order is not enough without the margin, and a refusal holds for its own stage", async () => {
  const run = await startScriptedRun((request) =>
    marks(request, ({ rubric, isBadExemplar }) => (isBadExemplar ? (rubric === "blueprint" ? 2.5 : 1) : 3)),
  );
  const judge = judgeOf(run);
  await judge.calibrate("plan");
  await expect(judge.calibrate("blueprint")).rejects.toThrow("less than 1 apart");
  expect(run.model.requests).toHaveLength(2);
});

test("two turns in flight together serve every rubric, and neither says what it is", async () => {
  const both = Promise.withResolvers<void>();
  let waiting = 0;
  const run = await startScriptedRun(async (request) => {
    if (++waiting === 2) both.resolve();
    await both.promise;
    return scriptedJudge(request);
  });
  const judge = judgeOf(run);
  await Promise.all([judge.calibrate("scenarios"), judge.grade(work), judge.grade({ ...work, attempt: 2 })]);
  expect(run.events("judge.calibrated")).toMatchObject(each({ good: 5, bad: 1, passed: true, cached: false }));
  const { requests } = run.model;
  expect(requests.map((request) => piecesIn(request).length)).toEqual([4, 4, 1, 1]);
  expect(new Set(requests.map(({ instructions, tools }) => JSON.stringify([instructions, tools]))).size).toBe(1);
  expect(JSON.stringify(requests.map(({ key, body }) => [key, body]))).not.toMatch(/exemplar|calibrat/i);
});

test("the seed decides which turn holds each good exemplar, and no turn holds both", () => {
  const deals = Array.from({ length: 200 }, (_, seed) => dealExemplars(rubrics, String(seed)));
  expect(new Set(deals.map(([first]) => [...first.sides.values()].join())).size).toBe(2 ** rubrics.length);
  for (const [first, second] of deals) {
    for (const rubric of rubrics) expect(first.sides.get(rubric)).not.toBe(second.sides.get(rubric));
  }
});

test("a judge that makes one call in each answer gets through", async () => {
  const run = await startScriptedRun((request) => ({
    toolCalls: scriptedJudge(request).toolCalls?.slice(request.step - 1, request.step),
  }));
  expect(await judgeOf(run).grade(work)).toMatchObject({ passed: true });
});

test("is asked anew on a resume after it failed", async () => {
  const run = await startScriptedRun((request) => (request.attempt === 1 ? marks(request, 5) : scriptedJudge(request)));
  await expect(judgeOf(run).calibrate("plan")).rejects.toThrow();
  expect(await judgeOf(run.resume({ model: "local/stronger" })).grade(work)).toMatchObject({ passed: true });
});

describe("a provider's passed calibration", () => {
  async function calibrated(script = scriptedJudge) {
    const run = await startScriptedRun(script);
    await Promise.allSettled([judgeOf(run).calibrate("plan")]);
    run.model.requests.length = 0;
    const later = (env = {}) => {
      run.journal.close();
      return startModelRun({ ...run.model.env, ...env }, {}, run.settings.cwd);
    };
    return { run, later };
  }

  test("is kept for a resumed run", async () => {
    const { run } = await calibrated();
    const resumed = run.resume();
    await judgeOf(resumed).calibrate("plan");
    expect(resumed.events("judge.calibrated")).toHaveLength(rubrics.length);
  });

  test("costs a later run no turn, and that run's recording replays anywhere", async () => {
    const next = (await calibrated()).later();
    await judgeOf(next).grade(work);
    expect(next.events("judge.calibrated")).toMatchObject(each({ passed: true, cached: true }));
    expect([...next.journal.run.answeredTurns.keys()]).toEqual(["judge/plan/1/1"]);
    expect(await judgeOf(replayOf(next)).grade(work)).toMatchObject({ passed: true });
  });

  test.each(["another model", "a reworded rubric", "a judge that failed"])("does not serve %s", async (what) => {
    const { run, later } = await calibrated(
      what === "a judge that failed" ? (request) => marks(request, 5) : undefined,
    );
    if (what === "a reworded rubric") {
      const ours = JSON.parse(readFileSync(packagePath("rubrics", "plan.json"), "utf8"));
      mkdirSync(join(run.settings.cwd, "rubrics"));
      writeFileSync(join(run.settings.cwd, "rubrics", "plan.json"), JSON.stringify({ ...ours, about: "Reworded." }));
    }
    const next = later(what === "another model" ? { WORKERWRIGHT_MODEL: "local/other" } : {});
    await Promise.allSettled([judgeOf(next).calibrate("plan")]);
    expect(run.model.requests).toHaveLength(2);
  });
});

describe("at the relay", () => {
  /** Grades the work, with a scripted agent that answers each turn. Returns how many turns that took. */
  async function gradeAs(run: ModelRun, agent: string | undefined, script = scriptedJudge, attempt = 1) {
    const { journal, settings } = run;
    const before = journal.run.usage.turns;
    const stop = journal.subscribe((event) => {
      if (event.type !== "turn.asked") return;
      const prompt = journal.json<Turn>(event.turn).messages[0]?.text ?? "";
      answerTurn(settings, journal.id, event.key, script({ prompt }), agent);
    });
    await judgeOf(run)
      .grade({ ...work, attempt })
      .finally(stop);
    return journal.run.usage.turns - before;
  }
  const relayRun = (cwd?: string) => startModelRun({ WORKERWRIGHT_MODEL: "relay" }, {}, cwd);

  test("an agent is calibrated once under its name, and no other agent gains by it", async () => {
    const cwd = scratchFolder();
    const turns = [];
    for (const agent of ["ada", "ada", "bo", undefined, undefined]) {
      const run = relayRun(cwd);
      turns.push(await gradeAs(run, agent));
      expect(await judgeOf(replayOf(run)).grade(work)).toMatchObject({ passed: true });
      run.journal.close();
    }
    expect(turns).toEqual([3, 1, 3, 3, 3]);

    const shared = relayRun(cwd);
    expect([await gradeAs(shared, "ada"), await gradeAs(shared, "cy", scriptedJudge, 2)]).toEqual([1, 3]);
  });

  test("a known agent that takes over from a replay is not calibrated again", async () => {
    const cwd = scratchFolder();
    const first = relayRun(cwd);
    await gradeAs(first, "ada");
    first.journal.close();
    const replay = replayOf(first, cwd);
    await judgeOf(replay).grade(work);
    expect(await gradeAs(replay.resume({ model: "relay" }), "ada", scriptedJudge, 2)).toBe(1);
  });

  test("the grade of an agent that is replaced before its calibration never counts", async () => {
    const run = await startScriptedRun(scriptedJudge, { WORKERWRIGHT_JUDGE_MODEL: "relay" });
    const leaving = (request: { prompt: string }) => {
      if (piecesIn(request).length > 1) run.controller.abort("interrupted");
      return marks(request, 3);
    };
    await expect(gradeAs(run, "ada", leaving)).rejects.toBe("interrupted");
    expect(await judgeOf(run.resume({ model: "local/scripted" })).grade(work)).toMatchObject({ score: 5 });
  });

  test("the grade of an agent that then fails never counts", async () => {
    const run = relayRun();
    await expect(gradeAs(run, "ada", (request) => marks(request, 5))).rejects.toMatchObject({
      code: "judge_uncalibrated",
    });
    expect(run.events("judge.scored")).toEqual([]);
    const resumed = run.resume();
    await gradeAs(resumed, "bo", (request) => marks(request, ({ isBadExemplar }) => (isBadExemplar ? 1 : 4)));
    expect(resumed.events("judge.scored")).toMatchObject([{ judgement: { score: 4 } }]);
  });
});
