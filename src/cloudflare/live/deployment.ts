import { STORE_KINDS, type StoreKind } from "../../domain/backup.ts";
import type { DeployEnv, Resource } from "../../domain/deploy.ts";
import { FactoryError } from "../../domain/errors.ts";
import { type Account, findResource } from "../deploy/account.ts";
import { gone } from "../deploy/api.ts";
import { environmentConfig, workerName } from "../deploy/environment-config.ts";
import type { Caller } from "../deploy/login.ts";
import { currentShipment, readShipment, type Shipment } from "../deploy/shipment.ts";
import { type Environment, lastEnvironment, type Recorded, readEnvironment } from "../deploy/state.ts";

/** `binding` is null for a store that the live code no longer uses. */
export type Store = Present & { kind: StoreKind; binding: string | null };
type Present = Recorded & { id: string };

/** One environment of an app: what its record names and the account still has. */
export type Deployment = {
  app: string;
  env: DeployEnv;
  account: Account;
  known: Environment;
  /** The live commit, or the last one where this repository lacks it. */
  shipment: Shipment;
  worker: string;
  resources: Present[];
  stores: Store[];
};

export const notDeployed = (env: DeployEnv, account?: Account, what = "nothing"): FactoryError =>
  new FactoryError("input", {
    code: "not_deployed",
    message: `The app has ${what} in ${env}${account ? ` on the account ${account.name}` : ""}.`,
    hint: "`workerwright apps` shows what is live where.",
  });

/** Says so without a login when the app was never there. */
export function requireRecord(appDir: string, env: DeployEnv): void {
  if (!lastEnvironment(appDir, env)?.resources.length) throw notDeployed(env);
}

export async function openDeployment(
  { appDir, env }: { appDir: string; env: DeployEnv },
  account: Account,
  { onCommand }: Caller,
): Promise<Deployment> {
  const known = readEnvironment({ appDir, env, account: account.id });
  const shipment =
    (await readShipment(appDir, known.releases.at(-1)?.commit ?? "HEAD", onCommand)) ??
    (await currentShipment(appDir, onCommand));
  const found = await Promise.all(known.resources.map((each) => findResource(account, each)));
  // One that has our name and another id is someone else's.
  const resources = known.resources.flatMap((each, index) => {
    const id = found[index];
    return id && (each.id ?? id) === id ? [{ ...each, id }] : [];
  });
  const worker = workerName(shipment.config, env);
  const config = environmentConfig(shipment.config, { env, worker, account, workersDev: false, routes: [] }, resources);
  const bindingOf = ({ id }: Resource): string | null =>
    (
      config.d1_databases.find(({ database_id }) => database_id === id) ??
      config.kv_namespaces.find((each) => each.id === id) ??
      config.r2_buckets.find(({ bucket_name }) => bucket_name === id)
    )?.binding ?? null;
  const stores = STORE_KINDS.flatMap((kind) =>
    resources.filter((each) => each.kind === kind).map((each) => ({ ...each, kind, binding: bindingOf(each) })),
  );
  return { app: shipment.spec.app, env, account, known, shipment, worker, resources, stores };
}

export const hasWorker = ({ resources, worker }: Deployment): boolean =>
  resources.some(({ kind, name }) => kind === "worker" && name === worker);

export function requireWorker(deployment: Deployment): void {
  if (!hasWorker(deployment)) throw notDeployed(deployment.env, deployment.account, "no Worker");
}

export type Rows = { columns: string[]; rows: unknown[][] };

/** One SELECT on a live database. A blob comes as a list of bytes. */
export async function select({ ask }: Account, database: string, sql: string): Promise<Rows> {
  const path = `/d1/database/${database}/raw`;
  const [answer] = (await ask<{ results: Rows }[]>(path, { sql })) ?? [];
  if (!answer) throw gone(path);
  return answer.results;
}
