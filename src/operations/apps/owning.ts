import { z } from "zod";
import { DEPLOY_ENVS } from "../../domain/deploy.ts";
import { type Settings, withModel } from "../../domain/settings.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { defineOperation } from "../define.ts";
import { detach } from "../driving/detach.ts";
import { drive } from "../driving/drive.ts";
import { steeringOperations } from "../runs/steering.ts";
import { appInput } from "../schemas.ts";
import { runViewSchema } from "../views/run-view.ts";

const { run_start } = steeringOperations;

async function openApp(app: string, settings: Settings): Promise<{ appDir: string; spec: AppSpec }> {
  const { readAppSpec, resolveAppDir } = await import("../../store/app/spec.ts");
  const appDir = resolveAppDir(settings, app);
  return { appDir, spec: readAppSpec(appDir) };
}

/** What an app's page in the dashboard reads and does, beyond the commands. */
export const ownerOperations = {
  app_read: defineOperation({
    description:
      "USE WHEN a person wants to read an app's vision as it now stands, or to find its pages. " +
      "DO NOT USE WHEN they want to know what is live: use app_status.",
    input: z.object({ app: appInput }),
    output: z.object({
      summary: z.string(),
      vision: z.object({ text: z.string(), digest: z.string(), path: z.string(), specs: z.array(z.string()) }),
      pages: z.array(z.object({ id: z.string(), path: z.string() })).describe("Those whose path has no variable part"),
      routes: z.array(z.object({ method: z.string(), path: z.string(), does: z.string() })),
      tables: z.array(z.string()),
    }),
    caller: "human",
    readOnly: true,
    destructive: false,
    async run({ app }, { settings }) {
      const { plan, vision, blueprint } = (await openApp(app, settings)).spec;
      const { text, digest, path, specs } = vision;
      return {
        summary: plan.summary,
        vision: { text, digest, path, specs: specs.map(({ name }) => name) },
        pages: blueprint.pages.filter((page) => !/[:*]/.test(page.path)).map(({ id, path }) => ({ id, path })),
        routes: blueprint.routes.map(({ method, path, does }) => ({ method, path, does })),
        tables: blueprint.tables.map(({ name }) => name),
      };
    },
  }),

  app_revise: defineOperation({
    description:
      "USE WHEN a person has edited the text that app_read gave. The app's spec files and policy stay as they are. " +
      "DO NOT USE WHEN the vision is in a file: use run_start.",
    input: run_start.input.omit({ vision: true, specs: true, files: true, name: true, seed: true }).extend({
      app: appInput,
      text: z.string().trim().min(1, "describe the app"),
      digest: z.string().describe("Of the vision that was edited"),
    }),
    output: runViewSchema,
    caller: "human",
    readOnly: false,
    destructive: false,
    async run(input, context) {
      if (input.detach) return detach("app_revise", input, context);
      const { startRevision } = await import("../../workflows/change/revise.ts");
      return drive(startRevision(withModel(context.settings, input.model), input), context);
    },
  }),

  secret_list: defineOperation({
    description:
      "USE WHEN a person wants to know which of a live app's secrets Cloudflare has. It cannot read their values. " +
      "DO NOT USE WHEN they have a value to give: use secret_set.",
    input: z.object({ app: appInput, env: z.enum(DEPLOY_ENVS) }),
    output: z.object({
      secrets: z.array(z.object({ name: z.string(), purpose: z.string(), optional: z.boolean(), isSet: z.boolean() })),
    }),
    caller: "human",
    readOnly: true,
    destructive: false,
    async run({ app, env }, context) {
      const { appDir, spec } = await openApp(app, context.settings);
      const { secretsSet } = await import("../../cloudflare/deploy/secret.ts");
      const set = await secretsSet({ appDir, env }, context);
      const secrets = spec.blueprint.secrets.map(({ name, purpose, optional = false }) => ({
        name,
        purpose,
        optional,
        isSet: set.includes(name),
      }));
      return { secrets };
    },
  }),
};
