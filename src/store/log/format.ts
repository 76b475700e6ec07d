import { hash } from "node:crypto";
import { basename, join } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import { LOG_FORMAT, type RunEvent, type RunStatus } from "../../domain/events.ts";
import { readIfPresent } from "../files/disk.ts";

// A line is the event's JSON with a last member, `hash`: the SHA-256 of the previous line's hash followed by the
// JSON without that member. The hash covers the text as written, so nothing depends on the order of keys.

const HASH_KEY = ',"hash":"';
const SUFFIX_LENGTH = HASH_KEY.length + 64 + '"}'.length;

export const logPath = (runDir: string): string => join(runDir, "events.jsonl");

export const chainHash = (previous: string, json: string): string => hash("sha256", previous + json);

export const joinLine = (json: string, lineHash: string): string => `${json.slice(0, -1)}${HASH_KEY}${lineHash}"}\n`;

export type Line = { event: RunEvent; json: string; hash: string };

/** Undefined when the line is not an event. Its hash is empty when it is not where the writer puts it. */
export function parseLine(line: string): Line | undefined {
  const cut = line.length - SUFFIX_LENGTH;
  const hashed = cut > 0 && line.startsWith(HASH_KEY, cut) && line.endsWith('"}');
  const json = hashed ? `${line.slice(0, cut)}}` : line;
  try {
    const event = JSON.parse(json);
    if (typeof event.seq !== "number" || typeof event.type !== "string") return undefined;
    return { event, json, hash: hashed ? line.slice(cut + HASH_KEY.length, -2) : "" };
  } catch {
    return undefined;
  }
}

/** The complete lines in `bytes`, and the bytes that they take. What follows is torn, or still being written. */
export function wholeLines(bytes: Buffer): { lines: string[]; length: number } {
  const lines: string[] = [];
  let length = 0;
  for (let end = bytes.indexOf(0x0a); end !== -1; end = bytes.indexOf(0x0a, length)) {
    lines.push(bytes.toString("utf8", length, end));
    length = end + 1;
  }
  return { lines, length };
}

export function refuseNewerFormat(runDir: string, first: RunEvent): void {
  if (first.type !== "run.started" || !(first.format > LOG_FORMAT)) return;
  throw new FactoryError("input", {
    code: "log_too_new",
    message: `Run ${basename(runDir)} has log format ${first.format}; this Workerwright reads format ${LOG_FORMAT}.`,
    hint: "Upgrade Workerwright to read this run.",
  });
}

export function damagedLog(runDir: string, detail: string): FactoryError {
  const id = basename(runDir);
  return new FactoryError("failed", {
    code: "log_damaged",
    message: `The log of run ${id} is damaged. ${detail}`,
    hint: `\`workerwright log ${id} --verify\` lists the damage. Restore the run's folder, or start a new build.`,
  });
}

/** Where the log ended when its writer last closed it. A chain alone cannot show that its tail was cut off. */
export type LogEnd = { format: typeof LOG_FORMAT; seq: number; hash: string; status: RunStatus };

export const logEndPath = (runDir: string): string => join(runDir, "end.json");

export function readLogEnd(runDir: string): LogEnd | undefined {
  try {
    return JSON.parse(readIfPresent(logEndPath(runDir))?.toString() ?? "") ?? undefined;
  } catch {
    return undefined;
  }
}
