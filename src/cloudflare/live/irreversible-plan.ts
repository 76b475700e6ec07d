import { join } from "node:path";
import { amountIn, type Manifest } from "../../domain/backup.ts";
import type { DeployPlan } from "../../domain/deploy.ts";
import { FactoryError } from "../../domain/errors.ts";
import { beyondBackup, countHeld, verifyBackup } from "../backup/backup.ts";
import { withUpgradedCopy } from "../backup/d1-upgrade.ts";
import { type Backup, backupOf, readBackup } from "../backup/manifest.ts";
import { type Account, appliedMigrations, dependants, findLive } from "../deploy/account.ts";
import type { Caller } from "../deploy/login.ts";
import type { DeployRequest, Planned } from "../deploy/plan.ts";
import { type Deployment, hasWorker, notDeployed, openDeployment, requireWorker, type Store } from "./deployment.ts";

type Resource = Deployment["resources"][number];

/** An id in wrangler.jsonc names something that the user made, whatever an older record says. */
function isOurs({ origin, id }: Resource, { shipment: { config } }: Deployment): boolean {
  const given = [
    ...config.d1_databases.map((each) => each.database_id),
    ...config.kv_namespaces.map((each) => each.id),
  ];
  return origin ? origin === "created" : !given.includes(id);
}

export const savedAs = ({ manifest }: Backup, { kind, binding }: Store): Manifest["stores"][number] | undefined =>
  manifest.stores.find((each) => binding !== null && each.kind === kind && each.binding === binding);

const notOurs = (message: string, hint: string): FactoryError =>
  new FactoryError("input", { code: "not_ours", message, hint });

function destroyed(deployment: Deployment): DeployPlan["resources"] {
  const { resources, env, account } = deployment;
  if (resources.length === 0) throw notDeployed(env, account);
  const adopted = resources.find((each) => each.kind === "worker" && !isOurs(each, deployment));
  if (adopted || !resources.some((each) => isOurs(each, deployment))) {
    throw notOurs(
      `Workerwright did not create ${adopted ? `the Worker ${adopted.name}` : "any of what is left"}, so it deletes nothing.`,
      "Delete it in Cloudflare's dashboard. `workerwright destroy` then removes whatever else Workerwright created.",
    );
  }
  return resources.map((each) => ({
    kind: each.kind,
    name: each.name,
    id: each.id,
    action: isOurs(each, deployment) ? "delete" : "keep",
  }));
}

function restored(deployment: Deployment, backup: Backup): DeployPlan["resources"] {
  requireWorker(deployment);
  const resources: DeployPlan["resources"] = deployment.stores.map((store) => ({
    kind: store.kind,
    name: store.name,
    id: store.id,
    action: savedAs(backup, store) && isOurs(store, deployment) ? "replace" : "keep",
  }));
  if (resources.some(({ action }) => action === "replace")) return resources;
  throw notOurs(
    `The backup holds nothing for a store that Workerwright created in ${deployment.env}.`,
    "A restore leaves adopted stores alone. The backup's files are SQLite databases, which other tools can read.",
  );
}

/** Works out what a restore or a destroy would touch. It only asks Cloudflare questions. */
export async function planIrreversible(request: DeployRequest, account: Account, caller: Caller): Promise<Planned> {
  const { action, env } = request;
  const deployment = await openDeployment(request, account, caller);
  const { shipment, worker, known } = deployment;
  const backup = request.backup === undefined ? undefined : backupOf(deployment.app, request.backup);
  const resources = backup ? restored(deployment, backup) : destroyed(deployment);
  const live = hasWorker(deployment) && (await findLive(account, worker));
  const plan: DeployPlan = {
    action,
    env,
    account: { id: account.id, name: account.name },
    worker,
    url: known.url ?? "",
    commit: shipment.commit,
    files: shipment.digest,
    resources,
    migrations: [],
    classMigrations: [],
    missingSecrets: [],
    workersDev: false,
    routes: [],
    live: live ? { ...live, commit: shipment.commit } : null,
    ...(backup && { backup: { dir: backup.dir, takenAt: backup.manifest.takenAt, digest: backup.digest } }),
    warnings: [],
  };
  return { plan, shipment };
}

const actionOn = ({ resources }: DeployPlan, { kind, name }: Resource) =>
  resources.find((each) => each.kind === kind && each.name === name)?.action;

function sharedWarnings(plan: DeployPlan, deployment: Deployment): string[] {
  const names = (test: (resource: Resource) => boolean): string =>
    deployment.resources
      .filter((each) => actionOn(plan, each) && test(each))
      .map(({ name }) => name)
      .join(", ");
  const adopted = names((each) => !isOurs(each, deployment));
  const unsure = names((each) => !each.origin && actionOn(plan, each) !== "keep");
  return [
    ...(unsure ? [`The app's record is too old to say whether Workerwright created or adopted these: ${unsure}.`] : []),
    ...(adopted ? [`Workerwright did not create these, so it leaves them as they are: ${adopted}.`] : []),
    "This cannot be undone. A backup is taken first, but what the app stores after that is in no backup.",
  ];
}

async function destroyWarnings(plan: DeployPlan, deployment: Deployment): Promise<string[]> {
  const warnings = plan.live
    ? [`The Worker ${plan.worker} will be deleted, and every address of it will stop answering.`]
    : [];
  const callers = plan.live ? await dependants(deployment.account, plan.worker) : [];
  if (callers.length > 0) warnings.push(`These Workers depend on it, and will break: ${callers.join(", ")}.`);
  for (const store of deployment.stores.filter((each) => actionOn(plan, each) === "delete")) {
    warnings.push(
      `${store.name} will be deleted, with ${amountIn(store.kind, await countHeld(deployment.account, store))}.`,
    );
  }
  const lost = beyondBackup(deployment);
  return [...warnings, ...(lost.length > 0 ? [`Lost for good, since no backup can hold it: ${lost.join("; ")}.`] : [])];
}

async function restoreWarnings(plan: DeployPlan, deployment: Deployment, backup: Backup): Promise<string[]> {
  const { account, shipment, stores } = deployment;
  const { env, takenAt } = backup.manifest;
  await verifyBackup(backup);
  const warnings = env === plan.env ? [] : [`The backup is of ${env}, and its data will go into ${plan.env}.`];
  for (const store of stores) {
    const saved = savedAs(backup, store);
    if (!saved && store.binding) warnings.push(`The backup holds nothing for ${store.name}, which stays as it is.`);
    if (!saved || actionOn(plan, store) !== "replace") continue;
    const [now, then] = [await countHeld(account, store), saved.count].map((count) => amountIn(store.kind, count));
    warnings.push(
      `${store.name} holds ${now}. All of it will be replaced by the ${then} of ${takenAt}.`,
      ...saved.notes,
    );
    if (store.kind !== "d1") continue;
    const migrations = { wanted: await appliedMigrations(account, store.id), files: shipment.files };
    await withUpgradedCopy(join(backup.dir, saved.file), migrations, ({ applied, losses }) => {
      if (applied.length > 0) warnings.push(`The backup's data will first be put through ${applied.join(", ")}.`);
      warnings.push(...losses.map((loss) => `Not all of the backup comes back: ${loss}.`));
    });
  }
  const unused = backup.manifest.stores.filter((saved) => !stores.some((store) => savedAs(backup, store) === saved));
  return [
    ...warnings,
    ...unused.map(({ name }) => `The live app has no place for ${name}, so that part of the backup is not restored.`),
    ...(shipment.config.durable_objects.bindings.length > 0
      ? ["Durable Objects keep the data that they have now."]
      : []),
    "The app goes on serving meanwhile, and may briefly see old and new data side by side.",
  ];
}

/** What will be lost. It counts the live data and reads the whole backup, so it is worked out once for a plan. */
export async function lossWarnings(plan: DeployPlan, deployment: Deployment): Promise<string[]> {
  const own = plan.backup
    ? restoreWarnings(plan, deployment, readBackup(plan.backup.dir))
    : destroyWarnings(plan, deployment);
  return [...(await own), ...sharedWarnings(plan, deployment)];
}
