import { createRequire } from "node:module";
import { allKinds } from "../../bindings/table.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import type { ClassMigration } from "../../domain/spec.ts";

/** The Worker's tests and its deploys rely on these, so a hand edit to them does not last. */
export const FIXED_SETTINGS = {
  main: "src/index.js",
  no_bundle: true,
  assets: { directory: "public", binding: "ASSETS", run_worker_first: true, html_handling: "none" },
};

/** The newest date that the installed runtime supports. Its version is `1.YYYYMMDD.n`. */
function compatibilityDate(): string {
  const fromMiniflare = createRequire(createRequire(import.meta.url).resolve("miniflare"));
  const { version } = fromMiniflare("workerd/package.json") as { version: string };
  return version.replace(/^\d+\.(\d{4})(\d\d)(\d\d)\..*$/, "$1-$2-$3");
}

export function wranglerConfig(
  app: string,
  blueprint: Blueprint,
  classMigrations: readonly ClassMigration[],
): Record<string, unknown> {
  const crons = blueprint.triggers.flatMap(({ kind, schedule }) => (kind === "cron" && schedule ? [schedule] : []));
  const bindingKeys = allKinds.flatMap(({ name, generateConfig }) => {
    const bindings = blueprint.bindings.filter(({ kind }) => kind === name);
    return Object.entries(generateConfig({ app, bindings, blueprint, classMigrations }));
  });
  const settings = {
    name: app,
    compatibility_date: compatibilityDate(),
    ...FIXED_SETTINGS,
    rules: [{ type: "ESModule", globs: ["**/*.js"] }],
    keep_vars: true,
    ...Object.fromEntries(bindingKeys),
    // Always there: Wrangler takes a missing list to mean that the deployed schedules should stay.
    triggers: { crons: [...new Set(crons)] },
  };
  return Object.fromEntries(
    Object.entries(settings).filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value !== undefined)),
  );
}
