import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { resourceTypeOf } from "../../bindings/table.ts";
import { takeBackup, verifyBackup } from "../../cloudflare/backup/backup.ts";
import { liveSchema } from "../../cloudflare/backup/d1-save.ts";
import { dropStatements, writeRestoreScript } from "../../cloudflare/backup/d1-script.ts";
import { withUpgradedCopy } from "../../cloudflare/backup/d1-upgrade.ts";
import { restoreNamespace } from "../../cloudflare/backup/kv.ts";
import { damaged, readBackup } from "../../cloudflare/backup/manifest.ts";
import { deleteObjects, restoreBucket } from "../../cloudflare/backup/r2.ts";
import type { StoreJob } from "../../cloudflare/backup/stores.ts";
import { appliedMigrations, findResource } from "../../cloudflare/deploy/account.ts";
import { recordResource, sameResource, updateEnvironment } from "../../cloudflare/deploy/state.ts";
import { type Deployment, hasWorker, openDeployment } from "../../cloudflare/live/deployment.ts";
import { savedAs } from "../../cloudflare/live/irreversible-plan.ts";
import type { Resource } from "../../domain/deploy.ts";
import { foldDeploy } from "../../domain/deploy-state.ts";
import { required } from "../app-state/spec-of.ts";
import { scratchDir } from "../app-state/trees.ts";
import { stop } from "../engine/session.ts";
import { detachConsumers } from "./consumers.ts";
import { type ActiveRound, roundOf } from "./context.ts";
import { commitRecord, write, writeData } from "./write.ts";

/** A Worker that has served since a failed attempt has taken writes, so its stores are backed up again. */
async function backUpFirst({ session, digest }: ActiveRound, deployment: Deployment): Promise<void> {
  if (!hasWorker(deployment) && foldDeploy(session.journal.events).backups.length > 0) return;
  const { dir } = await takeBackup(deployment, session);
  session.journal.append({ type: "deploy.backed_up", digest, dir });
}

/** D1 imports a file whole or not at all, and this one starts by emptying the database. So it is safe to repeat. */
async function restoreDatabase(active: ActiveRound, step: string, { account, store, file }: StoreJob): Promise<void> {
  const dir = scratchDir(active.session.journal);
  const script = join(dir, "restore.sql");
  const drops = await dropStatements(await liveSchema(account, store.id));
  const migrations = { wanted: await appliedMigrations(account, store.id), files: active.shipment.files };
  mkdirSync(dir, { recursive: true });
  try {
    await withUpgradedCopy(file, migrations, ({ db }) => writeRestoreScript(db, drops, script));
    const config = { d1_databases: [{ binding: "DB", database_name: store.name, database_id: store.id }] };
    await write(active, {
      step,
      call: { args: ["d1", "execute", "DB", "--remote", "--yes", "--file", script], config },
    });
  } finally {
    rmSync(script, { force: true });
  }
}

async function restore(active: ActiveRound, deployment: Deployment): Promise<void> {
  const { session, plan, account } = active;
  const { dir, digest } = required(plan.backup, "backup");
  const backup = readBackup(dir);
  if (backup.digest !== digest) throw damaged(dir, "it has been changed since the restore was approved.");
  await verifyBackup(backup);
  await backUpFirst(active, deployment);
  for (const store of deployment.stores) {
    const step = `restore ${store.kind} ${store.name}`;
    const approved = plan.resources.some(({ id, action }) => id === store.id && action === "replace");
    if (!approved || roundOf(session).steps.get(step) === "done") continue;
    const file = join(backup.dir, required(savedAs(backup, store), "backed-up store").file);
    const job = { account, store, file, signal: session.signal };
    if (store.kind === "d1") await restoreDatabase(active, step, job);
    else await writeData(active, step, () => (store.kind === "kv" ? restoreNamespace : restoreBucket)(job));
  }
}

async function remove(active: ActiveRound, resource: Resource, deployment: Deployment): Promise<void> {
  const { account, place, session } = active;
  const { kind, name, id = "" } = resource;
  const step = `delete ${kind} ${name}`;
  const isGone = async () => (await findResource(account, resource)) !== id;
  const bucket = deployment.stores.find((store) => store.kind === "r2" && sameResource(store, resource));
  // Cloudflare deletes only an empty bucket.
  if (bucket) await writeData(active, `empty r2 ${name}`, () => deleteObjects({ account, store: bucket }));
  if (roundOf(session).steps.has(step) || !(await isGone())) {
    const args = kind === "worker" ? ["delete", "--name", name] : resourceTypeOf(kind).deleteCommand({ name, id });
    await write(active, { step, call: { args, config: {} }, isMade: isGone });
  }
  recordResource(place, resource, false);
}

/** The Worker goes first: nothing can write after that, and Cloudflare keeps a queue that a Worker is bound to. */
async function destroy(active: ActiveRound, deployment: Deployment): Promise<void> {
  const doomed = active.plan.resources.filter(({ action }) => action === "delete");
  await backUpFirst(active, deployment);
  if (hasWorker(deployment)) await detachConsumers(active);
  const workerFirst = doomed.toSorted((a, b) => Number(b.kind === "worker") - Number(a.kind === "worker"));
  for (const resource of workerFirst) await remove(active, resource, deployment);
  updateEnvironment(active.place, () => ({
    resources: [],
    migrations: {},
    releases: [],
    url: undefined,
    domain: undefined,
  }));
}

/** One step from the backup to the last write, so that a slow backup cannot outlast the approval. */
export async function restoreOrDestroy(active: ActiveRound): Promise<void> {
  const { session, plan, place, account, digest } = active;
  const deployment = await openDeployment(place, account, session);
  const outcome = plan.action === "restore" ? "restored" : "destroyed";
  await (outcome === "restored" ? restore : destroy)(active, deployment);
  await commitRecord(active);
  session.journal.append({ type: "deploy.finished", digest, outcome, unsetSecrets: [] });
  stop(session, "done");
}
