import { isDeepStrictEqual } from "node:util";
import { resourceTypeOf } from "../../bindings/table.ts";
import type { AppConfig } from "../../cloudflare/config.ts";
import {
  appliedMigrations,
  currentBookmark,
  findLive,
  findResource,
  findScript,
} from "../../cloudflare/deploy/account.ts";
import { classChanges, emptyClasses, netMigrations } from "../../cloudflare/deploy/class-changes.ts";
import { migrationDigests, readShipment } from "../../cloudflare/deploy/shipment.ts";
import { readEnvironment, recordResource, sameResource, updateEnvironment } from "../../cloudflare/deploy/state.ts";
import type { Resource } from "../../domain/deploy.ts";
import { foldDeploy, proofOfRound } from "../../domain/deploy-state.ts";
import type { Proof } from "../../domain/proof.ts";
import { required } from "../app-state/spec-of.ts";
import { detachConsumers } from "./consumers.ts";
import { type ActiveRound, ourLiveVersion, roundOf, tagOf } from "./context.ts";
import { heldSecrets, type Secrets } from "./held-secrets.ts";
import { configOf, write } from "./write.ts";

/** Records a resource's id once it exists, and gives up the claim on its name if it does not. */
async function settleClaim({ account, place }: ActiveRound, { kind, name }: Resource): Promise<boolean> {
  const id = await findResource(account, { kind, name });
  recordResource(place, { kind, name, id }, id !== undefined);
  return id !== undefined;
}

/** A name is claimed in the app's record before it is created, so that after a crash any run knows it for ours. */
export async function provision(active: ActiveRound): Promise<void> {
  const { plan, place, round } = active;
  for (const resource of plan.resources) {
    const { kind, name, action } = resource;
    const step = `create ${kind} ${name}`;
    if (action !== "create") recordResource(place, resource);
    else if (kind !== "worker" && round.steps.get(step) !== "done") {
      recordResource(place, resource);
      await write(active, {
        step,
        call: { args: [...resourceTypeOf(kind).createCommand, name], config: {} },
        isMade: () => settleClaim(active, resource),
      });
    }
  }
}

function databaseId({ plan, place }: ActiveRound): string | undefined {
  const planned = plan.resources.find(({ kind }) => kind === "d1");
  return planned && readEnvironment(place).resources.find((each) => sameResource(each, planned))?.id;
}

export async function saveRestorePoint(active: ActiveRound): Promise<void> {
  const { session, plan, round, account, digest } = active;
  const database = plan.resources.find(({ kind }) => kind === "d1")?.id;
  if (plan.action === "rollback" || !database || round.restorePoint) return;
  const restorePoint = await currentBookmark(account, database);
  if (restorePoint) session.journal.append({ type: "deploy.saved", digest, restorePoint });
}

export async function migrate(active: ActiveRound): Promise<void> {
  const { plan, place, account, shipment } = active;
  if (plan.migrations.length === 0) return;
  const database = required(databaseId(active), "database");
  const binding = required(shipment.config.d1_databases[0], "database binding").binding;
  await write(active, {
    step: "migrate",
    call: { args: ["d1", "migrations", "apply", binding, "--remote"], config: configOf(active), files: shipment.files },
    async isMade() {
      const applied = await appliedMigrations(account, database);
      const digests = Object.entries(migrationDigests(shipment)).filter(([name]) => applied.includes(name));
      updateEnvironment(place, ({ migrations }) => ({ migrations: { ...migrations, ...Object.fromEntries(digests) } }));
      return plan.migrations.every((name) => applied.includes(name));
    },
  });
}

export function oldCodeBreaks({ session: { journal } }: ActiveRound): string[] {
  const proven = proofOfRound(foldDeploy(journal.events));
  return (proven && journal.json<Proof>(proven.proof).rehearsal?.oldCodeBreaks) ?? [];
}

async function recordRelease(active: ActiveRound, version: string): Promise<void> {
  const { session, plan, place, account } = active;
  const release = {
    commit: plan.commit,
    version,
    at: new Date().toISOString(),
    restorePoint: roundOf(session).restorePoint,
    oldCodeBreaks: oldCodeBreaks(active),
    classTag: (await findScript(account, plan.worker))?.migration_tag,
    checked: false,
  };
  // The releases of a Worker that was deleted, or that is not the one we knew, are nothing to go back to.
  const sameWorker = plan.resources.some(({ kind, action }) => kind === "worker" && action === "keep");
  updateEnvironment(place, ({ releases }) => ({
    releases: [...(sameWorker ? releases.filter((each) => each.version !== version) : []), release],
  }));
}

/**
 * Cloudflare deletes no class that the live version is bound to. So the new code first goes live with an empty class
 * in the place of each. Resolves to the Worker's migration tag afterwards.
 */
async function unbindDeletedClasses(active: ActiveRound, secrets: Secrets): Promise<string | undefined> {
  const { account, plan, shipment } = active;
  const tagNow = async () => (await findScript(account, plan.worker))?.migration_tag;
  const { migrations: history, main } = shipment.config;
  const liveTag = await tagNow();
  const { deleted } = classChanges(history, liveTag);
  if (deleted.length === 0) return liveTag;
  const entry = Buffer.from(required(shipment.files[main], "entry file")).toString() + emptyClasses(deleted);
  await write(active, {
    step: "unbind classes",
    call: {
      args: ["deploy", "--message", "Workerwright: before deleting a Durable Object class"],
      config: { ...configOf(active), migrations: netMigrations(history, liveTag, { keepDeleted: true }) },
      files: { ...shipment.files, [main]: entry },
      secrets,
    },
  });
  return tagNow();
}

async function upload(active: ActiveRound): Promise<void> {
  const { session, plan, place, digest, shipment, round } = active;
  if (round.steps.get("upload") === "done") return;
  const worker = required(plan.resources.at(-1), "Worker");
  const held = heldSecrets(session.journal);
  const secrets = Object.fromEntries(
    plan.missingSecrets.flatMap(({ name }) => (held[name] ? [[name, held[name]]] : [])),
  );
  const args = ["deploy", "--tag", tagOf(digest), "--message", `Workerwright: commit ${plan.commit.slice(0, 12)}`];
  recordResource(place, worker);
  await detachConsumers(active, shipment.config);
  const migrations = netMigrations(shipment.config.migrations, await unbindDeletedClasses(active, secrets));
  const whole = await write(active, {
    step: "upload",
    call: { args, config: { ...configOf(active), migrations }, files: shipment.files, secrets },
    async isMade() {
      await settleClaim(active, worker);
      const version = await ourLiveVersion(active);
      if (version) await recordRelease(active, version);
      return version !== undefined;
    },
  });
  // Wrangler sets routes, schedules and queue consumers after the code is live. Only a clean exit shows that it did.
  if (whole) session.journal.append({ type: "deploy.step", env: plan.env, digest, step: "triggers", state: "done" });
}

export async function finishTriggers(active: ActiveRound): Promise<void> {
  const call = { args: ["triggers", "deploy"], config: configOf(active), files: active.shipment.files };
  await write(active, { step: "triggers", call });
  const domain = active.plan.routes.find(({ custom_domain }) => custom_domain)?.pattern;
  if (domain) updateEnvironment(active.place, () => ({ domain }));
}

/** Puts an earlier version back, with its schedules and queue consumers, which Cloudflare keeps apart from versions. */
export async function rollBack(active: ActiveRound, version: string): Promise<void> {
  const { session, plan, place, account, shipment } = active;
  const other = plan.live?.commit ? await readShipment(place.appDir, plan.live.commit, session.onCommand) : undefined;
  const [from, to] = plan.action === "rollback" ? [other, shipment] : [shipment, other];
  if (to) await detachConsumers(active, to.config);
  await write(active, {
    step: "rollback",
    call: {
      args: ["rollback", version, "--yes", "--message", "Workerwright: rollback"],
      config: { name: plan.worker },
    },
    async isMade() {
      if ((await findLive(account, plan.worker))?.version !== version) return false;
      updateEnvironment(place, ({ releases }) => {
        const kept = releases.findLastIndex((each) => each.version === version) + 1;
        return { releases: kept > 0 ? releases.slice(0, kept) : releases.filter(({ checked }) => checked) };
      });
      return true;
    },
  });
  const triggersOf = ({ triggers, queues }: AppConfig) => ({ triggers, queues: { consumers: queues.consumers } });
  if (!from || !to || isDeepStrictEqual(triggersOf(from.config), triggersOf(to.config))) return;
  const earlier = configOf(active, to.config);
  const { name, preview_urls } = earlier;
  const config = { name, preview_urls, workers_dev: plan.workersDev, ...triggersOf(earlier) };
  await write(active, { step: "restore schedules", call: { args: ["triggers", "deploy"], config } });
}

export const release = (active: ActiveRound): Promise<void> =>
  active.plan.returnTo ? rollBack(active, active.plan.returnTo) : upload(active);
