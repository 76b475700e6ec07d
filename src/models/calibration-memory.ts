import { hash } from "node:crypto";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { z } from "zod";
import { parseJson } from "../domain/json.ts";
import type { Settings } from "../domain/settings.ts";
import { readIfPresent, writeWhole } from "../store/files/disk.ts";
import { type ExemplarScores, exemplarScoresSchema, readRecordingHeader } from "./recording.ts";
import { describeSource, recordingOf } from "./spec.ts";

/** A judge is its model. Behind the relay it is the agent, which has no identity unless it gives a name. */
export type JudgeIdentity = { model: string; agent?: string | undefined };

export type CalibrationMemory = {
  recall(judge: JudgeIdentity): ExemplarScores | undefined;
  remember(judge: JudgeIdentity, scores: ExemplarScores): void;
};

const entrySchema = z.object({ format: z.literal(2), scores: exemplarScoresSchema });

/** Passed calibrations, kept across runs. `asked` is all that the judge was told: any change in it is a new test. */
export function openCalibrationMemory({ home, env }: Settings, asked: unknown): CalibrationMemory {
  function fileOf({ model, agent }: JudgeIdentity): string | undefined {
    const identity = { provider: [model, env.WORKERWRIGHT_BASE_URL], relay: agent, replay: undefined };
    const judge = identity[describeSource(model)];
    return judge && join(home, "calibration", `${hash("sha256", JSON.stringify([judge, asked]))}.json`);
  }

  return {
    recall(judge) {
      if (describeSource(judge.model) === "replay") return readRecordingHeader(recordingOf(judge.model)).remembered;
      const file = fileOf(judge);
      const entry = file && readIfPresent(file);
      return entry ? entrySchema.safeParse(parseJson(entry.toString())).data?.scores : undefined;
    },
    remember(judge, scores) {
      const file = fileOf(judge);
      if (!file) return;
      mkdirSync(dirname(file), { recursive: true });
      writeWhole(file, JSON.stringify({ format: 2, scores }));
    },
  };
}
