import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { FactoryError } from "../../domain/errors.ts";
import { defineOperation } from "../define.ts";
import { backupInput, findBackup } from "../deploy/request.ts";
import { appInput, findingSchema } from "../schemas.ts";
import {
  probeSchema,
  probesNotRunOf,
  probesNotRunSchema,
  requirementViewSchema,
  requirementViews,
  scenarioViewSchema,
  scenarioViews,
} from "../views/proof-view.ts";

const verificationSchema = z.object({
  app: z.string(),
  appDir: z.string(),
  passed: z.boolean(),
  seed: z.string(),
  requirements: z.array(requirementViewSchema),
  scenarios: z.array(scenarioViewSchema),
  probes: z.array(probeSchema),
  probesNotRun: probesNotRunSchema,
  findings: z.array(findingSchema),
  productionNotes: z.array(z.string()),
});
export type Verification = z.infer<typeof verificationSchema>;

export const appOperations = {
  app_verify: defineOperation({
    description:
      "USE WHEN a built app may have been edited and you need to know that it still meets its vision. It runs the " +
      "release gate with no model. DO NOT USE WHEN you want what a build proved at the time: use run_report.",
    input: z.object({
      app: appInput,
      browser: z.boolean().default(true).describe("False skips the checks that need a browser"),
      seed: z.string().min(1).optional().describe("Draws the same test values as an earlier call did"),
    }),
    output: verificationSchema,
    caller: "anyone",
    readOnly: true,
    destructive: false,
    async run({ app, browser, seed = randomBytes(8).toString("hex") }, { settings, signal, observer }) {
      const { readAppSpec, resolveAppDir } = await import("../../store/app/spec.ts");
      const dir = resolveAppDir(settings, app);
      const spec = readAppSpec(dir);
      observer.note?.(`Proving ${spec.app} in the Workers runtime…`);

      const { openProver } = await import("../../proof/prover.ts");
      const prover = openProver({ env: settings.env, browser, signal });
      const proof = await prover.verify({ dir, spec, seed }).finally(() => prover.close());
      return {
        app: spec.app,
        appDir: dir,
        passed: proof.findings.length === 0,
        seed,
        requirements: requirementViews(spec.plan.requirements, spec.vision.sentences, {
          scenarios: spec.scenarios,
          results: new Map(proof.scenarios.map(({ id, status }) => [id, status])),
          findings: proof.findings,
          review: spec.review ?? [],
        }),
        scenarios: scenarioViews(spec.scenarios, proof),
        probes: proof.probes,
        probesNotRun: probesNotRunOf(proof),
        findings: proof.findings,
        productionNotes: proof.notes,
      };
    },
  }),

  app_preview: defineOperation({
    description:
      "USE WHEN a person wants to try an app on this machine. It serves until it is interrupted. " +
      "DO NOT USE WHEN you want to know that the app works: use app_verify.",
    input: z.object({
      app: appInput,
      port: z.number().int().min(0).max(65535).optional(),
      empty: z.boolean().default(false).describe("New data starts empty, without the seed"),
      reset: z.boolean().default(false).describe("Discards the data that earlier previews stored"),
      from: backupInput.optional(),
      realCalls: z
        .array(z.string())
        .optional()
        .describe("Hosts to really call; empty for all that the blueprint names"),
    }),
    output: z.object({ url: z.string(), secrets: z.record(z.string(), z.string()) }),
    caller: "human",
    readOnly: false,
    destructive: false,
    async run({ app, from: given, ...options }, context) {
      const { settings, signal, observer } = context;
      const { foreignWorker, isForeignWorker, readAppSpec, resolveAppDir } = await import("../../store/app/spec.ts");
      const dir = resolveAppDir(settings, app);
      // A first build that got stuck has no spec yet, and is still worth looking at.
      if (!existsSync(join(dir, "wrangler.jsonc"))) readAppSpec(dir);

      const from = given === undefined ? undefined : await findBackup(readAppSpec(dir).app, given, context);
      const { openPreview } = await import("../preview/preview.ts");
      const preview = await openPreview(dir, { ...options, from, onEvent: observer.previewed }).catch((error) => {
        throw error instanceof FactoryError && error.kind === "failed" && isForeignWorker(dir)
          ? foreignWorker(dir)
          : error;
      });
      try {
        await observer.serving?.(preview.url, preview);
        if (!signal.aborted) await once(signal, "abort");
      } finally {
        await preview.close();
      }
      return { url: preview.url, secrets: preview.summary().secrets };
    },
  }),
};
