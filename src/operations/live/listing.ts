import { basename } from "node:path";
import { z } from "zod";
import { defineOperation } from "../define.ts";
import { appInput, pageByName, pageInput, pageOf } from "../schemas.ts";
import { appViewSchema } from "./schemas.ts";

const reads = { caller: "anyone", readOnly: true, destructive: false } as const;

export const appListingOperations = {
  app_list: defineOperation({
    description:
      "USE WHEN you need to know which apps there are, whether each is proven, and what is live where. It reads " +
      "each app's record of deploys and does not contact Cloudflare. DO NOT USE WHEN you want their runs: use run_list.",
    input: z.object(pageInput),
    output: pageOf(appViewSchema),
    ...reads,
    async run(page, context) {
      const { appDirs, appView, runsByApp } = await import("./app-view.ts");
      const runs = runsByApp(context);
      const { items, nextCursor } = pageByName(appDirs(runs, context), (dir) => `${basename(dir)} ${dir}`, page);
      return { items: await Promise.all(items.map((dir) => appView(dir, runs, context))), nextCursor };
    },
  }),

  app_status: defineOperation({
    description:
      "USE WHEN you need one app's address, or how far its live code is behind. " +
      "DO NOT USE WHEN you do not know its name: use app_list.",
    input: z.object({ app: appInput }),
    output: appViewSchema,
    ...reads,
    async run({ app }, context) {
      const { appDirs, appView, runsByApp } = await import("./app-view.ts");
      const { hasAppSpec, readAppSpec, resolveAppDir } = await import("../../store/app/spec.ts");
      const [dir, runs] = [resolveAppDir(context.settings, app), runsByApp(context)];
      // It throws, and says why this is no app.
      if (!hasAppSpec(dir) && !appDirs(runs, context).includes(dir)) readAppSpec(dir);
      return appView(dir, runs, context);
    },
  }),
};
