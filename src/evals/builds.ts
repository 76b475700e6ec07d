import { existsSync } from "node:fs";
import { join, parse } from "node:path";
import { FactoryError } from "../domain/errors.ts";
import type { Journal } from "../domain/journal.ts";
import { packagePath } from "../domain/package-root.ts";
import { openQuestions } from "../domain/questions.ts";
import { type Settings, withModel } from "../domain/settings.ts";
import { readRecordingHeader } from "../models/recording.ts";
import { describeSource, recordingOf } from "../models/spec.ts";
import { appNameFor } from "../rules/vision/app-name.ts";
import { namesIn } from "../store/files/disk.ts";
import { startChange } from "../workflows/change/start.ts";
import { undoChange } from "../workflows/change/undo.ts";
import { startBuild } from "../workflows/engine/start.ts";
import { answerQuestion, reopenRun } from "../workflows/engine/steer.ts";
import type { BuildResult } from "./result.ts";
import { type SampleChange, sampleChanges } from "./sample-changes.ts";

/** With `change`, the vision only names the order: it is a request to an app that an earlier order built. */
export type BuildOrder = { vision: string; model: string; change?: SampleChange | undefined };

export type BuildOptions = {
  maxCostUsd?: number | undefined;
  maxTokens?: number | undefined;
  onRun?: ((journal: Journal) => void) | undefined;
};

/** Each recording under `root` that has a vision or a request of its name, with `NAME` before `NAME-v2` and its changes. */
export function recordedBuilds(root = packagePath()): BuildOrder[] {
  const recordings = join(root, "evals", "recordings");
  const changes = sampleChanges(root);
  return namesIn(recordings)
    .flatMap((file) => /^(.+)\.jsonl$/.exec(file)?.[1] ?? [])
    .sort(new Intl.Collator("en", { numeric: true }).compare)
    .map((name) => ({
      vision: `vision-docs/${name}.md`,
      model: `replay:${join(recordings, `${name}.jsonl`)}`,
      ...(changes.has(name) && { change: changes.get(name) }),
    }))
    .filter(({ vision, change }) => change || existsSync(join(root, vision)));
}

/** Builds each vision in turn, in `settings.out`. `NAME-v2` changes the app that `NAME` built. */
export async function measureBuilds(
  settings: Settings,
  orders: BuildOrder[],
  options: BuildOptions,
  signal: AbortSignal,
): Promise<BuildResult[]> {
  const results: BuildResult[] = [];
  for (const order of orders) {
    const result = await measureBuild(withModel(settings, order.model), order, options, signal);
    // Each request is to the app as it was first built, so one build serves them all.
    if (order.change && result.status === "ready") await undoChange(settings, join(settings.out, order.change.over));
    results.push(result);
    signal.throwIfAborted();
  }
  return results;
}

/** Gives a replay that waits for its owner the answers that were given when it was recorded, if there were any. */
function answerAsRecorded(journal: Journal, model: string): boolean {
  const { run } = journal;
  if (run.status !== "needs_answer" || describeSource(model) !== "replay") return false;
  const { ownerSaid = [] } = readRecordingHeader(recordingOf(model));
  const due = ownerSaid.slice(run.answers.length).slice(0, openQuestions(run).length);
  for (const { question, text } of due) answerQuestion(journal, question, text);
  return due.length > 0;
}

async function measureBuild(
  settings: Settings,
  { vision, model, change }: BuildOrder,
  { onRun, ...caps }: BuildOptions,
  signal: AbortSignal,
): Promise<BuildResult> {
  const { name } = parse(vision);
  const app = change?.over ?? appNameFor(`${name.replace(/-v\d+$/, "")}.md`);
  const about = { name, source: describeSource(model) };
  // Loaded here, so that --quick starts no Workers runtime.
  const { driveRun } = await import("../workflows/engine/drive.ts");
  const began = performance.now();
  let journal: Journal;
  try {
    const request = { planOnly: false, browser: true, ...caps };
    journal = change
      ? startChange(settings, { ...request, ...change, app })
      : startBuild(settings, { ...request, vision, specs: [], name: app });
  } catch (error) {
    if (!(error instanceof FactoryError)) throw error;
    const nothing = { attempts: 0, turns: 0, tokens: 0, costUsd: null, seconds: 0 };
    return { ...about, ...nothing, status: "unavailable", cause: error.message };
  }
  try {
    onRun?.(journal);
    await driveRun(journal, settings, signal);
    while (answerAsRecorded(journal, model)) {
      reopenRun(journal, settings, {});
      await driveRun(journal, settings, signal);
    }
    const { status, cause, usage, work } = journal.run;
    return {
      ...about,
      status,
      attempts: [...work.values()].reduce((sum, { attempts }) => sum + attempts.length, 0),
      turns: usage.turns,
      tokens: usage.inputTokens + usage.outputTokens,
      costUsd: usage.costUsd,
      seconds: Math.round((performance.now() - began) / 1000),
      run: about.source === "replay" ? undefined : journal.id,
      cause: cause?.message,
    };
  } finally {
    journal.close();
  }
}
