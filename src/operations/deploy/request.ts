import { z } from "zod";
import { DEPLOY_ENVS, type DeployAction, deployPlanSchema } from "../../domain/deploy.ts";
import { foldDeploy } from "../../domain/deploy-state.ts";
import { holdSecrets, type Secrets } from "../../workflows/deploy/held-secrets.ts";
import type { OperationContext } from "../define.ts";
import { detach } from "../driving/detach.ts";
import { drive } from "../driving/drive.ts";
import { appInput, detachInput } from "../schemas.ts";
import { runViewSchema } from "../views/run-view.ts";

export const envInput = z.enum(DEPLOY_ENVS);
export const browserInput = z.boolean().default(true).describe("False waives the checks that need a browser");
export const backupInput = z.string().min(1).describe("The name of one of the app's backups, or a backup's folder");

export const requestInput = z.object({
  app: appInput,
  env: envInput,
  dryRun: z.boolean().default(false).describe("Only return the plan. It asks Cloudflare questions and changes nothing"),
  browser: browserInput,
  detach: detachInput,
});
export const requestOutput = z.object({
  run: runViewSchema.nullable().describe("Null for a dry run"),
  plan: deployPlanSchema.nullable().describe("Null until the run has made one"),
});

type Request = Omit<z.output<typeof requestInput>, "browser"> & {
  browser?: boolean;
  domain?: string | undefined;
  backup?: string;
  rehearse?: string | undefined;
};

export async function findApp(app: string, { settings }: OperationContext): Promise<{ app: string; appDir: string }> {
  const { readAppSpec, resolveAppDir } = await import("../../store/app/spec.ts");
  const appDir = resolveAppDir(settings, app);
  return { app: readAppSpec(appDir).app, appDir };
}

export async function findBackup(app: string, given: string, { settings }: OperationContext) {
  const { backupOf, resolveBackupDir } = await import("../../cloudflare/backup/manifest.ts");
  return backupOf(app, resolveBackupDir(settings, app, given));
}

/** Starts the run of a deploy, a rollback, a restore or a destroy, or only plans it. */
export async function request(
  action: DeployAction,
  input: Request,
  context: OperationContext,
  secrets: Secrets = {},
): Promise<z.output<typeof requestOutput>> {
  const { app, appDir } = await findApp(input.app, context);
  const given = input.backup ?? input.rehearse;
  const backup = given && (await findBackup(app, given, context)).dir;
  const wanted = { appDir, env: input.env, action, domain: input.domain, backup };
  if (input.dryRun) {
    const { accountFor } = await import("../../cloudflare/deploy/plan.ts");
    const { wholePlan } = await import("../../cloudflare/live/planning.ts");
    return { run: null, plan: (await wholePlan(wanted, await accountFor(wanted, context), context)).plan };
  }
  if (input.detach) return { run: await detach(`${action}_request`, input, context), plan: null };
  const { startDeploy } = await import("../../workflows/deploy/start.ts");
  const journal = await startDeploy(context.settings, { ...wanted, browser: input.browser ?? false });
  holdSecrets(journal, secrets);
  const run = await drive(journal, context);
  return { run, plan: foldDeploy(journal.events).round?.planned.plan ?? null };
}
