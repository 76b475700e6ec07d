import { z } from "zod";
import { list, name } from "./config-fields.ts";
import { type Destination, defineKind } from "./kind.ts";
import { resourceName, storeResource } from "./names.ts";
import { byBinding, hostName, hostService, type Simulator } from "./sandbox-parts.ts";

/** `text` is the start of the object, where it is text. */
type StoredObject = { size: number; sha256: string; text: string };

const METHODS = ["get", "head", "put", "delete", "list"];

const SIMULATOR: Simulator = {
  namespace: "R2",
  className: "R2BucketObject",
  module: "miniflare-r2.js",
  miniflareModules: { "miniflare-r2.js": "r2/bucket.worker.js" },
  miniflareExtensions: { "miniflare:zod": "shared/zod.worker.js" },
};

const bucket = z.object({ binding: name, bucket_name: name.optional() });

const store = (binding: string) => hostService("BlobStore", { binding, namespace: SIMULATOR.namespace });

const resourceOf = ({ binding, bucket_name }: z.infer<typeof bucket>, destination: Destination) =>
  storeResource("r2", destination, { binding, name: bucket_name });

export const r2 = defineKind(
  { r2_buckets: list(bucket) },
  {
    single: false,
    holdsData: true,
    takesWrites: true,
    check: null,
    generateConfig: ({ app, bindings }) => ({
      r2_buckets: bindings.map(({ name }) => ({ binding: name, bucket_name: resourceName(app, name) })),
    }),
    type: () => "R2Bucket",
    sandbox: ({ r2_buckets }) => ({
      app: r2_buckets.map(({ binding }) => ({ name: binding, r2Bucket: store(binding) })),
      host: r2_buckets.map(({ binding }) => ({ name: hostName(binding), r2Bucket: store(binding) })),
      guest: r2_buckets.map(({ binding }) => ({ name: binding, handling: "watched", methods: METHODS })),
      simulators: r2_buckets.length > 0 ? [SIMULATOR] : [],
    }),
    dump: {
      section: "r2",
      read: ({ r2_buckets }, { control }) =>
        byBinding(
          r2_buckets.map(({ binding }) => binding),
          (binding) => control<Record<string, StoredObject>>("dumpR2", { store: hostName(binding) }),
        ),
    },
    provisioning: {
      resource: {
        wanted: ({ r2_buckets }, destination) => r2_buckets.map((each) => resourceOf(each, destination)),
        find: async (ask, { name }) => (await ask<{ name: string }>(`/r2/buckets/${encodeURIComponent(name)}`))?.name,
        createCommand: ["r2", "bucket", "create"],
        deleteCommand: ({ name }) => ["r2", "bucket", "delete", name],
      },
      config: ({ r2_buckets }, destination) => ({
        r2_buckets: r2_buckets.map((each) => ({
          binding: each.binding,
          bucket_name: resourceOf(each, destination).name,
        })),
      }),
    },
    notes: {
      engineer: "r2",
      production: "R2 must be switched on for the Cloudflare account before the first deploy.",
      readme: null,
    },
  },
);
