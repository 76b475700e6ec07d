import { randomUUID } from "node:crypto";
import { type Account, bodyOf, type Call, found, liveVersion, Refusal, type Routes } from "./account.ts";
import type { Runtime } from "./runtime.ts";

function added<Item>(list: Item[], key: keyof Item, item: Item, code: number): Item {
  if (list.some((each) => each[key] === item[key])) throw new Refusal(400, code, `${item[key]} already exists.`);
  list.push(item);
  return item;
}

const hexId = (): string => randomUUID().replaceAll("-", "");

function page<Item>(items: Item[], { query }: Call): Item[] {
  const size = Number(query.get("per_page") ?? 20);
  const start = (Number(query.get("page") ?? 1) - 1) * size;
  return items.slice(start, start + size);
}

const removed = <Item>(list: Item[], item: Item): Item[] => list.splice(list.indexOf(item), 1);

/** Each finds what the first part of a call's path names. */
export function finders(account: Account) {
  const { databases, namespaces, buckets, queues } = account;
  const database = ({ params: [key] }: Call) =>
    found(
      databases.find(({ uuid, name }) => key === uuid || key === name),
      7404,
      "database",
    );
  const queue = ({ params: [id] }: Call) =>
    found(
      queues.find(({ queue_id }) => queue_id === id),
      11000,
      "queue",
    );
  function bucket({ params: [name] }: Call) {
    if (!account.hasR2) throw new Refusal(403, 10042, "R2 is not enabled.");
    return found(
      buckets.find((each) => each.name === name),
      10006,
      "bucket",
    );
  }
  const namespace = ({ params: [id] }: Call) =>
    found(
      namespaces.find((each) => each.id === id),
      10013,
      "namespace",
    );
  return { database, namespace, bucket, queue };
}

export function storageRoutes(account: Account, runtime: Runtime): Routes {
  const { databases, namespaces, buckets, queues } = account;
  const { database, namespace, bucket, queue } = finders(account);
  const nameIn = async (call: Call, key = "name"): Promise<string> =>
    (await bodyOf<Record<string, string>>(call))[key] ?? "";

  return {
    "GET /d1/database": (call) => page(databases, call),
    "POST /d1/database": async (call) =>
      added(databases, "name", { uuid: randomUUID(), name: await nameIn(call), version: "production" }, 7502),
    "GET /d1/database/*": database,
    "DELETE /d1/database/*": (call) => removed(databases, database(call)),

    "GET /storage/kv/namespaces": (call) => page(namespaces, call),
    "POST /storage/kv/namespaces": async (call) =>
      added(namespaces, "title", { id: hexId(), title: await nameIn(call, "title") }, 10014),
    "DELETE /storage/kv/namespaces/*": (call) => removed(namespaces, namespace(call)),

    "POST /r2/buckets": async (call) => added(buckets, "name", { name: await nameIn(call) }, 10004),
    "GET /r2/buckets/*": bucket,
    async "DELETE /r2/buckets/*"(call) {
      const { objects } = await runtime.data(bucket(call).name, "listObjects", { limit: 1 });
      if (objects.length > 0) throw new Refusal(409, 10008, "The bucket is not empty.");
      return removed(buckets, bucket(call));
    },

    "GET /queues": ({ query }) =>
      queues.filter(({ queue_name }) => !query.has("name") || query.getAll("name").includes(queue_name)),
    "POST /queues": async (call) =>
      added(
        queues,
        "queue_name",
        { queue_id: hexId(), queue_name: await nameIn(call, "queue_name"), consumers: [] },
        11009,
      ),
    "DELETE /queues/*"(call) {
      const { queue_name, consumers } = queue(call);
      const bindings = [...account.workers.values()].flatMap((worker) => liveVersion(worker)?.bindings ?? []);
      if (consumers.length > 0 || bindings.some((each) => each.queue_name === queue_name)) {
        throw new Refusal(400, 11005, "A Worker still uses the queue.");
      }
      return removed(queues, queue(call));
    },
    "POST /queues/*/consumers": async (call) =>
      added(
        queue(call).consumers,
        "script",
        { consumer_id: hexId(), type: "worker", script: await nameIn(call, "script_name") },
        11004,
      ),
    "PUT /queues/*/consumers/*": (call) => queue(call).consumers[0],
    "DELETE /queues/*/consumers/*": (call) => queue(call).consumers.pop(),
  };
}
