import { join } from "node:path";
import { z } from "zod";
import { packagePath } from "../domain/package-root.ts";
import { readIfPresent } from "../store/files/disk.ts";

const changeSchema = z.object({ over: z.string(), text: z.string(), files: z.array(z.string()).default([]) });
const listSchema = z.object({ format: z.literal(1), changes: z.record(z.string(), changeSchema) });

/** A request to the sample app that is named in `over`. */
export type SampleChange = z.infer<typeof changeSchema>;

/** By the names of their recordings. */
export function sampleChanges(root = packagePath()): Map<string, SampleChange> {
  const bytes = readIfPresent(join(root, "evals", "changes.json"));
  return new Map(bytes ? Object.entries(listSchema.parse(JSON.parse(bytes.toString())).changes) : []);
}
