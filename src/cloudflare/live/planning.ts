import { join } from "node:path";
import { amountIn } from "../../domain/backup.ts";
import { type DeployPlan, isIrreversible } from "../../domain/deploy.ts";
import { verifyBackup } from "../backup/backup.ts";
import { withUpgradedCopy } from "../backup/d1-upgrade.ts";
import { backupOf } from "../backup/manifest.ts";
import type { Account } from "../deploy/account.ts";
import type { Caller } from "../deploy/login.ts";
import { type DeployRequest, makePlan, type Planned } from "../deploy/plan.ts";
import { migrationDigests } from "../deploy/shipment.ts";
import { openDeployment } from "./deployment.ts";
import { lossWarnings, planIrreversible } from "./irreversible-plan.ts";

/** The facts that an approval rests on. They are quick to ask for again before each write. */
export const planFacts = (request: DeployRequest, account: Account, caller: Caller): Promise<Planned> =>
  (isIrreversible(request.action) ? planIrreversible : makePlan)(request, account, caller);

/** Runs the commit's migrations on a local copy of real data. One that fails there stops the deploy. */
async function rehearsed({ plan, shipment }: Planned, dir: string): Promise<DeployPlan> {
  const backup = backupOf(shipment.spec.app, dir);
  const { stores, takenAt } = backup.manifest;
  const database = stores.find(({ kind, binding }) => kind === "d1" && binding !== null);
  if (!database)
    return { ...plan, warnings: ["The backup holds no database, so nothing was rehearsed on it.", ...plan.warnings] };
  await verifyBackup({ ...backup, manifest: { ...backup.manifest, stores: [database] } });
  const migrations = { wanted: Object.keys(migrationDigests(shipment)), files: shipment.files };
  return withUpgradedCopy(join(dir, database.file), migrations, ({ applied, losses }) => ({
    ...plan,
    rehearsal: `${applied.join(", ") || "No migration"} ran on the ${amountIn("d1", database.count)} of ${takenAt}`,
    warnings: [...losses.map((loss) => `The migrations destroy data in the backup: ${loss}.`), ...plan.warnings],
  }));
}

/** The plan as a person is shown it: its facts, and what would become of the data. */
export async function wholePlan(request: DeployRequest, account: Account, caller: Caller): Promise<Planned> {
  const planned = await planFacts(request, account, caller);
  if (isIrreversible(request.action)) {
    const warnings = await lossWarnings(planned.plan, await openDeployment(request, account, caller));
    return { ...planned, plan: { ...planned.plan, warnings } };
  }
  return request.backup === undefined ? planned : { ...planned, plan: await rehearsed(planned, request.backup) };
}
