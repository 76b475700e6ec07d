import { mkdirSync, mkdtempSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Manifest } from "../../domain/backup.ts";
import { FactoryError } from "../../domain/errors.ts";
import { namesIn, writeWhole, writingTo } from "../../store/files/disk.ts";
import type { Account } from "../deploy/account.ts";
import type { Caller } from "../deploy/login.ts";
import type { Deployment, Store } from "../live/deployment.ts";
import { countRows, saveDatabase } from "./d1-save.ts";
import { countKeys, saveNamespace } from "./kv.ts";
import { type Backup, backupsDir, damaged, digestOf, MANIFEST_FILE, readBackup } from "./manifest.ts";
import { countObjects, saveBucket, savedObjects } from "./r2.ts";
import { withSqlite } from "./sqlite.ts";

const KINDS = {
  d1: { save: saveDatabase, count: countRows },
  kv: { save: saveNamespace, count: countKeys },
  r2: { save: saveBucket, count: countObjects },
};

export const countHeld = (account: Account, store: Store): Promise<number> =>
  KINDS[store.kind].count({ account, store });

/** What Cloudflare's API gives no way to read. */
export function beyondBackup({ shipment, resources }: Deployment): string[] {
  const { config, spec } = shipment;
  const named = (what: string, names: string[]): string[] =>
    names.length > 0 ? [`${what} (${names.join(", ")})`] : [];
  return [
    ...named(
      "the data of Durable Objects",
      config.durable_objects.bindings.map(({ class_name }) => class_name),
    ),
    ...named(
      "messages in queues",
      resources.filter(({ kind }) => kind === "queue").map(({ name }) => name),
    ),
    ...named(
      "the values of secrets",
      spec.blueprint.secrets.map(({ name }) => name),
    ),
  ];
}

const ABANDONED_AFTER_MS = 86_400_000;

/** What a backup that was killed has left. One that is under way writes to its folder more often than once a day. */
function removeAbandoned(parent: string): void {
  for (const name of namesIn(parent).filter((each) => /^\..*\.partial-\w+$/.test(each))) {
    const changedAt = statSync(join(parent, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - changedAt > ABANDONED_AFTER_MS) rmSync(join(parent, name), { recursive: true, force: true });
  }
}

type Options = { out?: string; note?(text: string): void };

/** Saves each store into a private folder, which takes its name only once it is whole. */
export async function takeBackup(
  deployment: Deployment,
  { settings, signal }: Caller,
  { out, note }: Options = {},
): Promise<Backup> {
  const { app, env, account, known } = deployment;
  const takenAt = new Date().toISOString();
  const dir = out ?? join(backupsDir(settings, app), `${takenAt.replace(/[-:.]/g, "")}-${env}`);
  if (namesIn(dir).length > 0) {
    throw new FactoryError("input", {
      code: "backup_exists",
      message: `${dir} is not empty, and a backup replaces nothing.`,
      hint: "Name a new folder.",
    });
  }
  if (!out) removeAbandoned(dirname(dir));
  const partial = writingTo(dir, () => {
    mkdirSync(dirname(dir), { recursive: true });
    return mkdtempSync(join(dirname(dir), `.${basename(dir)}.partial-`));
  });
  try {
    // It holds users' data, which must not slip into a repository.
    writeWhole(join(partial, ".gitignore"), "*\n");
    const stores: Manifest["stores"] = [];
    for (const store of deployment.stores) {
      const { kind, name, binding } = store;
      const file = `${kind}-${name.replace(/[^\w-]/g, "_")}.sqlite`;
      note?.(`Saving ${name}…`);
      const saved = await KINDS[kind].save({ account, store, file: join(partial, file), signal });
      stores.push({ kind, name, binding, file, sha256: await digestOf(join(partial, file)), ...saved });
    }
    const commit = known.releases.at(-1)?.commit ?? null;
    const manifest: Manifest = { format: 1, app, env, takenAt, commit, stores, notHeld: beyondBackup(deployment) };
    writeWhole(join(partial, MANIFEST_FILE), `${JSON.stringify(manifest, null, 2)}\n`);
    writingTo(dir, () => renameSync(partial, dir));
    return readBackup(dir);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

/** Reads every byte, so that nothing is replaced on the strength of a backup that turns out short. */
export async function verifyBackup({ dir, manifest }: Backup): Promise<void> {
  async function verify(file: string, sha256: string): Promise<void> {
    if ((await digestOf(file).catch(() => undefined)) === sha256) return;
    throw damaged(dir, `${relative(dir, file)} is missing or has been changed.`);
  }
  for (const { kind, file, sha256 } of manifest.stores) {
    const path = join(dir, file);
    await verify(path, sha256);
    if (kind !== "r2") continue;
    await withSqlite(path, "read", async (db) => {
      for (const saved of savedObjects(db, path)) await verify(saved.file, saved.sha256);
    });
  }
}
