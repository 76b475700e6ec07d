import { basename, join, resolve } from "node:path";
import { z } from "zod";
import { type Manifest, manifestSchema } from "../../domain/backup.ts";
import { faultOf } from "../../domain/errors.ts";
import { defineOperation } from "../define.ts";
import { envInput, findApp } from "../deploy/request.ts";
import { appInput, badCursor, dryRunInput, faultSchema, pageInput, pageOf } from "../schemas.ts";

const backupSchema = manifestSchema.omit({ format: true }).extend({
  name: z.string().describe("Empty for a dry run"),
  dir: z.string(),
  stores: z.array(manifestSchema.shape.stores.element.omit({ file: true, sha256: true })),
});
export type BackupView = z.infer<typeof backupSchema>;

const backupView = ({ dir, manifest }: { dir: string; manifest: Manifest }): BackupView =>
  backupSchema.parse({ ...manifest, name: basename(dir), dir });

export const backupOperations = {
  app_backup: defineOperation({
    description:
      "USE WHEN a deployed app's D1, KV and R2 data should be saved to a folder on this machine. " +
      "DO NOT USE WHEN you only want to read some rows: use app_query.",
    input: z.object({
      app: appInput,
      env: envInput,
      out: z.string().min(1).optional().describe("A new folder. Left out, it goes among the app's backups"),
      dryRun: dryRunInput("Only count what would be saved"),
    }),
    output: backupSchema,
    caller: "anyone",
    readOnly: false,
    destructive: false,
    async run({ out, dryRun, ...target }, context) {
      const { beyondBackup, countHeld, takeBackup } = await import("../../cloudflare/backup/backup.ts");
      const deployment = await (await import("./open.ts")).openLive(target, context);
      const { app, env, account, known } = deployment;
      if (deployment.resources.length === 0) {
        throw (await import("../../cloudflare/live/deployment.ts")).notDeployed(env, account);
      }
      if (!dryRun) {
        const options = { out: out && resolve(context.settings.cwd, out), note: context.observer.note };
        return backupView(await takeBackup(deployment, context, options));
      }
      const counted = deployment.stores.map(async (store) => {
        const { kind, name, binding } = store;
        return { kind, name, binding, count: await countHeld(account, store), notes: [] };
      });
      const moment = { takenAt: new Date().toISOString(), commit: known.releases.at(-1)?.commit ?? null };
      return {
        name: "",
        dir: "",
        app,
        env,
        ...moment,
        stores: await Promise.all(counted),
        notHeld: beyondBackup(deployment),
      };
    },
  }),

  backup_list: defineOperation({
    description:
      "USE WHEN you need the name of one of an app's backups. The newest comes first. " +
      "DO NOT USE WHEN you want a new one: use app_backup.",
    input: z.object({ app: appInput, ...pageInput }),
    output: pageOf(backupSchema).extend({ unreadable: z.array(z.object({ name: z.string(), error: faultSchema })) }),
    caller: "anyone",
    readOnly: true,
    destructive: false,
    async run({ limit, cursor, ...input }, context) {
      const { backupNames, backupsDir, readBackup } = await import("../../cloudflare/backup/manifest.ts");
      const { app } = await findApp(input.app, context);
      const names = backupNames(context.settings, app);
      if (cursor && !names.includes(cursor)) throw badCursor(cursor);
      const later = names.slice(cursor ? names.indexOf(cursor) + 1 : 0);
      const items: BackupView[] = [];
      const unreadable = [];
      for (const name of later.slice(0, limit)) {
        try {
          items.push(backupView(readBackup(join(backupsDir(context.settings, app), name))));
        } catch (error) {
          unreadable.push({ name, error: faultOf(error) });
        }
      }
      return { items, unreadable, nextCursor: later.length > limit ? (later[limit - 1] ?? null) : null };
    },
  }),
};
