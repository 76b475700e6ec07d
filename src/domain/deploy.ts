import { z } from "zod";
import { PROVISIONED_KINDS } from "./binding.ts";
import type { BlobRef } from "./blob-ref.ts";
import { shippedLibrarySchema } from "./catalogue.ts";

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
  action: z.enum(["deploy", "rollback", "restore", "destroy"]),
  env: z.enum(DEPLOY_ENVS),
  account: z.object({ id: z.string(), name: z.string() }),
  worker: z.string(),
  url: z.string(),
  commit: z.string().describe("The commit whose code will be live"),
  files: z.string().describe("A digest of that commit's code, config, migrations and spec"),
  resources: z.array(
    resourceSchema.extend({
      action: z
        .enum(["create", "keep", "adopt", "replace", "delete"])
        .describe("adopt: it exists, and Workerwright did not create it. replace: its data gives way to a backup's"),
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
  backup: z
    .object({ dir: z.string(), takenAt: z.string(), digest: z.string() })
    .optional()
    .describe("For a restore, what it puts back"),
  rehearsal: z.string().optional().describe("What ran on a local copy of a backup"),
  warnings: z.array(z.string()),
});
export type DeployPlan = z.infer<typeof deployPlanSchema>;
export type DeployAction = DeployPlan["action"];

/** These lose data, and ship no code. */
export const isIrreversible = (action: DeployAction): boolean => action === "restore" || action === "destroy";

/** `backup` is a folder: what a restore puts back, or what a deploy rehearses its migrations on. */
export type DeployOptions = { domain?: string | undefined; backup?: string | undefined };

/** `rolled_back` and `failing` follow a failed live check: the code went back, or it could not. */
export const DEPLOY_OUTCOMES = ["live", "rolled_back", "failing", "restored", "destroyed"] as const;

export type DeployEvent =
  | ({ type: "deploy.requested"; env: DeployEnv; action?: DeployAction } & DeployOptions)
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
  /** The backup that a restore or a destroy takes first. */
  | { type: "deploy.backed_up"; digest: string; dir: string }
  /** A write to Cloudflare. Its intent is logged before it is made. */
  | { type: "deploy.step"; env: DeployEnv; digest: string; step: string; state: StepState }
  | { type: "deploy.checked"; digest: string; url: string; passed: boolean; failure?: string }
  | { type: "deploy.finished"; digest: string; outcome: (typeof DEPLOY_OUTCOMES)[number]; unsetSecrets: string[] };

export type StepState = "intent" | "done" | "failed";
