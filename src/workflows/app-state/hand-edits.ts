import { isDeepStrictEqual } from "node:util";
import { entrySource } from "../../cloudflare/scaffold/entry.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { Journal } from "../../domain/journal.ts";
import { migratedBindings } from "../../domain/migrations.ts";
import type { Run } from "../../domain/run.ts";
import type { Tree, TreeChanges } from "../../domain/spec.ts";
import { editToGeneratedFile } from "../../rules/work/generated-edits.ts";
import {
  formatLineRecord,
  LINE_RECORD,
  type LinesByFile,
  linesOf,
  parseLineRecord,
  recordLines,
} from "../../rules/work/line-record.ts";
import { mergeText } from "../../rules/work/merge-text.ts";
import { hasAppSpec, readAppSpec } from "../../store/app/spec.ts";
import type { Session } from "../engine/session.ts";
import { commitTree } from "./branch.ts";
import { previousSpec, specOf, visionOf } from "./spec-of.ts";
import { withoutLibraries } from "./supplies.ts";
import { bytesOf, changesBetween, storeFiles, withChanges } from "./trees.ts";

/** The app's folder as this run last read or wrote it. */
export function lastSeen({ folder, published }: Run): { tree: Tree; head: string | null } | undefined {
  return published && published.seq > (folder?.seq ?? 0) ? { tree: published.tree, head: published.commit } : folder;
}

function mergeFile(
  journal: Journal,
  seen: string | undefined,
  ours: string | null,
  theirs: string | null,
): string | null | undefined {
  if (ours === (seen ?? null) || ours === theirs) return theirs;
  if (!seen || ours === null || theirs === null) return undefined;
  const text = mergeText(journal.text(seen), journal.text(ours), journal.text(theirs));
  return text === undefined ? undefined : journal.put(text);
}

/** Joins a person's edits with each job's version of the same files. */
function mergeIntoWork(journal: Journal, seen: Tree, edits: TreeChanges): Record<string, TreeChanges> {
  const merged: Record<string, TreeChanges> = {};
  for (const [path, theirs] of Object.entries(edits)) {
    const writers = [...journal.run.work.values()].filter(({ files }) => path in files);
    for (const work of writers) {
      const blob = mergeFile(journal, seen[path], work.files[path] ?? null, theirs);
      // A draft that was never accepted gives way: the person may well be doing that task's work.
      if (blob !== undefined || !work.accepted) merged[work.id] = { ...merged[work.id], [path]: blob ?? theirs };
      else if (work === writers.at(-1)) {
        throw new FactoryError("failed", {
          code: "hand_edit_clash",
          message: `You and task ${work.id} have both changed the same lines of ${path}. Your folder is untouched.`,
          hint: `Undo your edit to those lines of ${path} and resume, then make it again.`,
        });
      }
    }
  }
  return merged;
}

/** Another run's release is no hand edit. Going on would put this run's older spec over it. */
function assertNotOvertaken({ started, plan }: Run, edits: TreeChanges): void {
  if (!("spec/plan.json" in edits) || !hasAppSpec(started.appDir)) return;
  if (isDeepStrictEqual(readAppSpec(started.appDir).plan, plan)) return;
  throw new FactoryError("failed", {
    code: "app_moved_on",
    message: `Another plan has been built into ${started.app} since this run last saw it. Its folder is untouched.`,
    hint: "Run build again: it starts from the app as it now stands.",
  });
}

/** A run read the spec when it began, and writes its own over it at the end. */
function assertSpecUnedited(journal: Journal, edits: TreeChanges): void {
  const { appDir, rewoundFrom } = journal.run.started;
  const began = previousSpec(journal);
  const edited = Object.keys(edits).filter((path) => /^spec\/(blueprint|scenarios\/.*)\.json$/.test(path));
  if (!began || rewoundFrom || edited.length === 0) return;
  const { blueprint, scenarios } = readAppSpec(appDir);
  if (JSON.stringify([blueprint, scenarios]) === JSON.stringify([began.blueprint, began.scenarios])) return;
  throw new FactoryError("failed", {
    code: "hand_edit_clash",
    message: `${edited.join(", ")} changed after this run had read the spec. Your folder is untouched.`,
    hint: "Run build again to start from the edited spec. Or undo the edit, resume, and make it afterwards.",
  });
}

function assertNoneLost(handLines: Record<string, string[]>): void {
  const edited = Object.keys(handLines).filter((path) => handLines[path]?.length);
  if (edited.length === 0) return;
  throw new FactoryError("failed", {
    code: "hand_edit_clash",
    message: `An unfinished build of this app has your edits in ${edited.join(", ")}, and a new build would replace them.`,
    hint: "Resume that run to keep them (see `workerwright runs`), or build under another name with --name.",
  });
}

function assertNoneOverwritten(journal: Journal, files: Record<string, Uint8Array>, handLines: LinesByFile): void {
  const { appDir } = journal.run.started;
  if (Object.keys(files).length === 0) return;
  const blueprint = hasAppSpec(appDir) ? readAppSpec(appDir).blueprint : specOf(journal)?.blueprint;
  const fault =
    blueprint &&
    editToGeneratedFile({
      lines: linesOf(files),
      handLines,
      record: parseLineRecord(files[LINE_RECORD]),
      entry: entrySource(blueprint, migratedBindings(blueprint, Object.keys(files))),
      vision: visionOf(journal)?.text ?? "",
    });
  if (fault) throw new FactoryError("failed", fault);
}

/** Takes in whatever a person has done to the app's folder since the run last looked, on the run's branch. */
export function readHandEdits(session: Session): Promise<void> {
  return session.exclusively(async () => {
    const { journal, repo } = session;
    const { run } = journal;
    const seen = lastSeen(run);
    const files = await repo.readWorkTree();
    const tree = storeFiles(journal, files);
    const isEmpty = Object.keys(tree).length === 0;
    const head = await repo.head();
    // A folder that was deleted, or cloned anew, lacks this run's branch. The work is in the log, and is committed again.
    const lostBranch = run.tip !== null && !(await repo.has(run.tip));
    const edits = lostBranch && isEmpty ? {} : changesBetween(seen?.tree ?? {}, tree);
    if (seen && seen.head === head && Object.keys(edits).length === 0 && !lostBranch) return;

    if (seen) {
      assertNotOvertaken(run, edits);
      assertSpecUnedited(journal, edits);
    }
    const handLines = isEmpty ? {} : await repo.handLines();
    // What an unfinished first build left behind is no base for a new one.
    const startsOver = !seen && !run.vision?.previous;
    if (startsOver) assertNoneLost(handLines);
    else assertNoneOverwritten(journal, files, handLines);
    const merged = mergeIntoWork(journal, seen?.tree ?? {}, edits);
    const dirty = !isEmpty && (await repo.isDirty());
    const commit = dirty
      ? await commitTree(session, { tree, parent: head, message: "Keep hand edits", author: "user" })
      : head;
    const base = startsOver ? {} : withChanges(run.folder?.base ?? {}, edits);
    journal.append({
      type: "folder.read",
      tree,
      head,
      base,
      commit,
      handLines: withoutLibraries(journal, handLines),
      merged,
    });
  });
}

/** The tree with a record of which of its lines are the factory's, for later builds to tell a person's by. */
export function withLineRecord(journal: Journal, tree: Tree): Tree {
  const record = recordLines(linesOf(bytesOf(journal, tree)), journal.run.folder?.handLines);
  return { ...tree, [LINE_RECORD]: journal.put(Buffer.from(formatLineRecord(record))) };
}
