import { loadRubrics } from "../../src/agents/rubrics.ts";
import { exhibitOf } from "../../src/agents/scoring.ts";
import { exemplarOf } from "../../src/rules/rubric.ts";
import type { ScriptedAnswer } from "./scripted-model.ts";

export { isCalibration } from "../../src/agents/exemplars.ts";

type Prompted = { prompt: string };
type Piece = { rubric: string; gates: string[]; dimensions: string[]; isBadExemplar: boolean };

const BAD_WORK = loadRubrics(import.meta.dirname).map(
  (rubric) => exhibitOf(rubric.stage, exemplarOf(rubric, "bad")).work,
);
const PIECE = /^# Rubric: (\S+)$(.*?)^<asked>$.*?^<work>\n(.*?)\n<\/work>$/gms;

export const piecesIn = ({ prompt }: Prompted): Piece[] =>
  [...prompt.matchAll(PIECE)].map(([, rubric, rules, work]) => ({
    rubric,
    gates: rules.match(/(?<=^- )\S+(?= fails when)/gm) ?? [],
    dimensions: rules.match(/(?<=^- )\S+(?=\. 1: )/gm) ?? [],
    isBadExemplar: BAD_WORK.includes(work),
  }));

/** Gives each piece in the prompt one mark, for everything that its rubric asks. `more` joins each call's input. */
export function marks(
  request: Prompted,
  score: number | ((piece: Piece) => number),
  evidence = "A scripted mark, not a reading.",
  more: object = {},
): ScriptedAnswer {
  const inputOf = (piece: Piece) => ({
    rubric: piece.rubric,
    gates: piece.gates.map((id) => ({ id, evidence, passed: true })),
    dimensions: piece.dimensions.map((id) => ({
      id,
      evidence,
      score: typeof score === "number" ? score : score(piece),
    })),
    ...more,
  });
  return { toolCalls: piecesIn(request).map((piece) => ({ name: "submit_scores", input: inputOf(piece) })) };
}

/** A scripted judge that knows the bad exemplars by their text and passes everything else. */
export const scriptedJudge = (request: Prompted): ScriptedAnswer =>
  marks(request, ({ isBadExemplar }) => (isBadExemplar ? 1 : 5));
