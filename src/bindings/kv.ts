import { z } from "zod";
import type { Resource } from "../domain/deploy.ts";
import { list, name } from "./config-fields.ts";
import { type AskAccount, defineKind } from "./kind.ts";
import { storeResource } from "./names.ts";
import { byBinding, hostName, hostService, type Simulator } from "./sandbox-parts.ts";

const PAGE = 100;
const METHODS = ["get", "getWithMetadata", "put", "delete", "list"];

const SIMULATOR: Simulator = {
  namespace: "KV",
  className: "KvObject",
  module: "kv-object.js",
  miniflareModules: { "miniflare-kv.js": "kv/namespace.worker.js" },
};

const store = (binding: string) => hostService("BlobStore", { binding, namespace: SIMULATOR.namespace });

/** The API cannot look a namespace up by its title. */
async function findNamespace(ask: AskAccount, { name, id }: Resource): Promise<string | undefined> {
  for (let page = 1; ; page += 1) {
    const listed =
      (await ask<{ id: string; title: string }[]>(`/storage/kv/namespaces?per_page=${PAGE}&page=${page}`)) ?? [];
    const found = listed.find((each) => (id ? each.id === id : each.title === name));
    if (found || listed.length < PAGE) return found?.id;
  }
}

export const kv = defineKind(
  { kv_namespaces: list(z.object({ binding: name, id: name.optional() })) },
  {
    single: false,
    holdsData: true,
    takesWrites: true,
    check: null,
    generateConfig: ({ bindings }) => ({ kv_namespaces: bindings.map(({ name }) => ({ binding: name })) }),
    type: () => "KVNamespace",
    sandbox: ({ kv_namespaces }) => ({
      app: kv_namespaces.map(({ binding }) => ({ name: binding, kvNamespace: store(binding) })),
      host: kv_namespaces.map(({ binding }) => ({ name: hostName(binding), kvNamespace: store(binding) })),
      guest: kv_namespaces.map(({ binding }) => ({ name: binding, handling: "watched", methods: METHODS })),
      simulators: kv_namespaces.length > 0 ? [SIMULATOR] : [],
    }),
    dump: {
      section: "kv",
      read: ({ kv_namespaces }, { control }) =>
        byBinding(
          kv_namespaces.map(({ binding }) => binding),
          (binding) => control<Record<string, string>>("dumpKv", { store: hostName(binding) }),
        ),
    },
    provisioning: {
      resource: {
        wanted: ({ kv_namespaces }, destination) => kv_namespaces.map((each) => storeResource("kv", destination, each)),
        find: findNamespace,
        createCommand: ["kv", "namespace", "create"],
        deleteCommand: ({ id }) => ["kv", "namespace", "delete", "--namespace-id", id, "--skip-confirmation"],
      },
      config: ({ kv_namespaces }, destination, idOf) => ({
        kv_namespaces: kv_namespaces.map((each) => ({
          binding: each.binding,
          id: idOf(storeResource("kv", destination, each)),
        })),
      }),
    },
    notes: {
      engineer: "kv",
      production:
        "Local KV shows a write at once. In production other places may see the old value for a minute or more, one key takes one write a second, and the free plan takes 1,000 writes a day.",
      readme: null,
    },
  },
);
