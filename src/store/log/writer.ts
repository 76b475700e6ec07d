import { closeSync, fdatasyncSync, ftruncateSync, openSync, rmSync, writeSync } from "node:fs";
import { type EventBody, LOG_FORMAT, type RunEvent } from "../../domain/events.ts";
import type { Journal } from "../../domain/journal.ts";
import { applyEvent } from "../../domain/run.ts";
import { writeWhole, writingTo } from "../files/disk.ts";
import { writeBlob } from "./blobs.ts";
import type { Chain } from "./check.ts";
import { chainHash, joinLine, type LogEnd, logEndPath, logPath } from "./format.ts";
import { foldLog, recordOf } from "./reader.ts";
import { type Redactor, redactedJson } from "./redact.ts";

function encode(body: EventBody, seq: number, redact: Redactor): string {
  // A body may be an event of another log. It keeps its time, but not its number.
  return redactedJson(Object.assign({ seq, at: new Date().toISOString(), type: body.type }, body, { seq }), redact);
}

/** Writes a log's first events all at once, so that no reader meets a run that is half made. */
export function beginLog(dir: string, bodies: EventBody[], redact: Redactor): void {
  let lastHash = "";
  const lines = bodies.map((body, index) => {
    const json = encode(body, index + 1, redact);
    lastHash = chainHash(lastHash, json);
    return joinLine(json, lastHash);
  });
  writeWhole(logPath(dir), lines.join(""));
}

/** Continues a sound chain. The caller holds the locks, and `release` gives them up. */
export function continueLog(dir: string, chain: Chain, redact: Redactor, release: () => void): Journal {
  const { events } = chain;
  const run = foldLog(dir, events);
  const listeners = new Set<(event: RunEvent) => void>();
  const path = logPath(dir);
  let { lastHash, length } = chain;
  let torn = chain.tornBytes > 0;
  let closed = false;
  const file = writingTo(path, () => {
    rmSync(logEndPath(dir), { force: true });
    return openSync(path, "r+");
  });

  function write(line: Buffer): void {
    if (torn) ftruncateSync(file, length);
    torn = true; // Until the last byte is in: a full disk takes part of a line and then throws.
    for (let done = 0; done < line.length; ) done += writeSync(file, line, done, line.length - done, length + done);
    torn = false;
    length += line.length;
  }

  return {
    ...recordOf(dir, events, run),
    append(body) {
      if (closed) throw new Error(`A ${body.type} event was appended after its journal was closed.`);
      const json = encode(body, events.length + 1, redact);
      const lineHash = chainHash(lastHash, json);
      writingTo(path, () => write(Buffer.from(joinLine(json, lineHash))));
      lastHash = lineHash;
      // Parsed back, so that this process sees exactly what a later reader will.
      const event: RunEvent = JSON.parse(json);
      events.push(event);
      applyEvent(run, event);
      for (const listener of [...listeners]) listener(event);
      return event;
    },
    // Bytes are a person's own files or screenshots. They are written back, so they must stay exact.
    put: (content) => writeBlob(dir, typeof content === "string" ? redact(content) : content),
    putJson: (content) => writeBlob(dir, redactedJson(content, redact)),
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    close() {
      if (closed) return;
      closed = true;
      try {
        fdatasyncSync(file);
        const end: LogEnd = { format: LOG_FORMAT, seq: events.length, hash: lastHash, status: run.status };
        writeWhole(logEndPath(dir), JSON.stringify(end));
      } catch {
        // The note is an extra. A full disk must not keep the locks held, or hide the fault that stopped the run.
      }
      closeSync(file);
      release();
    },
  };
}
