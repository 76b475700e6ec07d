import { createHash } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import type { LoadedApp, Sandbox } from "../cloudflare/sandbox/types.ts";
import type { Blueprint } from "../domain/blueprint.ts";
import type { Rename } from "../domain/change.ts";
import { isObject } from "../domain/json.ts";
import type { CommandListener } from "../store/processes/commands.ts";
import type { ProofMemory } from "../store/proofs/memory.ts";
import type { BrowserPool } from "./browser/pool.ts";

/** `run` names who fills the memory, and `trusts` says whose results it takes from there. */
export type Remembering = {
  memory: ProofMemory;
  run: string;
  trusts(run: string): boolean;
  /** The labels that this run has renamed. */
  renames?(): readonly Rename[];
};

/** What all proofs of one prover share. */
export type ProofTools = {
  sandbox: Sandbox;
  /** Absent when the user waived the browser. */
  browser?: BrowserPool;
  onCommand?: CommandListener;
  /** Absent where everything is run, and nothing kept. */
  remembering?: Remembering | undefined;
  /** Runs work that opens a world, when there is room. The work must not queue more. */
  queue<Result>(work: () => Promise<Result>): Promise<Result>;
};

/** One loaded app, ready for scenarios. */
export type AppUnderTest = Pick<ProofTools, "browser" | "queue"> & {
  app: LoadedApp;
  blueprint: Blueprint;
  seed: string;
};

export function createQueue(signal: AbortSignal): ProofTools["queue"] {
  // A world mostly waits for the runtime, so there is room for more of them than there are cores.
  const limit: LimitFunction = pLimit(Math.min(8, 2 * availableParallelism()));
  return (work) =>
    limit(() => {
      signal.throwIfAborted();
      return work();
    });
}

export async function closing<Resource extends { close(): Promise<void> }, Result>(
  resource: Resource,
  work: (resource: Resource) => Promise<Result>,
): Promise<Result> {
  try {
    return await work(resource);
  } finally {
    await resource.close();
  }
}

export async function inScratchFolder<Result>(work: (dir: string) => Promise<Result>): Promise<Result> {
  const dir = mkdtempSync(join(tmpdir(), "workerwright-proof-"));
  try {
    return await work(dir);
  } finally {
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** An amended blueprint has its fields in another order once it has been saved and read. */
const inKeyOrder = (_key: string, value: unknown): unknown =>
  isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

/** Changes when a file outside `spec/` does, or one of the other inputs. */
export function contentKey(files: Record<string, Uint8Array>, ...inputs: unknown[]): string {
  const hash = createHash("sha256").update(JSON.stringify(inputs, inKeyOrder));
  for (const [path, bytes] of Object.entries(files)) {
    if (!path.startsWith("spec/")) hash.update(`\n${path}\n${bytes.length}\n`).update(bytes);
  }
  return hash.digest("hex");
}
