import type { LoadedApp } from "../../cloudflare/sandbox/types.ts";
import { entryFiles } from "../../cloudflare/scaffold/scaffold.ts";
import { allEnded } from "../../domain/all-ended.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import { objectBindingOf } from "../../domain/migrations.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { AppSpec, Files } from "../../domain/spec.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { needsBrowser } from "../../rules/scenario/uses.ts";
import { type FileContents, writeFiles } from "../../store/files/trees.ts";
import { startFinding } from "../report.ts";
import { runScenario } from "../scenario/runner.ts";
import { type AppUnderTest, closing, inScratchFolder, type ProofTools } from "../tools.ts";
import { migrationsOf } from "./migrations.ts";

/** The earlier version with the `added` migrations. Its objects apply theirs even if they had none before. */
export function withNewSchema(blueprint: Blueprint, old: Record<string, Uint8Array>, added: Files): FileContents {
  const forObjects = Object.keys(added).some(objectBindingOf);
  return { ...old, ...added, ...(forObjects && entryFiles(blueprint, { ...migrationsOf(old), ...added })) };
}

/**
 * Why the earlier code fails on the new schema, where it runs during a deploy and after a rollback.
 * `files` is the earlier version with the new migrations added.
 */
export function oldCodeBreaks(
  tools: ProofTools,
  old: AppUnderTest,
  spec: AppSpec,
  files: FileContents,
): Promise<string[]> {
  const reasonFor = async (scenario: Scenario, migrated: LoadedApp): Promise<string[]> => {
    const { failure } = await runScenario(scenario, { ...old, app: migrated });
    // What already failed on its own schema is not the migration's doing.
    if (!failure || (await runScenario(scenario, old)).status !== "passed") return [];
    const cause = [failure.summary, ...failure.log.slice(-1)].join(" ").replace(/\s+/g, " ");
    return [`${scenario.id} fails at step ${failure.step}: ${clip(cause, 300)}`];
  };
  return inScratchFolder(async (dir) => {
    writeFiles(dir, files);
    let migrated: LoadedApp;
    try {
      migrated = await tools.sandbox.load(dir);
    } catch (error) {
      return [`It does not start: ${startFinding(error).message}`];
    }
    return closing(migrated, async () => {
      const scenarios = spec.scenarios.filter((scenario) => scenario.kind !== "upgrade" && !needsBrowser(scenario));
      return (await allEnded(scenarios.map((scenario) => tools.queue(() => reasonFor(scenario, migrated))))).flat();
    });
  });
}
