import { readFileSync } from "node:fs";
import { win32 } from "node:path";
import { z } from "zod";
import { FactoryError, messageOf } from "../domain/errors.ts";
import type { EventOf } from "../domain/events.ts";
import { ALL_FEATURES, type Feature, hasFeature } from "../domain/features.ts";
import type { RunRecord } from "../domain/journal.ts";
import { nestsTooDeep, parseJson } from "../domain/json.ts";
import type { Settings } from "../domain/settings.ts";
import { ROLES } from "../domain/turn.ts";
import { SENTENCE_FORMAT, type Vision } from "../domain/vision.ts";
import { redactedJson, redactorFor } from "../store/log/redact.ts";
import { answerOf, answerSchema } from "./answer.ts";
import { describeSource } from "./spec.ts";
import type { Reply } from "./types.ts";

const RECORDING_FORMAT = 2;

/** By rubric, the judge's scores for its exemplars. */
export const exemplarScoresSchema = z.record(
  z.string(),
  z.object({ good: z.number().nullable(), bad: z.number().nullable() }),
);
export type ExemplarScores = z.output<typeof exemplarScoresSchema>;

const headerSchema = z.object({
  format: z.literal([1, RECORDING_FORMAT]),
  seed: z.string(),
  /** Empty for a run that read no vision. For a `change`, it covers the request too. */
  visionDigest: z.string(),
  sentenceFormat: z.literal([1, SENTENCE_FORMAT]).default(1),
  /** Who answered, by role. */
  models: z.record(z.string(), z.array(z.string())).default({}),
  features: z.array(z.string()).default([]),
  /** A calibration that the run took from an earlier one, and so has no turns for. */
  remembered: exemplarScoresSchema.optional(),
  /** What the owner answered to the planner's questions, in order. */
  ownerSaid: z.array(z.object({ question: z.string(), text: z.string() })).optional(),
});

const turnSchema = z.object({
  key: z.string(),
  answer: answerSchema,
  verdicts: z.string(),
  cutOff: z.boolean().optional(),
  by: z.string().optional(),
  blind: z.boolean().optional(),
});

export type RecordingHeader = z.output<typeof headerSchema>;
export type RecordedTurn = z.output<typeof turnSchema>;

export const readRecordingHeader = (file: string): RecordingHeader => parseHeader(file, linesOf(file));

/** A run that replays these recordings can have only the features that all of them were made with. */
export const featuresOf = (files: readonly string[]): Feature[] =>
  ALL_FEATURES.filter((feature) => files.every((file) => readRecordingHeader(file).features.includes(feature)));

export function readRecordedTurns(file: string): Map<string, RecordedTurn> {
  const lines = linesOf(file);
  parseHeader(file, lines);
  const turns = new Map<string, RecordedTurn>();
  for (const [index, line] of lines.entries()) {
    if (index === 0 || line.trim() === "") continue;
    const json = parseJson(line);
    const turn = turnSchema.safeParse(json).data;
    if (!turn || nestsTooDeep(turn.answer)) throw damaged(file, `line ${index + 1} is not a recorded turn`);
    if (turns.has(turn.key)) throw damaged(file, `line ${index + 1} repeats the turn ${turn.key}`);
    turns.set(turn.key, turn);
  }
  return turns;
}

/** Refuses, before a run starts, a recording that is damaged or was made from another vision or request. */
export function assertRecordingFits(file: string, visionDigest: string): void {
  readRecordedTurns(file);
  if (readRecordingHeader(file).visionDigest === visionDigest) return;
  throw new FactoryError("input", {
    code: "recording_mismatch",
    message: `The recording ${file} was made from another vision.`,
    hint: "A replay only repeats the build that it recorded. Build this vision with a provider's model or with --model relay.",
  });
}

/** Every answered turn, in an order that does not depend on which task happened to finish first. */
export function exportRecording(settings: Settings, record: RunRecord): string {
  const answered = [...record.run.answeredTurns.values()].sort(byPlace);
  const models: RecordingHeader["models"] = {};
  const turns = answered.map((event): RecordedTurn => {
    const reply = record.json<Reply>(event.answer);
    const by = answeredBy(event);
    models[event.role] = [...new Set([...(models[event.role] ?? []), by])];
    const blind = event.pictures === "described" || undefined;
    return { key: event.key, answer: answerOf(reply), verdicts: event.verdicts, cutOff: reply.cutOff, by, blind };
  });
  const { answers } = record.run;
  const header: RecordingHeader = {
    format: RECORDING_FORMAT,
    seed: record.run.started.seed,
    visionDigest: record.run.asked?.digest ?? record.run.vision?.digest ?? "",
    sentenceFormat: (record.run.vision && record.json<Vision>(record.run.vision.vision).sentenceFormat) ?? 1,
    models,
    features: record.run.started.features ?? [],
    remembered: rememberedBy(record),
    ...(answers.length > 0 && { ownerSaid: answers.map(({ question, text }) => ({ question, text })) }),
  };
  const redact = redactorFor(settings, record.run.started.appDir);
  return [header, ...turns].map((line) => `${redactedJson(line, redact)}\n`).join("");
}

function rememberedBy({ run }: RunRecord): ExemplarScores | undefined {
  // Without that feature, a calibration from an earlier run was logged as turns.
  if (!hasFeature(run, "joint_calibration") || !run.calibrations[0]?.cached) return undefined;
  const remembered = run.calibrations.filter(({ cached }) => cached);
  return Object.fromEntries(remembered.map(({ rubric, good, bad }) => [rubric, { good, bad }]));
}

const keyOrder = new Intl.Collator("en", { numeric: true });
const byPlace = (a: EventOf<"turn.answered">, b: EventOf<"turn.answered">): number =>
  ROLES.indexOf(a.role) - ROLES.indexOf(b.role) || keyOrder.compare(a.key, b.key);

function answeredBy({ model, agent }: EventOf<"turn.answered">): string {
  const source = describeSource(model);
  if (source === "relay") return agent ? `relay (${agent})` : "relay";
  if (source === "replay") return agent ?? "replay";
  // A local server may name its model by the path of the weights, in either style of path.
  return /\.gguf$|(^|\/)(\/|[a-z]:)|\\/i.test(model) ? win32.basename(model) : model;
}

function linesOf(file: string): string[] {
  try {
    return new TextDecoder().decode(readFileSync(file)).split("\n");
  } catch (error) {
    throw new FactoryError("input", {
      code: "recording_unreadable",
      message: `The recording ${file} cannot be read: ${messageOf(error)}`,
      hint: "Give the path of a file that `workerwright record RUN --out FILE` wrote.",
    });
  }
}

function parseHeader(file: string, lines: string[]): RecordingHeader {
  const json = parseJson(lines[0] ?? "");
  const header = headerSchema.safeParse(json);
  if (header.success) return header.data;
  const newer = z.object({ format: z.number().gt(RECORDING_FORMAT) }).safeParse(json);
  if (!newer.success) throw damaged(file, "its first line is not a recording's header");
  throw new FactoryError("input", {
    code: "recording_too_new",
    message: `The recording ${file} has format ${newer.data.format}, and this version reads format ${RECORDING_FORMAT}.`,
    hint: "Update Workerwright.",
  });
}

const damaged = (file: string, problem: string): FactoryError =>
  new FactoryError("input", {
    code: "recording_damaged",
    message: `The recording ${file} is damaged: ${problem}.`,
    hint: "Export it again with `workerwright record RUN --out FILE`.",
  });
