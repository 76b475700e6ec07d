import { basename, join } from "node:path";
import { z } from "zod";
import { CHANGE_PATHS, renameSchema } from "../../domain/change.ts";
import type { RunRecord } from "../../domain/journal.ts";
import { modeOf } from "../../domain/mode.ts";
import type { Proof } from "../../domain/proof.ts";
import { fileChanges, textDiff } from "../../rules/change/diff.ts";
import { previousSpec, visionOf } from "../../workflows/app-state/spec-of.ts";

const strings = z.array(z.string());

export const fileChangesSchema = z.array(
  z.object({ path: z.string(), status: z.enum(["added", "changed", "removed"]) }),
);
export const visionFileSchema = z
  .object({ path: z.string(), updated: z.boolean() })
  .nullable()
  .describe("Whether the owner's own vision file was brought up to date. Null where it needed nothing");

export const changeViewSchema = z.object({
  runId: z.string(),
  request: z.string().nullable().describe("Null where the owner edited the vision"),
  path: z.enum(CHANGE_PATHS).nullable().describe("Null until the change is sorted"),
  summary: z.string(),
  longerWay: z.string().nullable().describe("Why a look or a bug went the way of a feature"),
  renames: z.array(renameSchema),
  visionDiff: z.string(),
  visionFile: visionFileSchema,
  files: fileChangesSchema.describe("Outside spec/, once the change is released"),
  pictures: z.array(
    z.object({
      scenario: z.string(),
      name: z.string(),
      viewport: z.string(),
      before: z.string().nullable(),
      after: z.string().nullable(),
    }),
  ),
  reused: z.object({ scenarios: strings, probes: strings }).describe("Results of an earlier run that still stood"),
});
export type ChangeView = z.infer<typeof changeViewSchema>;

/** Each picture of the earlier version with its twin, then those of the scenarios that are new. */
function picturesOf(record: RunRecord, proof: Proof | undefined): ChangeView["pictures"] {
  const inRun = (file: string): string => join(record.dir, "screenshots", basename(file));
  const before = record.events.findLast((event) => event.type === "change.pictured")?.before ?? [];
  const after = (proof?.scenarios ?? []).flatMap(({ id, screenshots }) =>
    screenshots.map((each) => ({ ...each, scenario: id })),
  );
  const old = previousSpec(record)?.scenarios.map(({ id }) => id) ?? [];
  const pairs = before.map(({ file, ...picture }) => {
    const twin = after.find((each) => `before-${basename(each.file)}` === basename(file));
    return { ...picture, before: inRun(file), after: twin ? inRun(twin.file) : null };
  });
  const fresh = after.filter(({ scenario }) => !old.includes(scenario));
  return [...pairs, ...fresh.map(({ file, ...picture }) => ({ ...picture, before: null, after: inRun(file) }))];
}

export function changeView(record: RunRecord): ChangeView | null {
  const [previous, vision] = [previousSpec(record), visionOf(record)];
  if (!previous || !vision || modeOf(record) !== "change") return null;
  const { asked, sorted, releases, folder, published } = record.run;
  const release = releases.at(-1);
  const proof = release && record.json<Proof>(release.proof);
  const saved = record.events.findLast((event) => event.type === "vision.saved");
  return {
    runId: record.id,
    request: asked?.text ?? null,
    path: sorted?.path ?? null,
    summary: sorted?.summary ?? "",
    longerWay: sorted?.longerWay ?? null,
    renames: sorted?.renames ?? [],
    visionDiff: textDiff(previous.vision.text, vision.text, 1),
    visionFile: saved ? { path: vision.path, updated: saved.updated } : null,
    files:
      folder && published
        ? fileChanges(folder.base, published.tree).filter(({ path }) => !path.startsWith("spec/"))
        : [],
    pictures: picturesOf(record, proof),
    reused: { scenarios: proof?.reused?.scenarios.toSorted() ?? [], probes: proof?.reused?.probes.toSorted() ?? [] },
  };
}
