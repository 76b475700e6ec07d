import { z } from "zod";
import { DEPLOY_OUTCOMES, deployPlanSchema, isIrreversible } from "../../domain/deploy.ts";
import { foldDeploy, proofOfRound } from "../../domain/deploy-state.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { RunRecord } from "../../domain/journal.ts";
import type { Proof } from "../../domain/proof.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { APPROVAL_STATES, approvalState, expiryOf } from "../../rules/approval.ts";
import { probesNotRunOf, probesNotRunSchema } from "../views/proof-view.ts";
import { REQUIREMENT_STATES, requirementState } from "../views/requirement-states.ts";

const strings = z.array(z.string());
const tallySchema = z.object({ total: z.number(), passed: z.number() });

export const deploySummarySchema = z.object({
  ...deployPlanSchema.pick({ action: true, env: true, worker: true, commit: true }).shape,
  url: z.string().nullable().describe("Where the live check ran. Null until it has"),
  outcome: z.enum(DEPLOY_OUTCOMES).nullable(),
  backup: z.string().optional().describe("The folder of the backup that a restore or a destroy took first"),
  approval: z.enum(APPROVAL_STATES).describe("A request that has expired leaves the run's status as it was"),
  unsetSecrets: strings.describe("Secrets that the app needs and was deployed without"),
});

/** The few facts of a run's deploy that belong in every view of the run. */
export function deploySummary({ events }: RunRecord): z.infer<typeof deploySummarySchema> | undefined {
  const { round, backups } = foldDeploy(events);
  if (!round) return undefined;
  const { action, env, worker, commit } = round.planned.plan;
  const finished = round.ended?.type === "deploy.finished" ? round.ended : undefined;
  const url = round.checked?.url ?? null;
  return {
    action,
    env,
    worker,
    commit,
    url,
    outcome: finished?.outcome ?? null,
    // A later attempt at a restore backs up stores that are partly restored.
    backup: backups.at(action === "restore" ? 0 : -1),
    approval: approvalState(round, Date.now()),
    unsetSecrets: finished?.unsetSecrets ?? [],
  };
}

export const approvalViewSchema = z.object({
  runId: z.string(),
  app: z.string().describe("What a person must type to approve"),
  digest: z.string().describe("Names exactly this request. An approval must quote it"),
  state: z.enum(APPROVAL_STATES),
  expiresAt: z.string().nullable(),
  decided: z.object({ by: z.string(), at: z.string() }).nullable(),
  warnings: strings.describe("To be shown first: data loss, old code that breaks, takeovers, what cannot be undone"),
  plan: deployPlanSchema.omit({ warnings: true }),
  changedFiles: z.array(z.object({ path: z.string(), added: z.number(), removed: z.number() })),
  diff: z.string().describe("From what is live, as a patch. Empty unless asked for"),
  proof: z
    .object({
      scenarios: tallySchema.extend({ skipped: z.number().describe("They are in the total") }),
      probes: tallySchema.describe("The total includes those that did not run"),
      probesNotRun: probesNotRunSchema,
      requirements: z.array(z.object({ id: z.string(), text: z.string(), state: z.enum(REQUIREMENT_STATES) })),
      rehearsed: z.boolean().describe("The upgrade was played through from the live commit"),
      notes: strings.describe("What a local run cannot prove"),
    })
    .nullable()
    .describe("Null for a rollback, and for staging when the release gate's proof still stands"),
  assumptions: strings,
  amendments: z.array(z.object({ target: z.string(), ids: strings, task: z.string(), reason: z.string() })),
});
export type ApprovalView = z.infer<typeof approvalViewSchema>;

function changedFiles(diff: string): ApprovalView["changedFiles"] {
  return diff
    .split(/^diff --git /m)
    .slice(1)
    .map((patch) => {
      const hunks = patch.slice(patch.includes("\n@@") ? patch.indexOf("\n@@") : patch.length);
      const count = (pattern: RegExp): number => hunks.match(pattern)?.length ?? 0;
      return { path: / "?b\/(.*?)"?\n/.exec(patch)?.[1] ?? "", added: count(/\n\+/g), removed: count(/\n-/g) };
    });
}

function proofView(proof: Proof, spec: AppSpec): ApprovalView["proof"] {
  const evidence = {
    scenarios: spec.scenarios,
    results: new Map(proof.scenarios.map(({ id, status }) => [id, status])),
    findings: proof.findings,
    review: spec.review ?? [],
  };
  const probesNotRun = probesNotRunOf(proof);
  const tally = (passes: boolean[]) => ({ total: passes.length, passed: passes.filter(Boolean).length });
  return {
    scenarios: {
      ...tally(proof.scenarios.map(({ status }) => status === "passed")),
      skipped: proof.scenarios.filter(({ status }) => status === "skipped").length,
    },
    probes: tally([...proof.probes.map(({ passed }) => passed), ...probesNotRun.map(() => false)]),
    probesNotRun,
    requirements: spec.plan.requirements.map((each) => ({
      id: each.id,
      text: each.text,
      state: requirementState(each, evidence),
    })),
    rehearsed: proof.rehearsal !== undefined && !proof.rehearsal.gaps?.length,
    notes: proof.notes,
  };
}

const rehearsalWarnings = ({ rehearsal }: Proof): string[] => [
  ...(rehearsal?.gaps ?? []),
  ...(rehearsal?.permittedLoss ?? []).map((what) => `Data will be destroyed, as the vision asks: ${what}.`),
  ...(rehearsal?.oldCodeBreaks ?? []).map(
    (reason) => `The live code fails on the new schema, during the deploy and after any rollback: ${reason}`,
  ),
];

/** All that a person needs in order to decide, from the log alone. */
export function approvalView(record: RunRecord, { diff: withDiff = true } = {}): ApprovalView {
  const deploy = foldDeploy(record.events);
  const { round } = deploy;
  if (!round) {
    throw new FactoryError("input", {
      code: "not_awaiting_approval",
      message: `Run ${record.id} has planned no deploy.`,
      hint: "To ask for one, run `workerwright deploy APP --env production`.",
    });
  }
  const { warnings, ...plan } = round.planned.plan;
  const spec = record.json<AppSpec>(round.planned.spec);
  const proven = proofOfRound(deploy);
  const proof = proven && record.json<Proof>(proven.proof);
  const diff = record.text(round.planned.diff);
  const ships = !isIrreversible(plan.action);
  const decision = round.ended?.type === "deploy.rejected" ? round.ended : round.approved;
  return {
    runId: record.id,
    app: record.run.started.app,
    digest: round.planned.digest,
    state: approvalState(round, Date.now()),
    expiresAt: expiryOf(round) ?? null,
    decided: decision ? { by: decision.by, at: decision.at } : null,
    warnings: [...(proof ? rehearsalWarnings(proof) : []), ...warnings],
    plan,
    changedFiles: changedFiles(diff),
    diff: withDiff ? diff : "",
    proof: proof ? proofView(proof, spec) : null,
    assumptions: ships ? spec.plan.assumptions.map(({ text }) => text) : [],
    amendments: ships ? spec.amendments.map(({ target, ids, task, reason }) => ({ target, ids, task, reason })) : [],
  };
}
