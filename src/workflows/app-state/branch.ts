import type { AppSpec, Tree } from "../../domain/spec.ts";
import { runBranch } from "../../store/git/branches.ts";
import type { Session } from "../engine/session.ts";
import { appTree } from "./app-tree.ts";
import { fullLineage, required, specOf } from "./spec-of.ts";
import { bytesOf, changesBetween, pick, storeFiles } from "./trees.ts";

export function commitTree(
  session: Session,
  commit: { tree: Tree; parent: string | null; message: string; author?: "factory" | "user" },
): Promise<string> {
  const { journal, repo } = session;
  const { tree, ...rest } = commit;
  return repo.commit({ ...rest, ref: `refs/heads/${runBranch(journal.id)}`, files: bytesOf(journal, tree) });
}

/** The app with all the work accepted so far. */
export function currentApp({ journal }: Session): { spec: AppSpec; tree: Tree } {
  const spec = required(specOf(journal), "blueprint");
  return { spec, tree: appTree(journal, spec, fullLineage(journal.run)) };
}

/** Commits on the branch's tip, unless that already holds exactly this tree. */
export async function commitIfChanged(
  session: Session,
  tree: Tree,
  message: string,
  parent = session.journal.run.tip,
): Promise<string> {
  const committed = parent ? storeFiles(session.journal, await session.repo.readCommit(parent)) : {};
  if (parent && Object.keys(changesBetween(committed, tree)).length === 0) return parent;
  return commitTree(session, { tree, parent, message });
}

/** The app's code. `spec/` stays as it was until the release, so that it never speaks of unproven work. */
export function codeOf({ journal }: Session, tree: Tree): Tree {
  const isSpec = (path: string): boolean => path.startsWith("spec/");
  return { ...pick(tree, (path) => !isSpec(path)), ...pick(journal.run.folder?.base ?? {}, isSpec) };
}

export const commitCode = (session: Session, tree: Tree, message: string): Promise<string> =>
  commitIfChanged(session, codeOf(session, tree), message);
