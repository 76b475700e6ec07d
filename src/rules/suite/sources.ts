import { z } from "zod";
import type { Files } from "../../domain/spec.ts";
import { type SourceChange, UPGRADE_FILE, type WrittenSuite } from "../../domain/suite.ts";
import { type Draft, keyOf, listIn, type Part, partBetween, SUITE_KEYS } from "../work/draft.ts";
import { mergeText } from "../work/merge-text.ts";

export const editsSchema = z.array(z.strictObject({ path: z.string(), old: z.string().min(1), new: z.string() }));

/** Turns a part's edits into the whole files that they leave, or says why they cannot all be made. */
export function spellOutEdits(draft: Draft, { edits, ...part }: Part): Part | string {
  const parsed = editsSchema.safeParse(edits ?? []);
  if (!parsed.success) return "edits must be a list of {path, old, new}.";
  if (parsed.data.length === 0) return part;
  const files = listIn(part, "files").slice();
  const faults: string[] = [];
  for (const [index, { path, old, new: replacement }] of parsed.data.entries()) {
    const file = [...listIn(draft, "files"), ...files].findLast((item) => keyOf(item, "path") === path);
    const pieces = keyOf(file, "content")?.split(old);
    if (!pieces) faults.push(`edit ${index + 1} is for ${path}, which is not in your draft`);
    else if (pieces.length === 2) files.push({ path, content: pieces.join(replacement) });
    else faults.push(`the old text of edit ${index + 1} occurs ${pieces.length - 1} times in ${path}, not once`);
  }
  return faults.length > 0 ? `${faults.join("; ")}.` : { ...part, files };
}

export const regressionSources = ({ [UPGRADE_FILE]: _, ...sources }: Files = {}): Files => sources;

/** An amendment's part, with the changes to the tester's files that go with it. */
export type Patch = Part & { sources?: SourceChange[] };

export function suitePatch(before: WrittenSuite, after: WrittenSuite): Patch {
  const sources = sourceChanges(before.sources, after.sources);
  const part = partBetween({ scenarios: before.scenarios }, { scenarios: after.scenarios }, SUITE_KEYS);
  return sources.length > 0 ? { ...part, sources } : part;
}

const sourceChanges = (before: Files, after: Files): SourceChange[] =>
  Object.keys({ ...before, ...after })
    .filter((path) => before[path] !== after[path])
    .map((path) => ({ path, before: before[path] ?? null, after: after[path] ?? null }));

/** Two tasks that ran side by side may each have had the same file amended. Where their lines clash, the later wins. */
export function withSourceChanges(sources: Files, changes: readonly SourceChange[]): Files {
  const next = { ...sources };
  for (const { path, before, after } of changes) {
    if (after === null) delete next[path];
    else next[path] = mergeText(before ?? "", next[path] ?? "", after) ?? after;
  }
  return next;
}
