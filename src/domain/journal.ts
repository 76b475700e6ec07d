import type { BlobRef } from "./blob-ref.ts";
import type { EventBody, RunEvent } from "./events.ts";
import type { Run } from "./run.ts";

/** A run's log, for reading. */
export interface RunRecord {
  readonly id: string;
  /** The run's own folder. */
  readonly dir: string;
  readonly events: readonly RunEvent[];
  readonly run: Run;
  bytes(blob: BlobRef): Uint8Array;
  text(blob: BlobRef): string;
  json<Content>(blob: BlobRef): Content;
}

/** A run's log, held by its one writer. `events` and `run` follow each append. */
export interface Journal extends RunRecord {
  append(event: EventBody): RunEvent;
  put(content: string | Uint8Array): BlobRef;
  putJson(content: unknown): BlobRef;
  /** Calls the listener after each append. Returns a function that stops that. */
  subscribe(listener: (event: RunEvent) => void): () => void;
  /** Gives up the writer's lock. */
  close(): void;
}

/** The command that goes on with a run, after `workerwright`. */
export const resumeWords = ({ id, run }: RunRecord): string[] =>
  run.started.kind === "eval" ? ["eval", "--resume", id] : ["resume", id];

/** Gives up the lock when a step is refused, so that a long-lived caller does not keep the run locked. */
export function closingOnError(journal: Journal, step: () => void): void {
  try {
    step();
  } catch (error) {
    journal.close();
    throw error;
  }
}
