import { factoryFiles, placeholderFiles } from "../../cloudflare/scaffold/scaffold.ts";
import { suppliesFor } from "../../cloudflare/supplies/supplies.ts";
import type { Journal } from "../../domain/journal.ts";
import type { Run, Work } from "../../domain/run.ts";
import type { AppSpec, Tree, TreeChanges } from "../../domain/spec.ts";
import { ancestorsOf } from "../../rules/plan/task-graph.ts";
import { mergeText } from "../../rules/work/merge-text.ts";
import { specFiles } from "../../store/app/spec.ts";
import { previousSpec } from "./spec-of.ts";
import { givenFiles } from "./supplies.ts";
import { pick, storeFiles, textsOf, withChanges } from "./trees.ts";

/** A task's accepted work: what it had fixed in the files of others, its own files, then the mend of those. */
function acceptedChanges(run: Run, task: string): TreeChanges {
  const accepted = [...run.work.values()].filter((work) => work.accepted && work.owner === task);
  const turnOf = ({ id, kind }: Work): number => (kind === "mend" ? 2 : Number(id === task));
  const inOrder = accepted.sort((a, b) => turnOf(a) - turnOf(b));
  return Object.assign({}, ...inOrder.map(({ files }) => files));
}

/** Two tasks that ran side by side may each have mended the same file. Where their lines clash, the later wins. */
function joinVersions(
  journal: Journal,
  seen: string | undefined,
  earlier: string | undefined,
  later: string | null,
): string | null {
  if (!seen || !earlier || !later || earlier === seen) return later;
  const text = mergeText(journal.text(seen), journal.text(earlier), journal.text(later));
  return text === undefined ? later : journal.put(text);
}

/** `base` with the accepted work of `lineage`, in order. */
function acceptedCode(journal: Journal, base: Tree, lineage: readonly string[]): Tree {
  const { plan } = journal.run;
  const results = new Map<string, Tree>();
  const after = (tasks: readonly string[]): Tree => {
    const tree = results.get(tasks.join()) ?? tasks.reduce(apply, base);
    results.set(tasks.join(), tree);
    return tree;
  };
  function apply(tree: Tree, task: string): Tree {
    const seen = plan?.tasks.some(({ id }) => id === task) ? after(ancestorsOf(plan, task)) : tree;
    const changes = Object.entries(acceptedChanges(journal.run, task));
    return withChanges(
      tree,
      Object.fromEntries(changes.map(([path, blob]) => [path, joinVersions(journal, seen[path], tree[path], blob)])),
    );
  }
  return after(lineage);
}

/** What the user has, less the old spec and the files that the blueprint has dropped, unless they edited those. */
function baseTree(journal: Journal, spec: AppSpec): Tree {
  const { base = {}, handLines = {} } = journal.run.folder ?? {};
  const listed = new Set(spec.blueprint.files.map(({ path }) => path));
  const dropped = previousSpec(journal)
    ?.blueprint.files.map(({ path }) => path)
    .filter((path) => !listed.has(path) && !handLines[path]?.length);
  const oldSpec = previousSpec(journal);
  const specPaths = oldSpec ? Object.keys(specFiles(oldSpec)) : [];
  return { ...pick(base, (path) => !dropped?.includes(path) && !specPaths.includes(path)), ...givenFiles(journal) };
}

/** The whole app as the tasks of `lineage` leave it. The rest of the blueprint is there as placeholders. */
export function appTree(journal: Journal, spec: AppSpec, lineage: readonly string[]): Tree {
  const code = acceptedCode(journal, baseTree(journal, spec), lineage);
  const current = textsOf(journal, code);
  const { app, plan, blueprint, classMigrations } = spec;
  const supplies = suppliesFor(blueprint, current);
  return {
    ...pick(code, (path) => !supplies.dropped.includes(path)),
    ...storeFiles(journal, {
      ...supplies.files,
      ...placeholderFiles(blueprint, current),
      ...factoryFiles({ app, summary: plan.summary, blueprint, classMigrations, current }),
      ...specFiles(spec),
    }),
  };
}
