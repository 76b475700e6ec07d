import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { SIDES, vendoredSchema } from "../../domain/catalogue.ts";
import { defineOperation } from "../define.ts";
import { appInput } from "../schemas.ts";

export const libraryOperations = {
  library_add: defineOperation({
    description:
      "USE WHEN a person wants an npm package in an app, and the catalogue lacks it. It is bundled under vendor/ and " +
      "committed. DO NOT USE WHEN the catalogue has a library for the job: ask for the feature with run_start.",
    input: z.object({
      app: appInput,
      package: z.string().min(1).describe("NAME or NAME@VERSION"),
      for: z.enum(SIDES).default("both").describe("Who imports it"),
    }),
    output: z.object({
      app: z.string(),
      name: z.string(),
      version: z.string(),
      files: z.array(vendoredSchema),
      warnings: z.array(z.string()),
    }),
    caller: "human",
    readOnly: false,
    destructive: false,
    async run({ app, package: wanted, for: side }, { settings, signal, observer }) {
      const { readAppSpec, resolveAppDir } = await import("../../store/app/spec.ts");
      const appDir = resolveAppDir(settings, app);
      // A first build that waits for this very package has a folder, and no spec yet.
      const isUnderWay = appDir === join(settings.out, basename(appDir)) && existsSync(join(appDir, ".git"));
      const name = isUnderWay ? basename(appDir) : readAppSpec(appDir).app;

      const { lockApp } = await import("../../store/runs/locks.ts");
      const { addPackage } = await import("../../cloudflare/supplies/add.ts");
      const release = lockApp(settings, { kind: "build", app: name, appDir });
      observer.note?.(`Fetching ${wanted}…`);
      return {
        app: name,
        ...(await addPackage(appDir, { wanted, side }, { env: settings.env, signal }).finally(release)),
      };
    },
  }),
};
