import { z } from "zod";
import type { BlobRef } from "./blob-ref.ts";
import type { Screenshot } from "./proof.ts";
import type { Tree } from "./spec.ts";

export const CHANGE_PATHS = ["look", "bug", "feature"] as const;
export type ChangePath = (typeof CHANGE_PATHS)[number];

const text = z.string().trim().min(1);
const names = z.array(text).default([]);

export const renameSchema = z.strictObject({ from: text, to: text });
export type Rename = z.infer<typeof renameSchema>;

/** What the sorting turn hands in. */
export const sortingSchema = z.strictObject({
  path: z.enum(CHANGE_PATHS),
  summary: text.max(72).describe("The change as a commit's subject, like: Make the header green"),
  edits: z
    .array(z.strictObject({ old: z.string(), new: z.string() }))
    .default([])
    .describe("To the vision. old occurs exactly once in it; an empty old adds a paragraph at the end"),
  renames: z.array(renameSchema).default([]).describe("Words on a page that become other words, in exact case"),
  routes: names.describe("Ids of the routes that it concerns"),
  pages: names.describe("Ids of the pages that it concerns"),
  files: names.describe("The existing files most likely to change, the likeliest first"),
  serve: names.describe("Those of the attached files that the app is to serve"),
});
export type Sorting = z.infer<typeof sortingSchema>;

export type Sorted = Omit<Sorting, "edits" | "serve"> & {
  /** Why code sent it along the path of a feature, against the sorting. */
  longerWay?: string;
};

export type ChangeEvent =
  /** `evidence` comes from outside, such as an error of the live app. `digest` stands for the request and its app. */
  | { type: "change.asked"; text: string; evidence?: string; attached: Tree; digest: string }
  /** From here on the run builds this vision, and adds the `served` files to the app. */
  | ({ type: "change.sorted"; vision: BlobRef<"Vision">; digest: string; served: Tree } & Sorted)
  /** What the earlier version's pages looked like. */
  | { type: "change.pictured"; before: (Screenshot & { scenario: string })[] }
  /** Whether the owner's own vision file now holds the change. */
  | { type: "vision.saved"; updated: boolean };
