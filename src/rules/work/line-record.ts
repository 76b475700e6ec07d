import { hash } from "node:crypto";
import { z } from "zod";
import { parseJson } from "../../domain/json.ts";

/** Tells the factory's lines from a person's. It travels with the app, so no git history is needed. */
export const LINE_RECORD = "spec/lines.json";

/** By file, the fingerprints of the lines that the factory wrote, and of all its text where it wrote every line. */
export type LineRecord = Map<string, { lines: Set<string>; whole?: string | undefined }>;

export type LinesByFile = Record<string, string[]>;

const recordSchema = z.object({
  format: z.literal(1),
  files: z.record(z.string(), z.object({ whole: z.string().optional(), lines: z.string() })),
});

/** A line whose spacing or line end alone was changed is still the same line. */
const fingerprint = (line: string): string => hash("sha256", line.replace(/\s/g, ""), "base64url").slice(0, 6);

/** Outlasts a formatter, which wraps lines anew and has its own taste in quotes, commas and semicolons. */
const wholeFingerprint = (lines: string[]): string => fingerprint(lines.join("").replace(/["',;]/g, ""));

/** The spec's JSON and the record of deploys are read back, whoever wrote them. */
const IS_DATA = /^(spec\/.*|deployments)\.json$/;

/** The lines that hold anything, of every text file that is not such data. */
export function linesOf(files: Record<string, Uint8Array>): LinesByFile {
  const texts = Object.entries(files).filter(([path, bytes]) => !IS_DATA.test(path) && !bytes.includes(0));
  const decoder = new TextDecoder();
  return Object.fromEntries(
    texts.map(([path, bytes]) => [
      path,
      decoder
        .decode(bytes)
        .split(/\r?\n/)
        .filter((line) => line.trim() !== ""),
    ]),
  );
}

export function recordLines(files: LinesByFile, handLines: LinesByFile = {}): LineRecord {
  const record: LineRecord = new Map();
  for (const [path, lines] of Object.entries(files)) {
    const theirs = new Set(Object.hasOwn(handLines, path) ? handLines[path]?.map(fingerprint) : []);
    const ours = new Set(lines.map(fingerprint).filter((print) => !theirs.has(print)));
    if (ours.size > 0)
      record.set(path, { lines: ours, whole: theirs.size === 0 ? wholeFingerprint(lines) : undefined });
  }
  return record;
}

export function formatLineRecord(record: LineRecord): string {
  const files = [...record]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([path, { whole, lines }]) => [path, { whole, lines: [...lines].join(" ") }]);
  return `${JSON.stringify({ format: 1, files: Object.fromEntries(files) }, null, 2)}\n`;
}

/** Undefined for a record that is absent or cannot be read. */
export function parseLineRecord(bytes: Uint8Array | undefined): LineRecord | undefined {
  const files = recordSchema.safeParse(parseJson(new TextDecoder().decode(bytes))).data?.files;
  return (
    files &&
    new Map(
      Object.entries(files).map(([path, { whole, lines }]) => [path, { whole, lines: new Set(lines.split(" ")) }]),
    )
  );
}

const isUntouched = (record: LineRecord, path: string, lines: string[]): boolean =>
  record.get(path)?.whole === wholeFingerprint(lines);

/** The lines that the record does not know. A new file may be a renamed one, so the lines of missing files count for it. */
export function unrecordedLines(record: LineRecord, files: LinesByFile): LinesByFile {
  const moved = new Set([...record].flatMap(([path, { lines }]) => (Object.hasOwn(files, path) ? [] : [...lines])));
  const found = Object.entries(files).map(([path, lines]): [string, string[]] => [
    path,
    isUntouched(record, path, lines)
      ? []
      : lines.filter((line) => !(record.get(path)?.lines ?? moved).has(fingerprint(line))),
  ]);
  return Object.fromEntries(found.filter(([, lines]) => lines.length > 0));
}

/** How many of a file's recorded lines it no longer has. */
export function countRemoved(record: LineRecord, path: string, lines: string[]): number {
  if (isUntouched(record, path, lines)) return 0;
  const present = new Set(lines.map(fingerprint));
  return [...(record.get(path)?.lines ?? [])].filter((print) => !present.has(print)).length;
}
