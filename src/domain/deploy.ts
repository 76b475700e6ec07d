import { z } from "zod";
import { PROVISIONED_KINDS } from "./binding.ts";
import { shippedLibrarySchema } from "./catalogue.ts";
import type { BlobRef, EventOf, RunEvent } from "./events.ts";

export const DEPLOY_ENVS = ["staging", "production"] as const;
export type DeployEnv = (typeof DEPLOY_ENVS)[number];

export const resourceSchema = z.object({
  kind: z.enum(["worker", ...PROVISIONED_KINDS]),
  name: z.string(),
  id: z.string().optional(),
});
export type Resource = z.infer<typeof resourceSchema>;

/** In Wrangler's own shape. */
export const addressSchema = z.object({
  pattern: z.string().min(1),
  custom_domain: z.boolean().optional(),
  zone_id: z.string().optional(),
  zone_name: z.string().optional(),
});
export type Address = z.infer<typeof addressSchema>;

export const deployPlanSchema = z.object({
  action: z.enum(["deploy", "rollback"]),
  env: z.enum(DEPLOY_ENVS),
  account: z.object({ id: z.string(), name: z.string() }),
  worker: z.string(),
  url: z.string(),
  commit: z.string().describe("The commit whose code will be live"),
  files: z.string().describe("A digest of that commit's code, config, migrations and spec"),
  resources: z.array(
    resourceSchema.extend({
      action: z.enum(["create", "keep", "adopt"]).describe("adopt: it exists, and Workerwright did not create it"),
    }),
  ),
  migrations: z.array(z.string()).describe("The D1 migrations that are not applied yet"),
  classMigrations: z.array(z.string()).describe("Tags of the Durable Object migrations that are not applied yet"),
  missingSecrets: z.array(z.object({ name: z.string(), purpose: z.string(), optional: z.boolean() })),
  libraries: z.array(shippedLibrarySchema).optional().describe("The vendored code that ships"),
  workersDev: z.boolean(),
  routes: z.array(addressSchema).describe("Routes and custom domains to publish. When empty, none is touched"),
  live: z
    .object({ deployment: z.string(), version: z.string(), commit: z.string().nullable() })
    .nullable()
    .describe("What serves now. Null before the first deploy"),
  returnTo: z.string().optional().describe("For a rollback, the Worker version to go back to"),
  warnings: z.array(z.string()),
});
export type DeployPlan = z.infer<typeof deployPlanSchema>;
export type DeployAction = DeployPlan["action"];

/** `rolled_back` and `failing` follow a failed live check: the code went back, or it could not. */
export const DEPLOY_OUTCOMES = ["live", "rolled_back", "failing"] as const;

export type DeployEvent =
  | { type: "deploy.requested"; env: DeployEnv; action?: DeployAction }
  | { type: "deploy.planned"; digest: string; plan: DeployPlan; spec: BlobRef<"AppSpec">; diff: BlobRef }
  /** `from` is the commit that the upgrade was rehearsed from. */
  | { type: "deploy.proven"; files: string; from: string | null; passed: boolean; proof: BlobRef<"Proof"> }
  | { type: "deploy.asked"; digest: string; expiresAt: string }
  /** `secrets` names those whose values were given with it. */
  | { type: "deploy.approved"; digest: string; by: string; secrets?: string[] }
  | { type: "deploy.rejected"; digest: string; by: string; reason?: string }
  | { type: "deploy.expired"; digest: string }
  | { type: "deploy.voided"; digest: string; reason: string }
  /** D1's Time Travel bookmark from before the migrations. */
  | { type: "deploy.saved"; digest: string; restorePoint: string }
  /** A write to Cloudflare. Its intent is logged before it is made. */
  | { type: "deploy.step"; env: DeployEnv; digest: string; step: string; state: StepState }
  | { type: "deploy.checked"; digest: string; url: string; passed: boolean; failure?: string }
  | { type: "deploy.finished"; digest: string; outcome: (typeof DEPLOY_OUTCOMES)[number]; unsetSecrets: string[] };

export type StepState = "intent" | "done" | "failed";

/** One plan and what became of it. A plan that has ended is never taken up again: a new one replaces it. */
export type Round = {
  planned: EventOf<"deploy.planned">;
  asked?: EventOf<"deploy.asked">;
  approved?: EventOf<"deploy.approved">;
  restorePoint?: string;
  steps: Map<string, StepState>;
  checked?: EventOf<"deploy.checked">;
  ended?: EventOf<"deploy.rejected" | "deploy.expired" | "deploy.voided" | "deploy.finished">;
};

export type Deploy = {
  requested?: EventOf<"deploy.requested">;
  proven?: EventOf<"deploy.proven">;
  round?: Round;
};

export function foldDeploy(events: Iterable<RunEvent>): Deploy {
  const deploy: Deploy = {};
  for (const event of events) {
    if (event.type === "deploy.requested") deploy.requested = event;
    else if (event.type === "deploy.proven") deploy.proven = event;
    else if (event.type === "deploy.planned") deploy.round = { planned: event, steps: new Map() };
    else if (deploy.round && !deploy.round.ended && "digest" in event && event.digest === deploy.round.planned.digest) {
      applyToRound(deploy.round, event);
    }
  }
  return deploy;
}

function applyToRound(round: Round, event: RunEvent): void {
  switch (event.type) {
    case "deploy.asked":
      round.asked = event;
      break;
    case "deploy.approved":
      if (round.asked) round.approved ??= event;
      break;
    case "deploy.saved":
      round.restorePoint = event.restorePoint;
      break;
    case "deploy.step":
      round.steps.set(event.step, event.state);
      break;
    case "deploy.checked":
      round.checked = event;
      break;
    case "deploy.rejected":
    case "deploy.expired":
    case "deploy.voided":
    case "deploy.finished":
      round.ended = event;
      break;
  }
}

/** The proof of the very files that the current plan ships, upgraded from the commit that it replaces. */
export function proofOfRound({ proven, round }: Deploy): Deploy["proven"] {
  const plan = round?.planned.plan;
  return proven?.files === plan?.files && proven?.from === (plan?.live?.commit ?? null) ? proven : undefined;
}
