import { resolve } from "node:path";
import { releasesInUse, settledOnCloudflare } from "../../cloudflare/deploy/state.ts";
import { entryFiles } from "../../cloudflare/scaffold/scaffold.ts";
import type { Code } from "../../domain/codes/code.ts";
import { FactoryError } from "../../domain/errors.ts";
import { isMigration } from "../../domain/migrations.ts";
import type { Settings } from "../../domain/settings.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { inScratchFolder } from "../../proof/tools.ts";
import type { FileChange } from "../../rules/change/diff.ts";
import { pathsThatDiffer, revert } from "../../rules/change/revert.ts";
import { formatLineRecord, LINE_RECORD, linesOf, recordLines } from "../../rules/work/line-record.ts";
import { readAppSpec, specFiles } from "../../store/app/spec.ts";
import { writeFiles } from "../../store/files/trees.ts";
import { type AppRepo, openAppRepo } from "../../store/git/app-repo.ts";
import { type ReleasedChange, releasedChanges, undoMessage } from "../../store/git/history.ts";
import { lockApp } from "../../store/runs/locks.ts";
import { mayRewriteVision, rewriteVision } from "../../store/vision/owners-copy.ts";
import { pick } from "../app-state/trees.ts";

type Contents = Record<string, Uint8Array>;

export type Undone = {
  undone: Pick<ReleasedChange, "runId" | "summary">;
  commit: string | null;
  files: FileChange[];
  keptMigrations: string[];
  visionFile: { path: string; updated: boolean } | null;
  notes: string[];
};

const refusal = (code: Code, message: string, hint: string): FactoryError =>
  new FactoryError(code === "nothing_to_undo" ? "input" : "failed", { code, message, hint });

const ASK_INSTEAD = "Ask for the earlier behaviour with `workerwright change`, which rehearses the upgrade.";

const encoded = (files: Record<string, string>): Contents =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, Buffer.from(text)]));

const specIn = (files: Contents): Promise<AppSpec> =>
  inScratchFolder(async (dir) => {
    writeFiles(
      dir,
      pick(files, (path) => path.startsWith("spec/")),
    );
    return readAppSpec(dir);
  });

/** The earlier code can be left on a schema that has only grown, and on no store that it never had. */
function assertCanGoBack(
  earlier: AppSpec,
  later: AppSpec,
  kept: readonly string[],
  classTags: readonly string[],
): void {
  const newClasses = later.classMigrations.slice(earlier.classMigrations.length);
  if (newClasses.some(({ tag }) => classTags.includes(tag)))
    throw refusal(
      "undo_unsafe",
      "The change added or removed a Durable Object class, and is deployed. Nothing was changed.",
      ASK_INSTEAD,
    );
  if (kept.length === 0) return;
  const columnsOf = ({ blueprint }: AppSpec): string[] =>
    blueprint.tables.flatMap(({ name, columns }) => columns.map((column) => `${name}.${column.split(" ")[0]}`));
  const hasDatabase = ({ blueprint }: AppSpec): boolean => blueprint.bindings.some(({ kind }) => kind === "d1");
  const lost = columnsOf(earlier).filter((column) => !columnsOf(later).includes(column));
  if (lost.length === 0 && hasDatabase(earlier) === hasDatabase(later)) return;
  const why =
    lost.length > 0
      ? `has dropped ${lost.join(", ")}, which the earlier code needs`
      : "is for a database that the earlier code lacks";
  throw refusal("undo_unsafe", `The deployed migration ${kept.join(", ")} ${why}. Nothing was changed.`, ASK_INSTEAD);
}

/** The blueprint must describe the tables as the kept migrations leave them. */
function onLaterSchema(files: Contents, earlier: AppSpec, later: AppSpec): Contents {
  const blueprint = { ...earlier.blueprint, tables: later.blueprint.tables };
  const migrations = Object.entries(pick(files, isMigration)).map(([path, bytes]) => [
    path,
    Buffer.from(bytes).toString(),
  ]);
  const spec = pick(specFiles({ ...earlier, blueprint }), (path) => path === "spec/blueprint.json");
  return { ...files, ...encoded({ ...spec, ...entryFiles(blueprint, Object.fromEntries(migrations)) }) };
}

/** The app's files without the change. */
async function withoutChange(repo: AppRepo, appDir: string, change: ReleasedChange, now: Contents) {
  const [before, after] = await Promise.all([repo.readCommit(change.before), repo.readCommit(change.commit)]);
  const settled = settledOnCloudflare(appDir);
  const live = await Promise.all(
    releasesInUse(appDir).map(async ({ commit }) => ((await repo.has(commit)) ? repo.readCommit(commit) : {})),
  );
  // A Durable Object's migration is applied by the code that ships it, so only a release shows it.
  const isDeployed = (path: string): boolean =>
    live.some((files) => path in files) || settled.migrations.some((name) => path === `migrations/${name}`);
  const kept = Object.keys(after).filter((path) => isMigration(path) && !(path in before) && isDeployed(path));
  const reverted = revert({ before, after, now }, (path) => path === LINE_RECORD || kept.includes(path));
  if (reverted.clashes.length > 0) {
    throw refusal(
      "undo_clash",
      `You have since edited what the change wrote in ${reverted.clashes.join(", ")}. Nothing was changed.`,
      "Take back your edit there and undo again, or ask for the earlier behaviour with `workerwright change`.",
    );
  }
  const [earlier, later] = [await specIn(reverted.files), readAppSpec(appDir)];
  assertCanGoBack(earlier, later, kept, settled.classTags);
  const files = kept.length > 0 ? onLaterSchema(reverted.files, earlier, later) : reverted.files;
  const isAsProven = pathsThatDiffer(files, before).every((path) => !/^(src|public|migrations)\/|^wrangler/.test(path));
  const record = formatLineRecord(recordLines(linesOf(files), await repo.handLines()));
  return { files: { ...files, ...encoded({ [LINE_RECORD]: record }) }, earlier, later, kept, isAsProven };
}

async function lastChange(appDir: string): Promise<{ repo: AppRepo; change: ReleasedChange }> {
  const change = (await releasedChanges(appDir)).find(({ undone }) => !undone);
  const repo = change && (await openAppRepo(appDir));
  if (change && repo && (await repo.has(change.before))) return { repo, change };
  throw refusal(
    "nothing_to_undo",
    change
      ? "This clone lacks the commit from before the last change."
      : `The history in ${appDir} holds no change to take back.`,
    change
      ? "Fetch the rest of its history with `git fetch --unshallow`."
      : "A first build cannot be undone. To alter the app, use `workerwright change`.",
  );
}

/** Takes back the last change that still stands, as a new commit. */
export async function undoChange(settings: Settings, appDir: string, { dryRun = false } = {}): Promise<Undone> {
  const release = lockApp(settings, { kind: "build", app: readAppSpec(appDir).app, appDir });
  try {
    const { repo, change } = await lastChange(appDir);
    const now = await repo.readWorkTree();
    const { files, earlier, later, kept, isAsProven } = await withoutChange(repo, appDir, change, now);
    const visionPath = resolve(settings.cwd, later.vision.path);
    let updated = mayRewriteVision(visionPath, later.vision.text);
    let commit: string | null = null;
    if (!dryRun) {
      const head = await repo.head();
      const edits = { ref: "undo", parent: head, files: now, message: "Keep hand edits", author: "user" } as const;
      const parent = (await repo.isDirty()) ? await repo.commit(edits) : head;
      // Under the user's name where no release gate has seen the result: the next deploy then proves it.
      commit = await repo.commit({
        ref: "undo",
        parent,
        files,
        message: undoMessage(change),
        author: isAsProven ? "factory" : "user",
      });
      await repo.publish(commit, Object.keys(now));
      updated = rewriteVision(visionPath, later.vision.text, earlier.vision.text);
    }
    const isFileConcerned = earlier.vision.text !== later.vision.text && later.vision.sharedText === undefined;
    return {
      undone: { runId: change.runId, summary: change.summary },
      commit,
      files: pathsThatDiffer(now, files).map((path) => ({
        path,
        status: !(path in now) ? "added" : path in files ? "changed" : "removed",
      })),
      keptMigrations: kept,
      visionFile: isFileConcerned ? { path: later.vision.path, updated } : null,
      notes: [
        ...kept.map((path) => `${path} stays, since it is deployed. What it added is left unused.`),
        ...(isFileConcerned && !updated
          ? [`${later.vision.path} was left as it is, so building it may bring the change back.`]
          : []),
        ...(isAsProven
          ? []
          : ["The result differs from any version that was proven. Check it with `workerwright verify`."]),
      ],
    };
  } finally {
    release();
  }
}
