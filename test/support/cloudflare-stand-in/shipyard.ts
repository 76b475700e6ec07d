import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { nextClassMigrations } from "../../../src/cloudflare/scaffold/class-migrations.ts";
import { factoryFiles } from "../../../src/cloudflare/scaffold/scaffold.ts";
import { blueprintSchema } from "../../../src/domain/blueprint.ts";
import { planSchema } from "../../../src/domain/plan.ts";
import { scenarioSchema } from "../../../src/domain/scenario.ts";
import type { AppSpec, Files } from "../../../src/domain/spec.ts";
import { type InputOf, type OperationName, runOperation } from "../../../src/operations/table.ts";
import { hasAppSpec, readAppSpec, specFiles } from "../../../src/store/app/spec.ts";
import { readFolder } from "../../../src/store/files/trees.ts";
import { openAppRepo } from "../../../src/store/git/app-repo.ts";
import { loadSettings } from "../../../src/store/settings/settings.ts";
import { WALL_VISION, wallBlueprint, wallFiles, wallPlan, wallScenarios } from "../wall-app.ts";
import { startCloudflare } from "./stand-in.ts";

export const WALL_KEY = "a-key-for-the-wall-4f7a1c";

/** What a version has instead of the wall's own. Files that it leaves out stay as they are. */
export type WallVersion = { files?: Files; blueprint?: object; plan?: object; scenarios?: object[]; author?: "user" };

function wallSpec(version: WallVersion, earlier: AppSpec | undefined): AppSpec {
  const blueprint = blueprintSchema.parse({ ...wallBlueprint, ...version.blueprint });
  const sentences = WALL_VISION.trim()
    .split("\n")
    .map((text, index) => ({ id: `S${index + 1}`, text }));
  return {
    app: "wall",
    vision: {
      path: "wall.md",
      text: WALL_VISION,
      specs: [],
      policy: "",
      digest: "",
      sentences,
      lastSentence: sentences.length,
    },
    plan: planSchema.parse({ ...wallPlan, ...version.plan }),
    blueprint,
    scenarios: (version.scenarios ?? wallScenarios).map((scenario) => scenarioSchema.parse(scenario)),
    amendments: [],
    classMigrations: nextClassMigrations(earlier?.classMigrations ?? [], blueprint),
  };
}

/** Commits a version of the wall as a build would have, without the time that a build takes. */
export async function publishWall(appDir: string, version: WallVersion = {}): Promise<string> {
  const earlier = hasAppSpec(appDir) ? readAppSpec(appDir) : undefined;
  const spec = wallSpec(version, earlier);
  const { app, plan, blueprint, classMigrations } = spec;
  const repo = await openAppRepo(appDir);
  const files = {
    ...(earlier ? readFolder(appDir) : { ...wallFiles.store, ...wallFiles.count, ...wallFiles.page }),
    ...factoryFiles({ app, summary: plan.summary, blueprint, classMigrations }),
    ...specFiles(spec),
    ...version.files,
  };
  const commit = await repo.commit({
    ref: "test",
    parent: await repo.head(),
    files,
    message: "Release",
    author: version.author,
  });
  await repo.publish(commit, []);
  return commit;
}

/** A folder that holds the built app `wall`, with settings that deploy to a stand-in of its own. */
export async function openShipyard(version?: WallVersion) {
  const dir = mkdtempSync(join(tmpdir(), "workerwright-test-"));
  const cloudflare = await startCloudflare();
  const own = Object.entries(process.env).filter(([name]) => !/^(CLOUDFLARE|WORKERWRIGHT)_/.test(name));
  const env = { ...Object.fromEntries(own), ...cloudflare.env };
  const settings = loadSettings({}, dir, env);
  const appDir = join(settings.out, "wall");
  await publishWall(appDir, version);

  const call = <Name extends OperationName>(name: Name, input: InputOf<Name>, changed: NodeJS.ProcessEnv = {}) =>
    runOperation(name, input, {
      settings: { ...settings, env: { ...settings.env, ...changed } },
      signal: new AbortController().signal,
      observer: {},
    });

  return {
    dir,
    appDir,
    env,
    settings,
    cloudflare,
    call,
    async request(environment: "staging" | "production", action: "deploy" | "rollback" = "deploy") {
      const { run } = await call(`${action}_request`, { app: "wall", env: environment, browser: false });
      if (!run) throw new Error("Only a dry run has no run.");
      return run;
    },
    /** As a person would: reads the request, types the name and gives the key. */
    async approve(runId: string, changed: Partial<InputOf<"deploy_approve">> = {}) {
      const { digest } = await call("deploy_approval", { runId });
      return call("deploy_approve", {
        runId,
        digest,
        typedName: "wall",
        by: "a test",
        secrets: { WALL_KEY },
        ...changed,
      });
    },
    async close(): Promise<void> {
      await cloudflare.close();
      rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
    },
  };
}
export type Shipyard = Awaited<ReturnType<typeof openShipyard>>;
