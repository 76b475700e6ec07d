import { z } from "zod";
import { RUN_STATUSES, STAGES } from "../../domain/events.ts";
import type { RunRecord } from "../../domain/journal.ts";
import { questionSchema } from "../../domain/plan.ts";
import { openQuestions } from "../../domain/questions.ts";
import type { Run } from "../../domain/run.ts";
import type { Settings } from "../../domain/settings.ts";
import { ROLES } from "../../domain/turn.ts";
import { describeSource } from "../../models/spec.ts";
import { liveStatus } from "../../store/runs/runs.ts";
import { lostApp } from "../../workflows/app-state/lost-app.ts";
import { specOf } from "../../workflows/app-state/spec-of.ts";
import { deploySummary, deploySummarySchema } from "../deploy/view.ts";
import { faultSchema, findingSchema } from "../schemas.ts";
import { retypeHint } from "./command-line.ts";
import { nextCommand } from "./next-command.ts";
import { countStates, requirementState } from "./requirement-states.ts";
import { runEvidence } from "./run-evidence.ts";
import { jobViewSchema, jobViews, taskViewSchema, taskViews } from "./tasks.ts";

const count = z.number();

const requirementCountsSchema = z.object({
  total: count,
  proven: count,
  reviewed: count,
  manual: count,
  unproven: count,
  failed: count,
});
const scenarioCountsSchema = z.object({ total: count, passed: count, failed: count, skipped: count });

export const runViewSchema = z.object({
  id: z.string(),
  status: z.enum(RUN_STATUSES),
  kind: z.enum(["build", "deploy", "eval"]),
  app: z.string(),
  appDir: z.string(),
  stage: z.enum(STAGES),
  sources: z.array(z.enum(["provider", "relay", "replay"])).describe("Where the models' answers come from"),
  replay: z.boolean().describe("Some or all of the answers are recorded ones"),
  models: z.record(z.enum(ROLES), z.string()),
  tasks: z.array(taskViewSchema),
  jobs: z.array(jobViewSchema).describe("Work beside the plan's tasks: artifacts, rulings, repairs and reviews"),
  requirements: requirementCountsSchema,
  scenarios: scenarioCountsSchema,
  probesNotRun: count.describe("How many probes did not run at the release gate. The report names them"),
  usage: z.object({
    inputTokens: count,
    outputTokens: count,
    cachedTokens: count,
    costUsd: z.number().nullable().describe("Null when a price is unknown"),
    estimated: z.boolean(),
    turns: count,
    promptChars: count,
  }),
  estimate: z
    .object({
      sentences: z.number(),
      requirements: z.number(),
      inputTokens: z.number(),
      outputTokens: z.number(),
      costUsd: z.number().nullable(),
    })
    .nullable()
    .describe("A rough forecast, made before the first turn. Null where no model is asked"),
  caps: z.object({ maxCostUsd: count, maxTokens: count }),
  questions: z.array(questionSchema).describe("The questions that wait for a person"),
  openTurns: z.array(z.object({ key: z.string(), role: z.enum(ROLES), relay: z.boolean() })),
  cause: faultSchema.nullable(),
  findings: z.array(findingSchema),
  rewoundFrom: z.object({ run: z.string(), task: z.string() }).optional(),
  deploy: deploySummarySchema.optional(),
  startedAt: z.string(),
  updatedAt: z.string(),
  lastSeq: count,
  next: z.string().describe("The command to type next"),
});
export type RunView = z.infer<typeof runViewSchema>;

function countScenarios(statuses: readonly (string | undefined)[]): RunView["scenarios"] {
  const having = (wanted: string): number => statuses.filter((status) => status === wanted).length;
  return { total: statuses.length, passed: having("passed"), failed: having("failed"), skipped: having("skipped") };
}

/** Earlier answers count too: a replay that a relay finishes is still, in part, a replay. */
function sourcesOf(run: Run): RunView["sources"] {
  const models = new Set(Object.values(run.settings.models).filter(Boolean));
  for (const { model } of run.answeredTurns.values()) models.add(model);
  return [...new Set([...models].map(describeSource))];
}

export function runView(record: RunRecord, settings: Settings): RunView {
  const { run } = record;
  const status = liveStatus(record);
  const driven = status === "running";
  const spec = specOf(record);
  const evidence = runEvidence(record, spec);
  const sources = sourcesOf(run);
  const cause = lostApp(record) ?? run.cause;
  const openTurns = driven ? [...run.openTurns.values()] : [];
  return {
    id: record.id,
    status,
    kind: run.started.kind,
    app: run.started.app,
    appDir: run.started.appDir,
    stage: run.stage,
    sources,
    replay: sources.includes("replay"),
    models: run.settings.models,
    tasks: taskViews(run, driven),
    jobs: jobViews(run, driven),
    requirements: countStates((run.plan?.requirements ?? []).map((each) => requirementState(each, evidence))),
    scenarios: countScenarios(evidence.scenarios.map(({ id }) => run.scenarioStatus.get(id))),
    probesNotRun: run.releases.at(-1)?.probesNotRun ?? 0,
    usage: { ...run.usage },
    estimate: run.vision?.estimate ?? null,
    caps: { maxCostUsd: run.settings.maxCostUsd, maxTokens: run.settings.maxTokens },
    questions: openQuestions(run),
    openTurns: openTurns.map(({ key, role, model }) => ({ key, role, relay: describeSource(model) === "relay" })),
    cause: cause ? retypeHint(settings.env, cause) : null,
    findings: run.findings,
    ...(run.started.rewoundFrom && { rewoundFrom: run.started.rewoundFrom }),
    ...(run.stage === "deploy" && { deploy: deploySummary(record) }),
    startedAt: run.started.at,
    updatedAt: run.updatedAt,
    lastSeq: record.events.at(-1)?.seq ?? 0,
    next: nextCommand(record, status, settings),
  };
}
