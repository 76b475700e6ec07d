import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import type { DeployEnv } from "../../domain/deploy.ts";
import { FactoryError } from "../../domain/errors.ts";
import { type Account, findLive, findResource, newestVersion, secretNames, versionTag } from "./account.ts";
import { netMigrations } from "./class-changes.ts";
import { environmentConfig } from "./environment-config.ts";
import type { Caller } from "./login.ts";
import { accountFor } from "./plan.ts";
import { readShipment } from "./shipment.ts";
import { commitState, type Place, readEnvironment, updateEnvironment } from "./state.ts";
import { runWrangler, type WranglerCall } from "./wrangler.ts";

type Target = { appDir: string; env: DeployEnv };
export type SecretRequest = Target & { name: string; value: string };

const notSet = (why: string, hint: string): FactoryError =>
  new FactoryError("unavailable", { code: "secret_not_set", message: `The secret was not set: ${why}`, hint });

async function run(account: Account, call: WranglerCall, caller: Caller): Promise<void> {
  const complaint = await runWrangler(account, tmpdir(), call, caller);
  if (complaint) throw notSet(complaint, "Mend what Wrangler reports, then set the secret again.");
}

/**
 * After a rollback, Cloudflare refuses `secret put`, which would build on the newest version: the one that was taken
 * back. So the live commit is uploaded again with the secret. Routes and triggers are not touched.
 */
async function reissueLive(
  account: Account,
  place: Place,
  { worker, live, secrets }: { worker: string; live: string | undefined; secrets: Record<string, string> },
  caller: Caller,
): Promise<void> {
  const { releases, resources } = readEnvironment(place);
  const release = releases.at(-1);
  const shipment = release && release.version === live && (await readShipment(place.appDir, release.commit));
  const deployFirst = "Deploy the app, then set the secret again.";
  if (!shipment)
    throw notSet("the live version is neither the newest nor one that was deployed from here.", deployFirst);
  const target = { env: place.env, worker, account, workersDev: false, routes: [] };
  const config = environmentConfig(shipment.config, target, resources);
  const tag = `ww-${randomUUID().slice(0, 8)}`;
  const migrations = netMigrations(config.migrations, release.classTag);
  const upload = { args: ["versions", "upload", "--tag", tag], config: { ...config, migrations } };
  await run(account, { ...upload, files: shipment.files, secrets }, caller);
  const version = await newestVersion(account, worker);
  if (!version || (await versionTag(account, worker, version)) !== tag) {
    throw notSet("another version was uploaded at the same time.", "Set the secret again.");
  }
  await run(
    account,
    { args: ["rollback", version, "--yes", "--message", "Workerwright: a new secret"], config: { name: worker } },
    caller,
  );
}

async function ourWorker({ appDir, env }: Target, caller: Caller) {
  const account = await accountFor({ appDir, env }, caller);
  const place = { appDir, env, account: account.id };
  const worker = readEnvironment(place).resources.findLast(({ kind }) => kind === "worker");
  if (!worker?.id || (await findResource(account, worker)) !== worker.id) {
    throw new FactoryError("input", {
      code: "not_deployed",
      message: `The app has no ${env} Worker on the account ${account.name}.`,
      hint: "Deploy it first. A first deploy asks for the secrets that it needs.",
    });
  }
  return { account, place, worker };
}

/** The names of the secrets that the live Worker has. */
export async function secretsSet(target: Target, caller: Caller): Promise<string[]> {
  const { account, worker } = await ourWorker(target, caller);
  return secretNames(account, worker.name);
}

/** Sets a secret on a Worker that we deployed, and returns the Worker's name. Wrangler alone would make one up. */
export async function setSecret({ appDir, env, name, value }: SecretRequest, caller: Caller): Promise<string> {
  const { account, place, worker } = await ourWorker({ appDir, env }, caller);
  const before = await findLive(account, worker.name);
  const isNewest = before?.version === (await newestVersion(account, worker.name));
  if (isNewest)
    await run(account, { args: ["secret", "put", name], config: { name: worker.name }, input: value }, caller);
  else
    await reissueLive(
      account,
      place,
      { worker: worker.name, live: before?.version, secrets: { [name]: value } },
      caller,
    );
  // A new secret makes a new version of the same code. A later rollback should come back to that one.
  const after = await findLive(account, worker.name);
  updateEnvironment(place, ({ releases }) => ({
    releases: releases.map((each) =>
      after && each.version === before?.version ? { ...each, version: after.version } : each,
    ),
  }));
  await commitState(appDir, `Record a new ${name} in ${env}`);
  return worker.name;
}
