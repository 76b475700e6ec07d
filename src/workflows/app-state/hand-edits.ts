import { isDeepStrictEqual } from "node:util";
import { FactoryError } from "../../domain/errors.ts";
import type { Journal } from "../../domain/journal.ts";
import { modeOf } from "../../domain/mode.ts";
import type { Run } from "../../domain/run.ts";
import type { Tree, TreeChanges } from "../../domain/spec.ts";
import { mergeText } from "../../rules/work/merge-text.ts";
import { hasAppSpec, readAppSpec } from "../../store/app/spec.ts";
import type { Session } from "../engine/session.ts";
import { commitTree } from "./branch.ts";
import { withoutLibraries } from "./supplies.ts";
import { changesBetween, storeFiles, withChanges } from "./trees.ts";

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

function assertNoneLost(handLines: Record<string, string[]>): void {
  const edited = Object.keys(handLines).filter((path) => handLines[path]?.length);
  if (edited.length === 0) return;
  throw new FactoryError("failed", {
    code: "hand_edit_clash",
    message: `An unfinished build of this app has your edits in ${edited.join(", ")}, and a new build would replace them.`,
    hint: "Resume that run to keep them (see `workerwright runs`), or build under another name with --name.",
  });
}

/**
 * Takes in whatever a person has done to the app's folder since the run last looked. Their edits go into the run's
 * branch under their own name, which is how later builds know those lines for theirs.
 */
export function readHandEdits(session: Session): Promise<void> {
  return session.exclusively(async () => {
    const { journal, repo } = session;
    const { run } = journal;
    const seen = lastSeen(run);
    const tree = storeFiles(journal, await repo.readWorkTree());
    const head = await repo.head();
    const edits = changesBetween(seen?.tree ?? {}, tree);
    if (seen && seen.head === head && Object.keys(edits).length === 0) return;

    if (seen) assertNotOvertaken(run, edits);
    const merged = mergeIntoWork(journal, seen?.tree ?? {}, edits);
    const dirty = Object.keys(tree).length > 0 && (await repo.isDirty());
    const commit = dirty
      ? await commitTree(session, { tree, parent: head, message: "Keep hand edits", author: "user" })
      : head;
    // What an unfinished first build left behind is no base for a new one.
    const startsOver = !seen && modeOf(journal) === "new";
    const handLines = Object.keys(tree).length > 0 ? await repo.handLines() : {};
    if (startsOver) assertNoneLost(handLines);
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
