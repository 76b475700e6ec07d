import { stripVTControlCharacters, styleText } from "node:util";
import { commandLine } from "../../../operations/views/command-line.ts";
import type { OutputStream } from "../output.ts";

export type Tone = "good" | "bad" | "warn" | "busy" | "quiet" | "strong";

/** How text looks on one stream, and how paths and commands are typed from where the user stands. */
export type Look = {
  cwd: string;
  /** Infinite off a terminal, so that a line that is piped or logged stays one line. */
  width: number;
  paint(tone: Tone, text: string): string;
  command(...words: string[]): string;
};

const STYLES = { good: "green", bad: "red", warn: "yellow", busy: "cyan", quiet: "dim", strong: "bold" } as const;
const WIDEST = 110;

export function lookOf(stream: OutputStream, env: NodeJS.ProcessEnv, cwd: string): Look {
  const coloured = env.FORCE_COLOR ? env.FORCE_COLOR !== "0" : stream.isTTY && !env.NO_COLOR && env.TERM !== "dumb";
  return {
    cwd,
    width: stream.isTTY ? Math.min(stream.columns || 80, WIDEST) : Number.POSITIVE_INFINITY,
    paint: (tone, text) => (coloured && text ? styleText(STYLES[tone], text, { validateStream: false }) : text),
    command: (...words) => commandLine(env, ...words),
  };
}

const widthOf = (text: string): number => stripVTControlCharacters(text).length;

export const padTo = (text: string, width: number): string => text + " ".repeat(Math.max(0, width - widthOf(text)));

function wrapLine(line: string, width: number): string[] {
  const lines: string[] = [];
  let current: string | undefined;
  for (const word of line.split(" ")) {
    if (current === undefined) current = word;
    else if (widthOf(current) + 1 + widthOf(word) <= width) current += ` ${word}`;
    else {
      lines.push(current);
      current = word;
    }
  }
  return [...lines, current ?? ""];
}

/** `text` after `lead`, wrapped, with its later lines set under its first. */
export function hang(look: Look, lead: string, text: string, tone?: Tone): string {
  const indent = widthOf(lead);
  const room = Math.max(look.width - indent, 30);
  return text
    .split("\n")
    .flatMap((line) => (line.length <= room ? [line] : wrapLine(line, room)))
    .map((line, index) => (index === 0 ? lead : " ".repeat(indent)) + (tone ? look.paint(tone, line) : line))
    .map((line) => line.trimEnd())
    .join("\n");
}

/** Aligned columns. The last one wraps. */
export function table(look: Look, rows: readonly (readonly string[])[], indent = "  "): string[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  return rows.map((row) => {
    const lead = row.slice(0, -1).map((cell, column) => `${padTo(cell, widths[column] ?? 0)}  `);
    return hang(look, indent + lead.join(""), row.at(-1) ?? "");
  });
}

/** A heading and its lines, or nothing when there are none. */
export const section = (look: Look, heading: string, lines: readonly string[]): string =>
  lines.length === 0 ? "" : [look.paint("strong", heading), ...lines].join("\n");

export const bullets = (look: Look, items: readonly string[]): string[] =>
  items.map((item) => hang(look, "  - ", item));

/** Joins the blocks that are not empty, with a blank line between them. */
export const blocks = (...parts: string[]): string => parts.filter(Boolean).join("\n\n");
