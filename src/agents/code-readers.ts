import { z } from "zod";
import type { Files } from "../domain/spec.ts";
import { MAX_FILE_CHARS } from "../rules/code/content-policy.ts";
import { type AgentTool, agentTool, type ToolResult } from "./types.ts";

const MAX_MATCHES = 40;
const MAX_MATCH_CHARS = 200;

/** The files that an agent may read. `textOf` is undefined for any other path. */
export type Readable = { paths(): string[]; textOf(path: string): string | undefined };

export function readFile({ paths, textOf }: Readable, path: string): ToolResult {
  const content = textOf(path);
  if (content === undefined)
    return { verdict: "error", text: `There is no file ${path}. The app holds: ${paths().join(", ")}` };
  if (content.includes("\0")) return { verdict: "error", text: `${path} is not text.` };
  if (content.length <= MAX_FILE_CHARS) return { verdict: "ok", text: content || "(empty file)" };
  return { verdict: "ok", text: `${content.slice(0, MAX_FILE_CHARS)}\n(cut short; use search_files for the rest)` };
}

export function searchFiles({ paths, textOf }: Readable, text: string): ToolResult {
  const needle = text.toLowerCase();
  const matches = paths().flatMap((path) => {
    const content = textOf(path) ?? "";
    if (content.includes("\0")) return [];
    return content.split("\n").flatMap((line, index) => {
      const at = line.toLowerCase().indexOf(needle);
      const from = Math.max(0, at - MAX_MATCH_CHARS / 2);
      return at < 0 ? [] : `${path}:${index + 1}: ${line.slice(from, from + MAX_MATCH_CHARS).trim()}`;
    });
  });
  const more = matches.length > MAX_MATCHES ? [`(${matches.length - MAX_MATCHES} more; search for longer text)`] : [];
  return {
    verdict: "ok",
    text: [...matches.slice(0, MAX_MATCHES), ...more].join("\n") || "No line contains that text.",
  };
}

export const readingTools = (read: (path: string) => ToolResult, search: (text: string) => ToolResult): AgentTool[] => [
  agentTool({
    name: "read_file",
    description: "Read a file of the app.",
    input: z.object({ path: z.string() }),
    run: ({ path }) => read(path),
  }),
  agentTool({
    name: "search_files",
    description: "Find lines holding this plain text.",
    input: z.object({ text: z.string().min(1) }),
    run: ({ text }) => search(text),
  }),
];

/** For a role that reads code and writes none. It reads from memory, so no path can lead anywhere else. */
export function codeReaders(files: Files): AgentTool[] {
  const texts = new Map(Object.entries(files));
  const readable: Readable = { paths: () => [...texts.keys()].sort(), textOf: (path) => texts.get(path) };
  return readingTools(
    (path) => readFile(readable, path),
    (text) => searchFiles(readable, text),
  );
}
