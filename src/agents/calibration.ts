import { allEnded } from "../domain/all-ended.ts";
import { FactoryError } from "../domain/errors.ts";
import { hasFeature } from "../domain/features.ts";
import type { Journal } from "../domain/journal.ts";
import type { Run } from "../domain/run.ts";
import type { Settings } from "../domain/settings.ts";
import { type JudgeIdentity, openCalibrationMemory } from "../models/calibration-memory.ts";
import { describeSource } from "../models/spec.ts";
import { calibrationFault } from "../rules/aggregate.ts";
import type { Rubric } from "../rules/rubric.ts";
import { dealExemplars, type ScoredExemplars, scoreBatches, scoreExemplars } from "./exemplars.ts";
import { JUDGE_INSTRUCTIONS } from "./prompts/judge.ts";
import type { Converse } from "./types.ts";

/** Rejects as `unavailable` unless the judge can be trusted with these rubrics. `agent` is its name at the relay. */
export type Calibrate = (needed: readonly Rubric[], agent?: string) => Promise<void>;

/** Whoever answered the judge's turns at these places, each once. */
export function answerersOf(run: Run, tasks: readonly string[], attempt: number): JudgeIdentity[] {
  const answerers = [...run.answeredTurns.values()]
    .filter((turn) => turn.role === "judge" && turn.attempt === attempt)
    .filter(({ task }) => tasks.includes(task.replace(/\.again$/, "")))
    .map(({ model, agent }) => ({ model, agent: describeSource(model) === "relay" ? agent : undefined }));
  return [...new Map(answerers.map((judge) => [JSON.stringify(judge), judge])).values()];
}

type Options = { journal: Journal; converse: Converse; settings: Settings };

export function createCalibration({ journal, converse, settings }: Options, rubrics: readonly Rubric[]): Calibrate {
  const { run } = journal;
  const memory = openCalibrationMemory(settings, [JUDGE_INSTRUCTIONS, rubrics]);
  /** Found by this driver. A resume asks again. */
  const faults = new Map<Rubric, string>();
  let queue: Promise<unknown> = Promise.resolve();

  const historyOf = ({ name }: Rubric) => run.calibrations.filter(({ rubric }) => rubric === name);
  const timesMeasured = (rubric: Rubric): number => historyOf(rubric).filter(({ cached }) => !cached).length;

  function stands(rubric: Rubric, agent: string | undefined): boolean {
    const last = historyOf(rubric).at(-1);
    if (!last?.passed || last.model !== run.settings.models.judge) return false;
    // What is remembered of one agent says nothing of another.
    return last.agent === undefined || last.agent === agent;
  }

  function log({ rubric, good, bad }: ScoredExemplars): void {
    const fault = calibrationFault(rubric, good, bad);
    if (fault) faults.set(rubric, fault);
    const outcome = { good: good.score, bad: bad.score, passed: fault === undefined, cached: false };
    journal.append({ type: "judge.calibrated", rubric: rubric.name, model: run.settings.models.judge, ...outcome });
  }

  function recall(agent: string | undefined): boolean {
    const model = run.settings.models.judge;
    const scores = memory.recall({ model, agent });
    if (!scores || !rubrics.every(({ name }) => Object.hasOwn(scores, name))) return false;
    for (const [rubric, marks] of Object.entries(scores)) {
      journal.append({ type: "judge.calibrated", rubric, model, ...marks, passed: true, cached: true, agent });
    }
    return true;
  }

  async function measureJointly(): Promise<void> {
    const batches = dealExemplars(rubrics, run.started.seed);
    const tasks = batches.map(({ task }) => task);
    // The log answers any turn that it already holds, so a second try, or another model, needs new places.
    let attempt = Math.min(...rubrics.map(timesMeasured)) + 1;
    while (answerersOf(run, tasks, attempt).some(({ model }) => model !== run.settings.models.judge)) attempt += 1;
    const results = await scoreBatches(converse, batches, attempt);
    for (const result of results) log(result);
    const [judge, another] = answerersOf(run, tasks, attempt);
    if (!judge || another || results.some(({ rubric }) => faults.has(rubric))) return;
    const scores = results.map(({ rubric, good, bad }) => [rubric.name, { good: good.score, bad: bad.score }]);
    memory.remember(judge, Object.fromEntries(scores));
  }

  const measureApart = async (rubric: Rubric): Promise<void> =>
    log(await scoreExemplars(converse, rubric, historyOf(rubric).length + 1));

  function refuseIfFaulty(needed: readonly Rubric[]): void {
    const rubric = needed.find((each) => faults.has(each));
    if (!rubric) return;
    throw new FactoryError("unavailable", {
      code: "judge_uncalibrated",
      message: `The judge (${run.settings.models.judge}) cannot be trusted with the ${rubric.name} rubric: ${faults.get(rubric)}.`,
      hint: `Go on with a stronger judge (workerwright resume ${journal.id} --model SPEC), or check the exemplars in rubrics/${rubric.name}.json.`,
    });
  }

  const calibrate: Calibrate = async (needed, agent) => {
    refuseIfFaulty(needed);
    const open = needed.filter((rubric) => !stands(rubric, agent));
    if (open.length === 0) return;
    if (!hasFeature(run, "joint_calibration")) await allEnded(open.map(measureApart));
    else if (!recall(agent)) await measureJointly();
    refuseIfFaulty(needed);
  };

  return (needed, agent) => {
    const calibration = queue.then(() => calibrate(needed, agent));
    queue = calibration.catch(() => {});
    return calibration;
  };
}
