import { hash } from "node:crypto";
import { allEnded } from "../domain/all-ended.ts";
import type { Judgement } from "../domain/proof.ts";
import { aggregate } from "../rules/aggregate.ts";
import { exemplarOf, type Rubric, sampleDigest } from "../rules/rubric.ts";
import { askForScores, exhibitOf, score } from "./scoring.ts";
import type { Converse } from "./types.ts";

type Side = "good" | "bad";

export type ScoredExemplars = { rubric: Rubric } & Record<Side, Judgement>;

/** One turn of a calibration, with one exemplar of each rubric. */
export type Batch = { task: string; sides: Map<Rubric, Side> };

export const isCalibration = (task: string): boolean => /^(batch|exemplar)-[0-9a-f]{12}(\.|$)/.test(task);

/**
 * Deals each rubric's exemplars into two batches by the run's seed. So no turn grades both, and neither a
 * batch's name nor its place says which of its pieces are good.
 */
export function dealExemplars(rubrics: readonly Rubric[], seed: string): [Batch, Batch] {
  const deal = (parity: number): Batch => {
    const sideOf = ({ name }: Rubric): Side =>
      hash("sha256", `${seed} ${name}`, "buffer").readUInt8() % 2 === parity ? "good" : "bad";
    const digests = rubrics.map((rubric) => sampleDigest(rubric, exemplarOf(rubric, sideOf(rubric))));
    return {
      task: `batch-${hash("sha256", [seed, ...digests].join()).slice(0, 12)}`,
      sides: new Map(rubrics.map((rubric) => [rubric, sideOf(rubric)])),
    };
  };
  return [deal(0), deal(1)];
}

export async function scoreBatches(
  converse: Converse,
  [first, second]: [Batch, Batch],
  attempt: number,
): Promise<ScoredExemplars[]> {
  const ask = ({ task, sides }: Batch) => {
    const pieces = [...sides].map(([rubric, side]) => ({
      rubric,
      ...exhibitOf(rubric.stage, exemplarOf(rubric, side)),
    }));
    return askForScores(converse, pieces, { task, attempt });
  };
  const [ofFirst, ofSecond] = await allEnded([ask(first), ask(second)]);
  return [...first.sides].map(([rubric, side]) => {
    const [good, bad] = side === "good" ? [ofFirst, ofSecond] : [ofSecond, ofFirst];
    return { rubric, good: aggregate(rubric, good.get(rubric)), bad: aggregate(rubric, bad.get(rubric)) };
  });
}

/** Scores a rubric's exemplars in a turn each, exactly as work is scored. Evals do so, and so did older builds. */
export async function scoreExemplars(converse: Converse, rubric: Rubric, attempt: number): Promise<ScoredExemplars> {
  const taskOf = (side: Side): string => `exemplar-${sampleDigest(rubric, exemplarOf(rubric, side))}`;
  const ask = (side: Side): Promise<Judgement> =>
    score(converse, rubric, exhibitOf(rubric.stage, exemplarOf(rubric, side)), { task: taskOf(side), attempt });
  // Asked in the order of their hashes: a fixed order would tell a relay's agent which is which.
  if (taskOf("good") < taskOf("bad")) {
    const [good, bad] = await allEnded([ask("good"), ask("bad")]);
    return { rubric, good, bad };
  }
  const [bad, good] = await allEnded([ask("bad"), ask("good")]);
  return { rubric, good, bad };
}
