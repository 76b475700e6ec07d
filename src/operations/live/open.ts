import { accountFor } from "../../cloudflare/deploy/plan.ts";
import { type Deployment, openDeployment, requireRecord } from "../../cloudflare/live/deployment.ts";
import type { DeployEnv } from "../../domain/deploy.ts";
import type { OperationContext } from "../define.ts";
import { findApp } from "../deploy/request.ts";

/** Logs in, and finds what the app's record names on the account. */
export async function openLive(
  { app, env }: { app: string; env: DeployEnv },
  context: OperationContext,
): Promise<Deployment & { appDir: string }> {
  const { appDir } = await findApp(app, context);
  requireRecord(appDir, env);
  const account = await accountFor({ appDir, env }, context);
  return { ...(await openDeployment({ appDir, env }, account, context)), appDir };
}
