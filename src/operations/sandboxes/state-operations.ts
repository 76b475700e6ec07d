import { z } from "zod";
import { bySection } from "../../bindings/table.ts";
import { FactoryError } from "../../domain/errors.ts";
import { defineOperation } from "../define.ts";
import { badCursor, dryRunInput, pageByName, pageInput, pageOf } from "../schemas.ts";
import { findPlayground } from "./registry.ts";
import { sandboxInput, seedRequestSchema, snapshotInput, snapshotViewSchema, stateSummarySchema } from "./schemas.ts";

const reads = { caller: "anyone", readOnly: true, destructive: false } as const;
const destroys = { caller: "anyone", readOnly: false, destructive: true } as const;

const replacing = z.object({ sandbox: sandboxInput, dryRun: dryRunInput("Only show the state that would be lost") });
const byBinding = z.record(z.string(), z.record(z.string(), z.unknown()));

export const sandboxStateOperations = {
  sandbox_populate: defineOperation({
    description:
      "USE WHEN you want a sandbox to hold the app's sample data. It replaces all storage, with the same state " +
      "every time. DO NOT USE WHEN you want a state that you saved: use sandbox_restore.",
    input: replacing,
    output: stateSummarySchema.extend({
      seedRequests: z.array(seedRequestSchema).describe("The first requests that made the data"),
    }),
    ...destroys,
    async run({ sandbox, dryRun }, { settings }) {
      const playground = await findPlayground(settings, sandbox);
      const seeded = dryRun ? undefined : await playground.seeded();
      if (seeded) await playground.goTo(seeded);
      return { ...(await playground.summary()), seedRequests: seeded?.seedRequests ?? [] };
    },
  }),

  sandbox_reset: defineOperation({
    description:
      "USE WHEN you want a sandbox's storage empty and everyone signed out. " +
      "DO NOT USE WHEN you want the sample data: use sandbox_populate.",
    input: replacing,
    output: stateSummarySchema,
    ...destroys,
    async run({ sandbox, dryRun }, { settings }) {
      const playground = await findPlayground(settings, sandbox);
      if (!dryRun) await playground.goTo();
      return playground.summary();
    },
  }),

  sandbox_snapshot: defineOperation({
    description:
      "USE WHEN you want a checkpoint of a sandbox: D1, KV, R2, Durable Objects, queued work, the clock and " +
      "cookies. It replaces a snapshot of that name. DO NOT USE WHEN you want to read the data: use sandbox_state.",
    input: z.object({
      sandbox: sandboxInput,
      name: snapshotInput,
      dryRun: dryRunInput("Only show what it would save"),
    }),
    output: stateSummarySchema.extend({ name: z.string(), replaces: z.boolean() }),
    ...destroys,
    async run({ sandbox, name, dryRun }, { settings }) {
      const playground = await findPlayground(settings, sandbox);
      const replaces = playground.shelf.names().includes(name);
      if (!dryRun) await playground.save(name);
      return { ...(await playground.summary()), name, replaces };
    },
  }),

  sandbox_restore: defineOperation({
    description:
      "USE WHEN you want a sandbox back at a snapshot, or want to branch from one in a second sandbox of the app. " +
      "It replaces all storage. DO NOT USE WHEN you want the sample data: use sandbox_populate.",
    input: replacing.extend({ name: snapshotInput }),
    output: stateSummarySchema,
    ...destroys,
    async run({ sandbox, name, dryRun }, { settings }) {
      const playground = await findPlayground(settings, sandbox);
      const saved = playground.shelf.find(name);
      if (!saved) {
        throw new FactoryError("input", {
          code: "snapshot_unknown",
          message: `${playground.spec.app} has no snapshot named ${name}.`,
          hint: "snapshot_list gives their names, and sandbox_snapshot makes one.",
        });
      }
      if (!dryRun) await playground.goTo(saved);
      return playground.summary();
    },
  }),

  snapshot_list: defineOperation({
    description:
      "USE WHEN you need the names of the snapshots of a sandbox's app. " +
      "DO NOT USE WHEN you know the name: use sandbox_restore.",
    input: z.object({ sandbox: sandboxInput, ...pageInput }),
    output: pageOf(snapshotViewSchema),
    ...reads,
    async run({ sandbox, ...page }, { settings }) {
      const { shelf } = await findPlayground(settings, sandbox);
      const { items: names, nextCursor } = pageByName(shelf.names(), String, page);
      const items = names.flatMap((name) => {
        const saved = shelf.find(name);
        return saved ? { name, digest: saved.digest, savedAt: saved.savedAt } : [];
      });
      return { items, nextCursor };
    },
  }),

  sandbox_state: defineOperation({
    description:
      "USE WHEN you want everything that a sandbox's app has stored, by binding. " +
      "DO NOT USE WHEN you want some rows of a large database: use sandbox_query.",
    input: z.object({ sandbox: sandboxInput }),
    output: stateSummarySchema.extend(bySection(() => byBinding)),
    ...reads,
    async run({ sandbox }, { settings }) {
      const playground = await findPlayground(settings, sandbox);
      const dump = await playground.use((world) => world.dump());
      return { ...(await playground.summary(dump)), ...dump };
    },
  }),

  sandbox_query: defineOperation({
    description:
      "USE WHEN you want rows from a sandbox's D1 database, by one SELECT statement. " +
      "DO NOT USE WHEN you want to change data: use sandbox_request.",
    input: z.object({ sandbox: sandboxInput, sql: z.string().min(1), ...pageInput }),
    output: pageOf(z.record(z.string(), z.unknown())),
    ...reads,
    async run({ sandbox, sql, limit, cursor = "0" }, { settings }) {
      if (!/^\d+$/.test(cursor)) throw badCursor(cursor);
      const playground = await findPlayground(settings, sandbox);
      const rows = await playground.use((world) => world.query(sql));
      const end = Number(cursor) + limit;
      return { items: rows.slice(Number(cursor), end), nextCursor: end < rows.length ? String(end) : null };
    },
  }),
};
