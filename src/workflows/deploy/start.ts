import { randomBytes } from "node:crypto";
import type { DeployRequest } from "../../cloudflare/deploy/plan.ts";
import { rollbackTarget } from "../../cloudflare/deploy/rollback-target.ts";
import { currentShipment } from "../../cloudflare/deploy/shipment.ts";
import { lastEnvironment } from "../../cloudflare/deploy/state.ts";
import { requireRecord } from "../../cloudflare/live/deployment.ts";
import type { Journal } from "../../domain/journal.ts";
import type { Settings } from "../../domain/settings.ts";
import { ROLES, type Role } from "../../domain/turn.ts";
import { readAppSpec } from "../../store/app/spec.ts";
import { createRun } from "../../store/runs/runs.ts";

const NO_MODELS = Object.fromEntries(ROLES.map((role) => [role, ""])) as Record<Role, string>;

/** Whatever is wrong with the app's folder is found here, before a run exists. */
export async function startDeploy(settings: Settings, request: DeployRequest & { browser: boolean }): Promise<Journal> {
  const { appDir, env, action, browser, domain, backup } = request;
  const { app } = readAppSpec(appDir);
  const known = lastEnvironment(appDir, env);
  if (action === "rollback") rollbackTarget(known);
  else if (action === "deploy") await currentShipment(appDir);
  else requireRecord(appDir, env);
  const journal = createRun(settings, {
    kind: "deploy",
    app,
    appDir,
    seed: randomBytes(8).toString("hex"),
    settings: { models: NO_MODELS, maxCostUsd: 0, maxTokens: 0, planOnly: false, browser, deploy: env },
  });
  journal.append({ type: "deploy.requested", env, action, domain, backup });
  return journal;
}
