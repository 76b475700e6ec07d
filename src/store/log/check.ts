import { readFileSync } from "node:fs";
import { basename } from "node:path";
import type { RunEvent } from "../../domain/events.ts";
import { blobsOf, inspectBlob, listBlobs } from "./blobs.ts";
import { chainHash, logPath, parseLine, readLogEnd, refuseNewerFormat, wholeLines } from "./format.ts";

export type LogProblem = {
  code: "line_unreadable" | "line_edited" | "events_missing" | "out_of_order" | "blob_missing" | "blob_damaged";
  message: string;
  /** The line of `events.jsonl`, where the problem has one. */
  line?: number;
};

export type LogCheck = {
  run: string;
  ok: boolean;
  events: number;
  blobs: number;
  /** An unfinished last line is what a crash leaves. It is not damage: the next writer drops it. */
  tornBytes: number;
  problems: LogProblem[];
};

export type Chain = {
  events: RunEvent[];
  /** The events whose hash holds, with their lines. */
  sound: { event: RunEvent; line: number }[];
  lastHash: string;
  length: number;
  tornBytes: number;
  problems: LogProblem[];
};

export function readChain(dir: string): Chain {
  const bytes = readFileSync(logPath(dir));
  const { lines, length } = wholeLines(bytes);
  const chain: Chain = { events: [], sound: [], lastHash: "", length, tornBytes: bytes.length - length, problems: [] };
  let expectedSeq = 1;
  let linked = true;

  for (const [index, text] of lines.entries()) {
    const line = index + 1;
    const report = (code: LogProblem["code"], what: string) =>
      chain.problems.push({ code, line, message: `Line ${line} ${what}.` });
    const parsed = parseLine(text);
    if (!parsed) {
      report("line_unreadable", "is not an event");
      expectedSeq += 1;
      linked = false;
      continue;
    }
    const { event, json, hash } = parsed;
    refuseNewerFormat(dir, event);
    if (event.seq > expectedSeq) report("events_missing", `holds event ${event.seq}, but ${expectedSeq} was due`);
    else if (event.seq < expectedSeq) report("out_of_order", `holds event ${event.seq}, but ${expectedSeq} was due`);
    else if (chainHash(chain.lastHash, json) === hash) chain.sound.push({ event, line });
    else if (linked) report("line_edited", `(${event.type}) does not match its hash`);
    // Going on from what the line claims reports one edit once, not on every later line.
    chain.events.push(event);
    chain.lastHash = hash;
    expectedSeq = event.seq + 1;
    linked = hash !== "";
  }
  if (lines.length === 0) chain.problems.push({ code: "events_missing", message: "The log holds no events." });
  return chain;
}

export function checkLog(dir: string): LogCheck {
  // In this order, a writer that appends meanwhile cannot make the log look short, or a blob look missing.
  const end = readLogEnd(dir);
  const { events, sound, lastHash, tornBytes, problems } = readChain(dir);
  const blobs = new Set(listBlobs(dir));

  const lastSeq = events.at(-1)?.seq ?? 0;
  if (end && end.seq > lastSeq) {
    problems.push({ code: "events_missing", message: `The log ends at event ${lastSeq}, but it had ${end.seq}.` });
  } else if (end?.seq === lastSeq && end.hash !== lastHash && problems.length === 0) {
    problems.push({ code: "line_edited", message: "The chain ends in another hash than it was closed with." });
  }
  for (const blob of blobs) {
    if (inspectBlob(dir, blob) !== "damaged") continue;
    problems.push({ code: "blob_damaged", message: `The blob ${blob} does not match its hash.` });
  }
  const missing = new Set<string>();
  for (const { event, line } of sound) {
    for (const blob of blobsOf(event)) {
      if (blobs.has(blob) || missing.has(blob)) continue;
      missing.add(blob);
      problems.push({ code: "blob_missing", line, message: `Line ${line} names the blob ${blob}, which is missing.` });
    }
  }
  return {
    run: basename(dir),
    ok: problems.length === 0,
    events: events.length,
    blobs: blobs.size,
    tornBytes,
    problems,
  };
}
