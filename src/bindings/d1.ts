import { z } from "zod";
import { name } from "./config-fields.ts";
import { type Destination, defineKind } from "./kind.ts";
import { resourceName, storeResource } from "./names.ts";
import { byBinding, hostService } from "./sandbox-parts.ts";

export type StoredTable = { columns: string[]; rows: Record<string, unknown>[] };

const database = z.object({ binding: name, database_name: name.optional(), database_id: name.optional() });

const resourceOf = ({ binding, database_name, database_id }: z.infer<typeof database>, destination: Destination) =>
  storeResource("d1", destination, { binding, name: database_name, id: database_id });

export const d1 = defineKind(
  { d1_databases: z.array(database).max(1).default([]) },
  {
    single: true,
    holdsData: true,
    takesWrites: true,
    check: null,
    generateConfig: ({ app, bindings }) => ({
      d1_databases: bindings.map(({ name }) => ({ binding: name, database_name: resourceName(app, name) })),
    }),
    type: () => "D1Database",
    sandbox: ({ d1_databases }) => ({
      app: d1_databases.map(({ binding }) => ({
        name: binding,
        wrapped: {
          moduleName: "cloudflare-internal:d1-api",
          innerBindings: [{ name: "fetcher", service: hostService("Database", { binding }) }],
        },
      })),
      guest: d1_databases.map(({ binding }) => ({ name: binding, handling: "database" })),
    }),
    dump: {
      section: "d1",
      read: ({ d1_databases }, { control }) =>
        byBinding(
          d1_databases.map(({ binding }) => binding),
          () => control<Record<string, StoredTable>>("dumpTables"),
        ),
    },
    provisioning: {
      resource: {
        wanted: ({ d1_databases }, destination) => d1_databases.map((each) => resourceOf(each, destination)),
        find: async (ask, { name, id }) =>
          (await ask<{ uuid: string }>(`/d1/database/${encodeURIComponent(id ?? name)}`))?.uuid,
        createCommand: ["d1", "create"],
        deleteCommand: ({ name }) => ["d1", "delete", name, "--skip-confirmation"],
      },
      config: ({ d1_databases }, destination, idOf) => ({
        d1_databases: d1_databases.map((each) => {
          const resource = resourceOf(each, destination);
          return { binding: each.binding, database_name: resource.name, database_id: idOf(resource) };
        }),
      }),
    },
    notes: {
      engineer: "d1",
      production:
        "D1 on the free plan allows 50 queries in one request (1,000 when paid). The growth probe finds a query for each row, but a fixed number above 50 would pass here.",
      readme: null,
    },
  },
);
