import { describeFindings } from "../domain/finding.ts";
import type { Judgement } from "../domain/proof.ts";
import { aggregate, checkScores, scoresSchema } from "../rules/aggregate.ts";
import { type Rubric, type RubricStage, type Sample, WORK_SCHEMAS } from "../rules/rubric.ts";
import { lookUpTool } from "./look-up.ts";
import { blueprintText, planText } from "./prompts/artifacts.ts";
import { type Exhibit, JUDGE_INSTRUCTIONS, judgePrompt, type Piece } from "./prompts/judge.ts";
import { fileList, jsonLines } from "./prompts/sections.ts";
import { type AgentTool, agentTool, type Converse } from "./types.ts";

/** Beyond one for each piece, for looking something up or correcting an answer. */
const SPARE_STEPS = 2;

type Place = { task: string; attempt: number };

const SHOW_WORK: Record<RubricStage, (work: unknown) => string> = {
  plan: (work) => planText(WORK_SCHEMAS.plan.parse(work)),
  blueprint: (work) => blueprintText(WORK_SCHEMAS.blueprint.parse(work)),
  scenarios: (work) => jsonLines(WORK_SCHEMAS.scenarios.parse(work)),
  implementation(work) {
    const files = Object.entries(WORK_SCHEMAS.implementation.parse(work));
    return fileList(Object.fromEntries(files.map(([path, lines]) => [path, lines.join("\n")])));
  },
};

/** Shows a stored sample exactly as a run shows real work. */
export const exhibitOf = (stage: RubricStage, { context, work }: Sample): Exhibit => ({
  context: context.join("\n"),
  work: SHOW_WORK[stage](work),
});

/** Keeps each usable answer in `answers`, and ends the conversation once every piece has one. */
function scoresTool(pieces: readonly Piece[], answers: Map<Rubric, unknown>): AgentTool {
  const rubrics = pieces.map(({ rubric }) => rubric);
  const unscored = (): string[] => rubrics.filter((rubric) => !answers.has(rubric)).map(({ name }) => name);
  return agentTool({
    name: "submit_scores",
    description: "Hand in every gate and dimension.",
    input: scoresSchema,
    run(answer) {
      const rubric = rubrics.length === 1 ? rubrics[0] : rubrics.find(({ name }) => name === answer.rubric);
      if (!rubric) return { verdict: "invalid", text: `Give rubric as one of: ${unscored().join(", ")}.` };
      const faults = checkScores(rubric, answer);
      if (faults.length > 0) return { verdict: "invalid", text: describeFindings(faults) };
      answers.set(rubric, answer);
      if (unscored().length === 0) return { verdict: "ok", text: "Recorded.", done: true };
      return { verdict: "ok", text: `Recorded. Still to score: ${unscored().join(", ")}.` };
    },
  });
}

/** The judge's usable answers for pieces with a rubric each, shown in one turn. An unusable one is asked for again. */
export async function askForScores(
  converse: Converse,
  pieces: readonly Piece[],
  place: Place,
): Promise<Map<Rubric, unknown>> {
  const answers = new Map<Rubric, unknown>();
  const conversationOn = (shown: readonly Piece[]) => ({
    ...place,
    role: "judge" as const,
    instructions: JUDGE_INSTRUCTIONS,
    prompt: judgePrompt(shown),
    pictures: shown.flatMap(({ pictures = [] }) => pictures),
    // Every turn has the same tools, so that a cache holds them and a calibration looks like any other turn.
    tools: [scoresTool(shown, answers), lookUpTool(shown[0]?.spec)],
    maxSteps: shown.length + SPARE_STEPS,
    verdict: "first",
  });
  const ending = await converse(conversationOn(pieces));
  // Prose ends a conversation, and a turn's key is its place, so asking again needs a place of its own.
  if (ending.kind === "prose") {
    const again = conversationOn(pieces.filter(({ rubric }) => !answers.has(rubric)));
    const prompt = `${again.prompt} An answer in prose cannot be counted.`;
    await converse({ ...again, task: `${place.task}.again`, prompt, verdict: ending.kind });
  }
  return answers;
}

/** Has the judge score one exhibit. With no usable answer, the work fails. */
export async function score(converse: Converse, rubric: Rubric, exhibit: Exhibit, place: Place): Promise<Judgement> {
  const answers = await askForScores(converse, [{ rubric, ...exhibit }], place);
  return aggregate(rubric, answers.get(rubric));
}
