import { FactoryError } from "../../domain/errors.ts";
import type { RunSettings } from "../../domain/events.ts";
import type { Journal } from "../../domain/journal.ts";
import { openQuestions } from "../../domain/questions.ts";
import type { Run } from "../../domain/run.ts";
import { type Settings, withModel } from "../../domain/settings.ts";
import { modelsFor, resolveSpec } from "../../models/spec.ts";
import { endLapsedRound } from "../deploy/lapse.ts";

const ANSWER_CHARACTERS = 10_000;

/** A bare number picks that option, counted from 1. */
export function answerQuestion(journal: Journal, questionId: string, answer: string): void {
  const open = openQuestions(journal.run);
  const question = open.find(({ id }) => id === questionId.toUpperCase());
  if (!question) {
    throw new FactoryError("input", {
      code: "unknown_question",
      message: `Run ${journal.id} has no open question ${questionId}.`,
      hint:
        open.length > 0
          ? `Open: ${open.map(({ id }) => id).join(", ")}.`
          : "It waits for no answer. See status for what it needs.",
    });
  }
  const typed = answer.trim();
  if (typed === "" || typed.length > ANSWER_CHARACTERS) {
    throw new FactoryError("input", {
      code: "bad_answer",
      message: typed === "" ? "The answer is empty." : `The answer is over ${ANSWER_CHARACTERS} characters long.`,
      hint: "Give an option's number, or a few sentences of your own.",
    });
  }
  const text = (/^\d+$/.test(typed) && question.options[Number(typed) - 1]) || typed;
  journal.append({ type: "question.answered", question: question.id, asked: question.text, text });
}

export type Steering = { hint?: string; model?: string; maxCostUsd?: number; maxTokens?: number; browser?: boolean };

function nextModels(run: Run, settings: Settings, model: string | undefined): RunSettings["models"] {
  if (model) return modelsFor(withModel(settings, model));
  // A judge that was refused is the one role that a user is told to replace through the environment.
  const judge = run.cause?.code === "judge_uncalibrated" ? settings.models.judge : undefined;
  return judge ? { ...run.settings.models, judge: resolveSpec(settings, judge) } : run.settings.models;
}

/** A run keeps its models and caps unless it is told otherwise. Resuming a stuck run gives its work a fresh budget. */
export function reopenRun(journal: Journal, settings: Settings, steering: Steering): void {
  const { run } = journal;
  const { hint, model } = steering;
  endLapsedRound(journal);
  journal.append({
    type: "run.resumed",
    refill: run.status === "stuck" || Boolean(hint),
    ...(hint && { hint }),
    settings: {
      ...run.settings,
      models: nextModels(run, settings, model),
      maxCostUsd: steering.maxCostUsd ?? run.settings.maxCostUsd,
      maxTokens: steering.maxTokens ?? run.settings.maxTokens,
      browser: steering.browser ?? run.settings.browser,
      planOnly: run.settings.planOnly && run.status !== "planned",
    },
  });
}
