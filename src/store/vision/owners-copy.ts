import { readFileSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import { packagePath } from "../../domain/package-root.ts";
import { writeWhole } from "../files/disk.ts";
import { visionTextIn } from "./vision-file.ts";

/** Whether the file still says this, and is the owner's. The samples are ours, and recordings rest on them. */
export const mayRewriteVision = (path: string, expected: string): boolean =>
  visionTextIn(path) === expected && dirname(realpathSync(path)) !== realpathSync(packagePath("vision-docs"));

/** Brings the owner's vision file up to date, unless they have changed it. True if it then holds `text`. */
export function rewriteVision(path: string, expected: string, text: string): boolean {
  if (visionTextIn(path) === text) return true;
  if (!mayRewriteVision(path, expected)) return false;
  const file = realpathSync(path);
  const lineEnd = readFileSync(file).includes("\r\n") ? "\r\n" : "\n";
  try {
    writeWhole(file, text.replaceAll("\n", lineEnd), statSync(file).mode);
    return true;
  } catch (error) {
    // The app's own copy holds the change, and the result says that this one does not.
    if (error instanceof FactoryError) return false;
    throw error;
  }
}
