import type { DeployAction, DeployEnv, DeployOptions, DeployPlan, Resource } from "../../domain/deploy.ts";
import { FactoryError } from "../../domain/errors.ts";
import {
  type Account,
  appliedMigrations,
  findLive,
  findResource,
  findScript,
  openAccount,
  secretNames,
} from "./account.ts";
import { planAddresses } from "./addresses.ts";
import { classChanges } from "./class-changes.ts";
import { wantedResources, workerName } from "./environment-config.ts";
import type { Caller } from "./login.ts";
import { restoreAdvice, rollbackTarget } from "./rollback-target.ts";
import {
  currentShipment,
  migrationDigests,
  objectMigrationWarnings,
  readShipment,
  type Shipment,
  shippedLibraries,
} from "./shipment.ts";
import { type Environment, lastEnvironment, readEnvironment, sameResource } from "./state.ts";
import { deployWarnings } from "./warnings.ts";

export type DeployRequest = { appDir: string; env: DeployEnv; action: DeployAction } & DeployOptions;
export type Planned = { plan: DeployPlan; shipment: Shipment };

type PlannedResource = DeployPlan["resources"][number];

/** The account that this environment was last deployed to, unless the user names another. */
export async function accountFor({ appDir, env }: Omit<DeployRequest, "action">, caller: Caller): Promise<Account> {
  const head = await readShipment(appDir, "HEAD", caller.onCommand);
  return openAccount(caller, appDir, head?.site.account ?? lastEnvironment(appDir, env)?.account);
}

async function planResource(account: Account, wanted: Resource, known: Environment): Promise<PlannedResource> {
  const recorded = known.resources.find((each) => sameResource(each, wanted));
  const byRecord = !wanted.id && recorded?.id ? await findResource(account, recorded) : undefined;
  const id = byRecord ?? (await findResource(account, wanted));
  if (id) return { ...wanted, id, action: recorded && (recorded.id ?? id) === id ? "keep" : "adopt" };
  if (!wanted.id) return { ...wanted, action: "create" };
  throw new FactoryError("failed", {
    code: "resource_missing",
    message: `wrangler.jsonc gives the id ${wanted.id} for ${wanted.name}, and the account ${account.name} has no such ${wanted.kind}.`,
    hint: "Remove the id to have one created, or set CLOUDFLARE_ACCOUNT_ID to the account that has it.",
  });
}

function pendingMigrations(shipment: Shipment, applied: readonly string[], known: Environment): string[] {
  const digests = migrationDigests(shipment);
  const rewritten = applied.filter(
    (name) => name in digests && (known.migrations[name] ?? digests[name]) !== digests[name],
  );
  if (rewritten.length === 0) return Object.keys(digests).filter((name) => !applied.includes(name));
  throw new FactoryError("failed", {
    code: "migration_changed",
    message: `${rewritten.join(", ")} was edited after it was applied to ${known.env}, so the edit would never run there.`,
    hint: "Bring the file back as it was, and put the change in a new migration.",
  });
}

function pendingClassMigrations({ config }: Shipment, liveTag: string | undefined): string[] {
  const { added, deleted } = classChanges(config.migrations, liveTag);
  const tags = config.migrations.map(({ tag }) => tag);
  return added.length + deleted.length > 0 ? tags.slice(tags.indexOf(liveTag ?? "") + 1) : [];
}

/** What is live, with the commit that we last put there if this repository still has it. */
async function liveNow(
  account: Account,
  worker: string,
  release: Environment["releases"][number] | undefined,
  { appDir }: DeployRequest,
  next: Shipment,
): Promise<Pick<DeployPlan, "live" | "warnings">> {
  const live = await findLive(account, worker);
  if (!live) return { live: null, warnings: [] };
  const shipped = release && (await readShipment(appDir, release.commit));
  const commit = shipped?.commit ?? null;
  const warnings = [
    release &&
      release.version !== live.version &&
      "The Worker has had a change of code, variables or secrets from elsewhere since its last deploy from here. The diff does not show that.",
    !commit && "The live code is in no commit here, so the diff shows every file and no upgrade is rehearsed.",
    ...(shipped ? objectMigrationWarnings(shipped, next) : []),
  ];
  return { live: { ...live, commit }, warnings: warnings.filter((warning) => typeof warning === "string") };
}

async function shipmentToRestore({ appDir }: DeployRequest, commit: string, caller: Caller): Promise<Shipment> {
  const shipment = await readShipment(appDir, commit, caller.onCommand);
  if (shipment) return shipment;
  throw new FactoryError("failed", {
    code: "commit_missing",
    message: `The release to go back to is commit ${commit}, which this repository lacks.`,
    hint: "Fetch the app's whole history with git fetch --unshallow, then try again.",
  });
}

/** Works out what a deploy or a rollback would do. It only asks Cloudflare questions. */
export async function makePlan(request: DeployRequest, account: Account, caller: Caller): Promise<Planned> {
  const { appDir, env, action } = request;
  const known = readEnvironment({ appDir, env, account: account.id });
  const back = action === "rollback" ? rollbackTarget(known) : undefined;
  const shipment = await (back
    ? shipmentToRestore(request, back.commit, caller)
    : currentShipment(appDir, caller.onCommand));
  const worker = workerName(shipment.config, env);
  const resources = await Promise.all(
    wantedResources(shipment.config, env).map((each) => planResource(account, each, known)),
  );
  const ours = resources.some(({ kind, action }) => kind === "worker" && action === "keep");
  const { live, warnings: drift } = await liveNow(
    account,
    worker,
    ours ? known.releases.at(-1) : undefined,
    request,
    shipment,
  );
  const target = {
    worker,
    env,
    domain: request.domain,
    exists: live !== null,
    settled: !ours || known.releases.some(({ checked }) => checked),
  };
  const { warnings: takeovers, ...addresses } = await planAddresses(account, target, shipment);
  const libraries = shippedLibraries(shipment);
  const plan: DeployPlan = {
    action,
    env,
    account: { id: account.id, name: account.name },
    worker,
    commit: shipment.commit,
    files: shipment.digest,
    resources,
    migrations: [],
    classMigrations: [],
    missingSecrets: [],
    ...(libraries.length > 0 && { libraries }),
    ...addresses,
    live,
    warnings: [],
  };
  if (back) {
    if (!ours || resources.some(({ action }) => action !== "keep")) throw cannotReturn(worker);
    return { shipment, plan: { ...plan, returnTo: back.version, warnings: [...restoreAdvice(known, back), ...drift] } };
  }

  const database = resources.find(({ kind }) => kind === "d1");
  const applied = database?.id ? await appliedMigrations(account, database.id) : [];
  const set = live ? await secretNames(account, worker) : [];
  plan.migrations = database ? pendingMigrations(shipment, applied, known) : [];
  const liveTag = live ? (await findScript(account, worker))?.migration_tag : undefined;
  plan.classMigrations = pendingClassMigrations(shipment, liveTag);
  plan.missingSecrets = shipment.spec.blueprint.secrets
    .filter(({ name }) => !set.includes(name))
    .map(({ name, purpose, optional }) => ({ name, purpose, optional }));
  plan.warnings = [...(await deployWarnings({ plan, shipment, account, known, liveTag })), ...takeovers, ...drift];
  return { plan, shipment };
}

const cannotReturn = (worker: string): FactoryError =>
  new FactoryError("failed", {
    code: "cannot_roll_back",
    message: `The Worker ${worker}, or storage that its earlier release used, is no longer on the account.`,
    hint: "Undo the change with git revert, and deploy that.",
  });
