import { FactoryError } from "../../domain/errors.ts";
import { isAnswer } from "../../domain/questions.ts";
import type { Settings } from "../../domain/settings.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { type Estimate, SENTENCE_FORMAT, type SentenceFormat, type Vision } from "../../domain/vision.ts";
import { priceFor } from "../../models/prices.ts";
import { readRecordingHeader } from "../../models/recording.ts";
import { describeSource, recordingOf, resolveSpec } from "../../models/spec.ts";
import { assertFitsOneBuild, sizeOf } from "../../rules/vision/size.ts";
import { readVision } from "../../store/vision/vision-file.ts";

type VisionRequest = { vision: string; specs: string[]; name?: string | undefined };

/** A recording cites sentences by id, so a replay cuts the vision as the recorded build did. */
function sentenceFormatFor(settings: Settings): SentenceFormat {
  const replay = Object.values(settings.models).find((model) => describeSource(model) === "replay");
  return replay ? readRecordingHeader(recordingOf(resolveSpec(settings, replay))).sentenceFormat : SENTENCE_FORMAT;
}

/** Answers given for an earlier version still hold, so they stay with the vision. */
export function readNextVision(settings: Settings, request: VisionRequest, previous: AppSpec | undefined): Vision {
  const earlier = previous?.vision.sentences ?? [];
  const written = previous && { ...previous.vision, sentences: earlier.filter((sentence) => !isAnswer(sentence)) };
  const files = { path: request.vision, specs: request.specs, cwd: settings.cwd, format: sentenceFormatFor(settings) };
  const vision = readVision(files, written);
  if (
    previous &&
    request.name === undefined &&
    vision.path !== previous.vision.path &&
    vision.digest !== previous.vision.digest
  ) {
    throw new FactoryError("input", {
      code: "app_exists",
      message: `The app ${previous.app} was built from ${previous.vision.path}, not from ${vision.path}.`,
      hint: `To change that app, add --name ${previous.app}. To build a new one, give --name another name.`,
    });
  }
  assertFitsOneBuild(vision, written);
  return { ...vision, sentences: [...vision.sentences, ...earlier.filter(isAnswer)] };
}

/** At the price of `model`, where it has one. Undefined when no model will be asked. */
export function estimateFor(
  settings: Settings,
  model: string,
  vision: Vision,
  previous?: AppSpec,
): Estimate | undefined {
  const source = describeSource(model);
  if (source === "replay" || vision.digest === previous?.vision.digest) return undefined;
  const size = sizeOf(vision, previous?.vision);
  const [providerId = "", ...name] = model.split("/");
  const providerApiUrl = settings.env.WORKERWRIGHT_BASE_URL?.trim();
  const served = providerApiUrl ? { model, providerApiUrl } : { model: name.join("/"), providerId };
  const price = source === "provider" ? priceFor(settings, model, served) : undefined;
  const tokens = { input: size.inputTokens, output: size.outputTokens, cacheRead: 0, cacheWrite: 0 };
  return { ...size, costUsd: price?.(tokens) ?? null };
}
