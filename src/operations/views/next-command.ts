import type { RunStatus } from "../../domain/events.ts";
import { type RunRecord, resumeWords } from "../../domain/journal.ts";
import { openQuestions } from "../../domain/questions.ts";
import type { Run } from "../../domain/run.ts";
import type { Settings } from "../../domain/settings.ts";
import { DEFAULT_CAPS } from "../../models/spec.ts";
import { lostApp } from "../../workflows/app-state/lost-app.ts";
import { requestHasLapsed } from "../../workflows/deploy/lapse.ts";
import { deploySummary } from "../deploy/view.ts";
import { appArgument, commandLine } from "./command-line.ts";

/** Doubles each cap that can be the one in the way: it is half spent, or was set lower than usual. */
function higherCaps({ settings: { maxCostUsd, maxTokens }, usage }: Run): string[] {
  const costTight = maxCostUsd < DEFAULT_CAPS.maxCostUsd || (usage.costUsd ?? 0) * 2 > maxCostUsd;
  const tokensTight = maxTokens < DEFAULT_CAPS.maxTokens || (usage.inputTokens + usage.outputTokens) * 2 > maxTokens;
  return [
    ...(costTight || !tokensTight ? ["--max-cost", String(maxCostUsd * 2)] : []),
    ...(tokensTight ? ["--max-tokens", String(maxTokens * 2)] : []),
  ];
}

function resumeFlags({ run }: RunRecord, status: RunStatus): string[] {
  switch (run.cause?.code) {
    case "cap_reached":
      return higherCaps(run);
    case "replay_diverged":
      return ["--model", "relay"];
    case "browser_unavailable":
      return ["--no-browser"];
    default:
      return status === "stuck" && run.stage !== "deploy" && run.started.kind !== "eval"
        ? ["--hint", "what to try instead"]
        : [];
  }
}

function afterDeploy(record: RunRecord, settings: Settings): string[] {
  const { kind, appDir } = record.run.started;
  const deploy = deploySummary(record);
  const [unset] = deploy?.unsetSecrets ?? [];
  if (deploy && unset) return ["secret", "set", appArgument(settings, appDir), unset, "--env", deploy.env];
  return [kind === "deploy" ? "log" : "report", record.id];
}

function nextWords(record: RunRecord, status: RunStatus, settings: Settings): string[] {
  const { id, run } = record;
  if (lostApp(record)) return ["resume", id];
  switch (status) {
    case "running":
      return Object.values(run.settings.models).includes("relay") ? ["turn", "next", id] : ["log", id, "--follow"];
    case "needs_answer": {
      const [question] = openQuestions(run);
      return question ? ["answer", id, question.id, "your answer"] : ["resume", id];
    }
    case "needs_approval":
      return [requestHasLapsed(record) ? "resume" : "approve", id];
    case "ready":
      return run.started.kind === "eval" ? ["log", id] : ["preview", appArgument(settings, run.started.appDir)];
    case "done":
      return ["apps"];
    case "deployed":
    case "rejected":
      return afterDeploy(record, settings);
    case "planned":
    case "interrupted":
    case "cancelled":
      return resumeWords(record);
    case "stuck":
    case "unavailable":
      if (run.cause?.code === "judge_refused") return ["log", id];
      return [...resumeWords(record), ...resumeFlags(record, status)];
  }
}

export const nextCommand = (record: RunRecord, status: RunStatus, settings: Settings): string =>
  commandLine(settings.env, ...nextWords(record, status, settings));
