import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { loadRubrics } from "../../agents/rubrics.ts";
import type { DeployEnv } from "../../domain/deploy.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { Journal } from "../../domain/journal.ts";
import { modeFor } from "../../domain/mode.ts";
import type { Settings } from "../../domain/settings.ts";
import { assertRecordingFits, featuresOf, readRecordingHeader } from "../../models/recording.ts";
import { DEFAULT_CAPS, modelsFor } from "../../models/spec.ts";
import { APP_NAME, appNameFor } from "../../rules/vision/app-name.ts";
import { eventsBefore } from "../../rules/work/rewind.ts";
import { foreignWorker, hasAppSpec, isForeignWorker, readAppSpec } from "../../store/app/spec.ts";
import { readFolder } from "../../store/files/trees.ts";
import { openProofMemory } from "../../store/proofs/memory.ts";
import { createRun, forkRun, readRun } from "../../store/runs/runs.ts";
import { readOwnerFiles } from "../../store/vision/owner-files.ts";
import { mayRewriteVision } from "../../store/vision/owners-copy.ts";
import { visionTextIn } from "../../store/vision/vision-file.ts";
import { estimateFor, readNextVision } from "../app-state/next-vision.ts";
import { storeFiles } from "../app-state/trees.ts";

export type BuildRequest = {
  vision: string;
  specs: string[];
  /** Paths of the owner's files, such as a logo. */
  files?: string[] | undefined;
  name?: string | undefined;
  maxCostUsd?: number | undefined;
  maxTokens?: number | undefined;
  /** Draws the test values and the hidden scenarios. A replay uses its recording's instead. */
  seed?: string | undefined;
  planOnly: boolean;
  browser: boolean;
  deploy?: DeployEnv | undefined;
};

function appName({ name, vision }: BuildRequest): string {
  if (name === undefined) return appNameFor(basename(vision));
  if (APP_NAME.test(name)) return name;
  throw new FactoryError("input", {
    code: "bad_app_name",
    message: `${JSON.stringify(name)} cannot name an app.`,
    hint: `Use up to 40 lower-case letters, digits and dashes, starting with a letter, such as ${appNameFor(`${name}.md`)}.`,
  });
}

/** A folder with no spec is empty, an unfinished first build, or somebody else's. */
function assertFolderIsOurs(appDir: string): void {
  const files = Object.keys(readFolder(appDir));
  if (files.length === 0 || files.some((path) => path.startsWith("src/factory/"))) return;
  throw new FactoryError("input", {
    code: "folder_taken",
    message: isForeignWorker(appDir)
      ? foreignWorker(appDir).message
      : `${appDir} holds files that Workerwright did not make.`,
    hint: "Move that folder, or build under another name with --name.",
  });
}

/** Everything that can be wrong with the request is found here, before a run exists or a token is spent. */
export function startBuild(settings: Settings, request: BuildRequest): Journal {
  const app = appName(request);
  const appDir = join(settings.out, app);
  const previous = hasAppSpec(appDir) ? readAppSpec(appDir) : undefined;
  const vision = readNextVision(settings, request, previous);
  const files = readOwnerFiles(settings.cwd, request.files ?? [], vision);
  // A file that the app has never had needs a plan for its use, even under the same vision.
  const bringsFile = Object.keys(files).some((path) => !existsSync(join(appDir, path)));
  if (!previous) assertFolderIsOurs(appDir);
  const estimate = estimateFor(settings, modelsFor(settings).engineer, vision, previous);
  const path = resolve(settings.cwd, request.vision);
  const text = previous?.vision.sharedText === undefined ? undefined : visionTextIn(path);
  // The file lacks changes that the build has merged in. It gets them at the end, if it can be written.
  const isBehind = text !== undefined && text !== vision.text;
  const built = isBehind && !mayRewriteVision(path, text) ? { ...vision, sharedText: text } : vision;

  const journal = openRun(settings, { ...request, app, appDir }, vision.digest);
  journal.append({
    type: "vision.read",
    vision: journal.putJson(built),
    digest: vision.digest,
    mode: previous && bringsFile ? "change" : modeFor(vision.digest, previous),
    ...(Object.keys(files).length > 0 && { files: storeFiles(journal, files) }),
    ...(estimate && { estimate }),
    ...(previous && { previous: journal.putJson(previous) }),
    ...(isBehind && { ownersFile: { path, text: journal.put(text) } }),
  });
  return journal;
}

export type RunRequest = Omit<BuildRequest, "vision" | "specs" | "files" | "name">;

/** Makes the run of a build or a change. `digest` stands for what is asked, which a recording must have been made of. */
export function openRun(
  settings: Settings,
  request: RunRequest & { app: string; appDir: string },
  digest: string,
): Journal {
  const { app, appDir } = request;
  loadRubrics(settings.cwd);
  const models = modelsFor(settings);
  const recordings = [...new Set(Object.values(models))].flatMap((model) => /^replay:(.+)/.exec(model)?.[1] ?? []);
  for (const file of recordings) assertRecordingFits(file, digest);
  // What was proven under one seed says nothing of another, so an app keeps its own.
  const seed = request.seed ?? (hasAppSpec(appDir) ? openProofMemory(settings, appDir).seed() : undefined);
  return createRun(settings, {
    kind: "build",
    app,
    appDir,
    seed: recordings[0] ? readRecordingHeader(recordings[0]).seed : (seed ?? randomBytes(8).toString("hex")),
    features: featuresOf(recordings),
    settings: {
      models,
      maxCostUsd: request.maxCostUsd ?? DEFAULT_CAPS.maxCostUsd,
      maxTokens: request.maxTokens ?? DEFAULT_CAPS.maxTokens,
      planOnly: request.planOnly,
      browser: request.browser,
      ...(request.deploy && { deploy: request.deploy }),
    },
  });
}

/** Branches a new run from just before a task. The first run's log is only read. */
export function startRewind(settings: Settings, runId: string, task: string): Journal {
  const source = readRun(settings, runId);
  const { plan, started } = source.run;
  if (!plan?.tasks.some(({ id }) => id === task)) {
    throw new FactoryError("input", {
      code: "unknown_task",
      message: `Run ${source.id} has no task ${task}.`,
      hint: plan?.tasks.length
        ? `Its tasks are: ${plan.tasks.map(({ id }) => id).join(", ")}.`
        : "It has no tasks to go back to.",
    });
  }
  const { deploy, ...kept } = source.run.settings;
  const { kind, app, appDir, seed, features = [] } = started;
  return forkRun(settings, source, eventsBefore(source, plan, task), {
    kind,
    app,
    appDir,
    seed,
    features,
    settings: kept,
    rewoundFrom: { run: source.id, task },
  });
}
