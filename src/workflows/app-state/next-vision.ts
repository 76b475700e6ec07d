import { FactoryError } from "../../domain/errors.ts";
import { isAnswer } from "../../domain/questions.ts";
import type { Settings } from "../../domain/settings.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { type Estimate, SENTENCE_FORMAT, type SentenceFormat, type Vision } from "../../domain/vision.ts";
import { priceFor } from "../../models/prices.ts";
import { readRecordingHeader } from "../../models/recording.ts";
import { describeSource, recordingOf, resolveSpec } from "../../models/spec.ts";
import { withRequests } from "../../rules/change/vision-edit.ts";
import { assertFitsOneBuild, sizeOf } from "../../rules/vision/size.ts";
import { mergeText } from "../../rules/work/merge-text.ts";
import { readVision, reviseVision } from "../../store/vision/vision-file.ts";

type VisionRequest = { vision: string; specs: string[]; name?: string | undefined };

/** A recording cites sentences by id, so a replay cuts the vision as the recorded build did. */
function sentenceFormatFor(settings: Settings): SentenceFormat {
  const replay = Object.values(settings.models).find((model) => describeSource(model) === "replay");
  return replay ? readRecordingHeader(recordingOf(resolveSpec(settings, replay))).sentenceFormat : SENTENCE_FORMAT;
}

/** The owner's text, with the changes that could not be written to their file. A clash is left to the plan's warning. */
function withUnsavedChanges(text: string, built: Vision | undefined): string {
  return (built?.sharedText !== undefined && mergeText(built.sharedText, built.text, text)) || text;
}

/** Answers given for an earlier version still hold, so they stay with the vision. */
export function readNextVision(settings: Settings, request: VisionRequest, previous: AppSpec | undefined): Vision {
  const earlier = previous?.vision.sentences ?? [];
  const written = previous && { ...previous.vision, sentences: earlier.filter((sentence) => !isAnswer(sentence)) };
  const files = { path: request.vision, specs: request.specs, cwd: settings.cwd, format: sentenceFormatFor(settings) };
  const vision = readVision({ ...files, reconcile: (text) => withUnsavedChanges(text, previous?.vision) }, written);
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
  const next = { ...vision, sentences: [...vision.sentences, ...earlier.filter(isAnswer)] };
  return previous ? withRequests(previous.vision, next, false) : next;
}

/** The app's vision with the text that a request has given it. */
export function requestedVision(before: Vision, text: string, isOwnersFileInStep: boolean): Vision {
  const { written = [], answers = [] } = Object.groupBy(before.sentences, (each) =>
    isAnswer(each) ? "answers" : "written",
  );
  const revised = reviseVision({ ...before, sentences: written }, text);
  if (revised.digest === before.digest) return before;
  return {
    ...withRequests(before, { ...revised, sentences: [...revised.sentences, ...answers] }, true),
    ...(!isOwnersFileInStep && { sharedText: before.sharedText ?? before.text }),
  };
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
