import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { corpusFiles } from "../../bench/corpus.ts";
import { writeFiles } from "../../src/store/files/trees.ts";
import { commitAll } from "./owner.ts";

function scratchFolder(): string {
  const dir = mkdtempSync(join(tmpdir(), "workerwright-test-"));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

/** Copies a finished sample app to a folder of its name in `into`, with a repository of its own. */
export function corpusApp(name: string, into = scratchFolder()): string {
  const dir = join(into, name);
  writeFiles(dir, corpusFiles(name));
  commitAll(dir);
  return dir;
}
