import { allEnded } from "../domain/all-ended.ts";
import { hasFeature } from "../domain/features.ts";
import type { Journal } from "../domain/journal.ts";
import type { Judgement } from "../domain/proof.ts";
import type { Settings } from "../domain/settings.ts";
import { describeSource } from "../models/spec.ts";
import { joinJudgements } from "../rules/aggregate.ts";
import { forPictures, type Rubric, type RubricStage } from "../rules/rubric.ts";
import { answerersOf, createCalibration } from "./calibration.ts";
import type { Exhibit } from "./prompts/judge.ts";
import { loadRubrics } from "./rubrics.ts";
import { score } from "./scoring.ts";
import type { Converse } from "./types.ts";

export type Grading = Exhibit & { rubric: RubricStage; task: string; attempt: number };

export type Judge = {
  /**
   * Has the judge score the exemplars ahead of need. Rejects as `unavailable` when it cannot tell those of this stage
   * apart. Safe to start early and leave unawaited: `grade` meets the same rejection.
   */
  calibrate(rubric: RubricStage): Promise<void>;
  /** Grades work that has passed its coded gates, against the stage's rubric and any that the user added to it. */
  grade(grading: Grading): Promise<Judgement>;
};

export function createJudge(options: { journal: Journal; converse: Converse; settings: Settings }): Judge {
  const { journal, converse, settings } = options;
  const { run } = journal;
  const rubrics = loadRubrics(settings.cwd);
  const calibration = createCalibration(options, rubrics);

  function rubricsOf(stage: RubricStage): [Rubric, ...Rubric[]] {
    const own = rubrics.find(({ name }) => name === stage);
    if (!own) throw new Error(`The package has no ${stage} rubric.`);
    return [own, ...rubrics.filter((rubric) => rubric.stage === stage && rubric !== own)];
  }

  const joint = hasFeature(run, "joint_calibration");

  /**
   * A relay's agent is known only by its answer, and may have been calibrated in an earlier run. So until this run has
   * measured its judge, the work is graded first, and the grade waits for the calibration.
   */
  const gradesFirst = (): boolean =>
    joint &&
    describeSource(run.settings.models.judge) === "relay" &&
    run.calibrations.every(({ cached, model }) => cached || describeSource(model) === "replay");

  const calibrate = (stage: RubricStage): Promise<void> =>
    gradesFirst() ? Promise.resolve() : calibration(rubricsOf(stage));

  /** The log may hold the grade of a judge that was then refused or replaced, so the next needs a place of its own. */
  function placeOf(task: string, attempt: number, { name, stage }: Rubric): string {
    const place = name === stage ? task : `${task}.rubric-${name}`;
    const history = run.calibrations.filter(({ rubric }) => rubric === name);
    const unmeasured = answerersOf(run, [place], attempt).some(
      ({ model }) => model !== run.settings.models.judge && !history.some((calibration) => calibration.model === model),
    );
    return joint && (unmeasured || history.some(({ passed }) => !passed)) ? `${place}.regraded` : place;
  }

  async function grade({ rubric: stage, task, attempt, ...exhibit }: Grading): Promise<Judgement> {
    await calibrate(stage);
    const gradeOne = async (rubric: Rubric): Promise<Judgement> => {
      const place = { task: placeOf(task, attempt, rubric), attempt };
      const judgement = await score(converse, exhibit.pictures?.length ? forPictures(rubric) : rubric, exhibit, place);
      await calibration([rubric], answerersOf(run, [place.task], attempt)[0]?.agent);
      journal.append({ type: "judge.scored", task, attempt, judgement });
      return judgement;
    };
    const [own, ...added] = rubricsOf(stage);
    return joinJudgements(await allEnded([gradeOne(own), ...added.map(gradeOne)]));
  }

  return { calibrate, grade };
}
