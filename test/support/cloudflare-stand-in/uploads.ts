import { randomUUID } from "node:crypto";
import type { ClassMigration } from "../../../src/domain/spec.ts";
import {
  type Account,
  type Binding,
  found,
  liveVersion,
  queuesReadBy,
  Refusal,
  type Version,
  type Worker,
} from "./account.ts";

type Metadata = {
  main_module: string;
  bindings: Binding[];
  keep_bindings?: string[];
  compatibility_date: string;
  compatibility_flags?: string[];
  annotations?: Record<string, string>;
  migrations?: { old_tag?: string; new_tag: string; steps: Omit<ClassMigration, "tag">[] };
  observability?: unknown;
  assets?: { jwt: string };
};

function isOnAccount({ type, database_id, namespace_id, bucket_name, queue_name }: Binding, account: Account): boolean {
  if (type === "d1") return account.databases.some(({ uuid }) => uuid === database_id);
  if (type === "kv_namespace") return account.namespaces.some((each) => each.id === namespace_id);
  if (type === "r2_bucket") return account.buckets.some(({ name }) => name === bucket_name);
  return type !== "queue" || account.queues.some((each) => each.queue_name === queue_name);
}

/** Deletions are checked against the version that is live, not against the steps before them. */
function classesAfter({ migrations, bindings }: Metadata, live: Version | undefined, entry: string): string[] {
  const steps = migrations?.steps ?? [];
  const deleted = steps.flatMap(({ deleted_classes = [] }) => deleted_classes);
  for (const name of deleted) {
    if (!live?.classes.includes(name)) throw new Refusal(400, 10074, `The class ${name} was not exported before.`);
    if ([...live.bindings, ...bindings].some(({ class_name }) => class_name === name)) {
      throw new Refusal(400, 10061, `The class ${name} cannot be deleted while a binding refers to it.`);
    }
  }
  const added = steps.flatMap(({ new_sqlite_classes = [] }) => new_sqlite_classes);
  const twice = added.find((name) => live?.classes.includes(name));
  if (twice) throw new Refusal(400, 10074, `The class ${twice} exists already.`);
  const classes = [...(live?.classes ?? []), ...added].filter((name) => !deleted.includes(name));
  const lost = classes.find((name) => !new RegExp(`^export \\{.*\\b${name} \\}`, "m").test(entry));
  if (lost) throw new Refusal(400, 10064, `The script does not export the class ${lost}.`);
  return classes;
}

export function requireQueueHandler(version: Version, account: Account, name: string): void {
  if (queuesReadBy(account, name).length === 0 || /^ {2}queue: /m.test(version.modules[version.main] ?? "")) return;
  throw new Refusal(400, 11001, "The Worker consumes a queue, and its queue handler is missing.");
}

/** A version from Wrangler's upload. Only the kinds of binding that it asks to keep carry over from the live one. */
export async function readUpload(request: Request, account: Account, name: string): Promise<Version> {
  const worker = account.workers.get(name);
  const form = await request.formData();
  const metadata = JSON.parse(String(form.get("metadata"))) as Metadata;
  const live = worker && liveVersion(worker);
  const absent = metadata.bindings.find((binding) => !isOnAccount(binding, account));
  if (absent) throw new Refusal(400, 10021, `The binding ${absent.name} names nothing on the account.`);
  if (metadata.migrations && metadata.migrations.old_tag !== live?.migrationTag) {
    throw new Refusal(412, 10079, "The Durable Object migration does not follow the live one.");
  }
  const kept = (live?.bindings ?? []).filter(
    ({ type, name }) => metadata.keep_bindings?.includes(type) && !metadata.bindings.some((each) => each.name === name),
  );
  const files = [...form].flatMap(([path, file]) => (typeof file === "string" ? [] : [[path, file] as const]));
  const manifest = metadata.assets ? found(account.manifests.get(metadata.assets.jwt), 10301, "asset upload") : {};
  const modules = Object.fromEntries(await Promise.all(files.map(async ([path, file]) => [path, await file.text()])));
  const version = {
    id: randomUUID(),
    main: metadata.main_module,
    modules,
    assets: Object.fromEntries(
      Object.entries(manifest).map(([path, { hash }]) => [path, found(account.assets.get(hash), 10302, "asset")]),
    ),
    bindings: [...kept, ...metadata.bindings],
    compatibilityDate: metadata.compatibility_date,
    compatibilityFlags: metadata.compatibility_flags ?? [],
    annotations: metadata.annotations ?? {},
    migrationTag: metadata.migrations?.new_tag ?? live?.migrationTag,
    classes: classesAfter(metadata, live, modules[metadata.main_module]),
    observability: metadata.observability,
  };
  requireQueueHandler(version, account, name);
  return version;
}

export function deployVersion(worker: Worker, id: string): { id: string } {
  const after = Date.parse(worker.deployments[0]?.created_on ?? "2026-01-01") + 1000;
  const versions = [{ version_id: id, percentage: 100 }];
  const deployment = { id: randomUUID(), created_on: new Date(after).toISOString(), versions };
  worker.deployments.unshift(deployment);
  return deployment;
}

/** A secret or a variable set outside an upload makes a new live version of the same code. */
export function setBinding(worker: Worker, binding: Binding): void {
  const live = found(liveVersion(worker), 10007, "version");
  const bindings = [...live.bindings.filter(({ name }) => name !== binding.name), binding];
  const version = { ...live, id: randomUUID(), bindings, annotations: {} };
  worker.versions.push(version);
  deployVersion(worker, version.id);
}
