import { z } from "zod";
import type { RunRecord } from "../../domain/journal.ts";
import type { Proof } from "../../domain/proof.ts";
import { sentencesOf } from "../../domain/questions.ts";
import type { Run } from "../../domain/run.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Role } from "../../domain/turn.ts";
import { describeSource } from "../../models/spec.ts";
import { specOf, untestableNotes } from "../../workflows/app-state/spec-of.ts";
import { findingSchema } from "../schemas.ts";
import { changeView, changeViewSchema } from "./change-view.ts";
import { modelWork, modelWorkSchema } from "./model-work.ts";
import { pagesView, pagesViewSchema } from "./pages-view.ts";
import { planView, planViewSchema } from "./plan-view.ts";
import {
  probeSchema,
  probesNotRunOf,
  probesNotRunSchema,
  requirementViewSchema,
  requirementViews,
  reviewItemSchema,
  scenarioViewSchema,
  scenarioViews,
  sentenceSchema,
} from "./proof-view.ts";
import { runEvidence } from "./run-evidence.ts";
import { runView, runViewSchema } from "./run-view.ts";
import { disputeSchema, disputesOf, workReportSchema, workReports } from "./work-report.ts";

const strings = z.array(z.string());

export const reportSchema = z.object({
  run: runViewSchema,
  summary: z.string(),
  requirements: z.array(requirementViewSchema),
  sentences: z.array(sentenceSchema.extend({ requirements: strings, setAside: z.string().optional() })),
  assumptions: planViewSchema.shape.assumptions,
  change: planViewSchema.shape.change,
  changeResult: changeViewSchema.nullable(),
  scenarios: z.array(scenarioViewSchema.extend({ hidden: z.boolean() })),
  revealed: strings.describe("Hidden scenarios that failed and were shown to a builder for the repair"),
  changedScenarios: strings,
  retiredScenarios: strings,
  amendments: z.array(z.object({ target: z.string(), ids: strings, task: z.string(), reason: z.string() })),
  disputes: z.array(disputeSchema),
  probes: z.array(probeSchema),
  probesNotRun: probesNotRunSchema,
  sabotage: z
    .object({
      total: z.number(),
      caught: z.number(),
      results: z.array(
        z.object({
          id: z.string(),
          kind: z.string(),
          target: z.string(),
          description: z.string(),
          caughtBy: z.string().nullable(),
          harmless: z.string().optional().describe("Why the tester ruled that no scenario need notice it"),
        }),
      ),
      rulings: strings.describe("What the tester said of the breaks that went unnoticed"),
    })
    .nullable(),
  review: z.array(reviewItemSchema),
  trajectory: z.array(
    z.object({ id: z.string(), passed: z.boolean(), gatesRelease: z.boolean(), findings: z.array(findingSchema) }),
  ),
  rehearsal: z.object({ permittedLoss: strings, oldCodeBreaks: strings, gaps: strings.optional() }).nullable(),
  productionNotes: strings,
  screenshots: z.array(z.object({ scenario: z.string(), name: z.string(), viewport: z.string(), file: z.string() })),
  pages: pagesViewSchema,
  proofBlob: z.string().nullable().describe("The release gate's whole proof, with every request and response"),
  tasks: z.array(workReportSchema),
  jobs: z.array(workReportSchema),
  ...modelWorkSchema.shape,
  builderWasJudge: z
    .enum(["yes", "no", "unknown"])
    .describe("Whether one relay agent both built and judged. Unknown when the agents gave no names"),
});
export type Report = z.infer<typeof reportSchema>;

function builderWasJudge(run: Run): Report["builderWasJudge"] {
  const relayed = [...run.answeredTurns.values()].filter(({ model }) => describeSource(model) === "relay");
  const agentsOf = (...roles: Role[]): (string | undefined)[] =>
    relayed.filter(({ role }) => roles.includes(role)).map(({ agent }) => agent);
  const builders = agentsOf("engineer", "designer");
  const judges = agentsOf("judge");
  if (builders.length === 0 || judges.length === 0) return "no";
  if (builders.some((agent) => agent !== undefined && judges.includes(agent))) return "yes";
  return [...builders, ...judges].includes(undefined) ? "unknown" : "no";
}

function sabotageOf({ sabotage, rulings, work }: Run): Report["sabotage"] {
  if (!sabotage) return null;
  const reasons = new Map(rulings.flatMap(({ harmless = [] }) => harmless).map(({ id, reason }) => [id, reason]));
  return {
    total: sabotage.results.length,
    caught: sabotage.results.filter(({ caughtBy }) => caughtBy !== null).length,
    results: sabotage.results.map((result) => ({ ...result, harmless: reasons.get(result.id) })),
    rulings: rulings.filter(({ task }) => work.get(task)?.kind === "sabotage").map(({ text }) => text),
  };
}

export function runReport(record: RunRecord, settings: Settings, { diffs = false } = {}): Report {
  const { run } = record;
  const view = runView(record, settings);
  const spec = specOf(record);
  const plan = planView(record);
  const sentences = sentencesOf(record);
  const release = run.releases.at(-1);
  const proof = release && record.json<Proof>(release.proof);
  const requirements = plan?.requirements ?? [];
  return {
    run: view,
    summary: plan?.summary ?? "",
    requirements: requirementViews(requirements, sentences, runEvidence(record, spec)),
    sentences: sentences.map((sentence) => ({
      ...sentence,
      requirements: requirements.filter((each) => each.sentences.includes(sentence.id)).map(({ id }) => id),
      setAside: run.plan?.setAside.find((each) => each.sentences.includes(sentence.id))?.reason,
    })),
    assumptions: plan?.assumptions ?? [],
    change: plan?.change ?? null,
    changeResult: changeView(record),
    scenarios: scenarioViews(spec?.scenarios ?? [], proof).map((scenario) => ({
      ...scenario,
      hidden: run.frozen?.hidden.includes(scenario.id) ?? false,
    })),
    revealed: [...new Set(run.revealed)],
    changedScenarios: run.frozen?.changed ?? [],
    retiredScenarios: run.frozen?.retired ?? [],
    amendments: [...untestableNotes(run), ...run.rulings.flatMap(({ amendment }) => amendment ?? [])].map(
      ({ target, ids, task, reason }) => ({ target, ids, task, reason }),
    ),
    disputes: disputesOf(record),
    probes: proof?.probes ?? [],
    probesNotRun: probesNotRunOf(proof),
    sabotage: sabotageOf(run),
    review: spec?.review ?? [],
    trajectory: release?.trajectory ?? [],
    rehearsal: proof?.rehearsal ?? null,
    productionNotes: proof?.notes ?? [],
    screenshots: (proof?.scenarios ?? []).flatMap(({ id, screenshots }) =>
      screenshots.map((screenshot) => ({ scenario: id, ...screenshot })),
    ),
    pages: pagesView(record),
    proofBlob: release?.proof ?? null,
    tasks: workReports(record, view.tasks, diffs),
    jobs: workReports(record, view.jobs, diffs),
    ...modelWork(record),
    builderWasJudge: builderWasJudge(run),
  };
}
