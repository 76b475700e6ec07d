import { squeeze, unwrap } from "../prose.ts";

/** The parts of a Markdown or plain-text document, each with its wrapped lines joined. */
export type Block =
  /** `listOnly` marks a plain line that introduces a list. It heads that list and nothing after it. */
  | { kind: "heading"; text: string; listOnly?: boolean }
  | { kind: "paragraph" | "item"; text: string }
  /** Code or a table row, which is never cut further. */
  | { kind: "whole"; text: string };

/** The blocks that start at line `at`, and the line after them. Undefined when the reader does not apply. */
type Reader = (lines: string[], at: number, last?: Block) => { blocks: Block[]; next: number } | undefined;

const HEADING = /^ {0,3}#{1,6} +(\S.*)$/;
const UNDERLINE = /^ {0,3}(={3,}|-{3,})$/;
const RULE = /^ *([-*_=])( *\1){2,}$/;
const FENCE = /^ *(`{3,}(?=[^`]*$)|~{3,})/;
const ITEM = /^ *(?:[-*+–—] +|[•◦▪‣・] *|\(?\d{1,3}[.)] +|\d{1,3}[、．）] *|[a-z]\) +)(?:\[ \] +)?/;
const TABLE_RULE = /^(?=.*\|)(?=.*-)[ |:-]+$/;

/** Nobody wraps lines this short, so such a line was ended on purpose. */
const SHORT_LINE = 40;

export function blocksOf(text: string): Block[] {
  const lines = text.split("\n").map((line) =>
    line
      .replaceAll("\t", "    ")
      .replace(/^ {0,3}(>( |$|(?=[>\p{L}])))+/u, "")
      .trimEnd(),
  );
  const blocks: Block[] = [];
  for (let at = 0; at < lines.length; ) {
    const { blocks: found, next } =
      readGap(lines, at) ??
      readFence(lines, at) ??
      readHeading(lines, at) ??
      readTable(lines, at) ??
      readIndented(lines, at, blocks.at(-1)) ??
      readProse(lines, at);
    for (const block of found) blocks.push(block);
    at = next;
  }
  return blocks.some(({ kind }) => kind === "heading") ? blocks : withPlainHeadings(blocks);
}

/** The first line from `from` on that fails `holds`, or the end. */
function skipWhile(lines: string[], from: number, holds: (line: string, at: number) => boolean): number {
  let at = from;
  while (at < lines.length && holds(lines[at] ?? "", at)) at++;
  return at;
}

function code(lines: string[]): Block {
  const margin = lines.reduce((least, line) => (line ? Math.min(least, line.search(/\S/)) : least), Infinity);
  const text = lines.map((line) => line.slice(margin)).join("\n");
  return { kind: "whole", text: text.trimEnd() };
}

const readGap: Reader = (lines, at) =>
  lines[at] === "" || RULE.test(lines[at] ?? "") ? { blocks: [], next: at + 1 } : undefined;

const readFence: Reader = (lines, at) => {
  const fence = FENCE.exec(lines[at] ?? "")?.[1];
  if (!fence) return undefined;
  const end = skipWhile(lines, at + 1, (line) => !line.trim().startsWith(fence));
  return { blocks: [code(lines.slice(at + 1, end))], next: end + 1 };
};

const readHeading: Reader = (lines, at) => {
  const line = lines[at] ?? "";
  const marked = HEADING.exec(line)?.[1];
  if (marked) return { blocks: [{ kind: "heading", text: squeeze(marked).replace(/ #+$/, "") }], next: at + 1 };
  if (ITEM.test(line) || !UNDERLINE.test(lines[at + 1] ?? "")) return undefined;
  return { blocks: [{ kind: "heading", text: squeeze(line) }], next: at + 2 };
};

const startsTable = (lines: string[], at: number): boolean =>
  Boolean(lines[at]?.includes("|")) && TABLE_RULE.test(lines[at + 1] ?? "");

/** Each row carries the column names, so that it can be cited alone. */
const readTable: Reader = (lines, at) => {
  if (!startsTable(lines, at)) return undefined;
  const cellsOf = (line = ""): string[] =>
    squeeze(line)
      .replace(/^\||\|$/g, "")
      .split(/(?<!\\)\|/)
      .map((cell) => cell.replaceAll("\\|", "|").trim());
  const columns = cellsOf(lines[at]);
  const next = skipWhile(lines, at + 2, (line) => line.includes("|"));
  const named = (cell: string, column: number): string =>
    cell && columns[column] ? `${columns[column]}: ${cell}` : cell;
  const rows = next > at + 2 ? lines.slice(at + 2, next).map((line) => cellsOf(line).map(named)) : [columns];
  return { blocks: rows.map((row) => ({ kind: "whole", text: row.filter(Boolean).join(" | ") })), next };
};

/** Indentation means code only after a paragraph that stands at the margin, or a heading. */
const readIndented: Reader = (lines, at, last) => {
  const isIndented = (line = ""): boolean => line.startsWith("    ");
  if (!last || last.kind === "item" || !isIndented(lines[at]) || ITEM.test(lines[at] ?? "")) return undefined;
  if (lines[at - 1] !== "" || isIndented(lines[at - 2])) return undefined;
  const next = skipWhile(lines, at, (line, index) => isIndented(line || lines[index + 1]));
  return { blocks: [code(lines.slice(at, next))], next };
};

function readProse(lines: string[], at: number): NonNullable<ReturnType<Reader>> {
  const first = lines[at] ?? "";
  const isItem = ITEM.test(first);
  const continues = (line: string, index: number): boolean => {
    if (line === "" || [HEADING, RULE, FENCE].some((mark) => mark.test(line)) || startsTable(lines, index))
      return false;
    const above = lines[index - 1] ?? "";
    const endedOnPurpose = above.length < SHORT_LINE;
    // A wrapped line can begin with a number that ends a sentence.
    if (ITEM.test(line))
      return !isItem && !endedOnPurpose && /^([2-9]|\d{2,})\. /.test(line) && /[\p{L},]$/u.test(above);
    return !(endedOnPurpose && /^\p{Lu}/u.test(line) && !above.endsWith(","));
  };
  const next = skipWhile(lines, at + 1, continues);
  const text = unwrap([first.replace(ITEM, ""), ...lines.slice(at + 1, next)]);
  return { blocks: [{ kind: isItem ? "item" : "paragraph", text }], next };
}

/** In a document without Markdown headings, a short unpunctuated line above a list is one. */
function withPlainHeadings(blocks: Block[]): Block[] {
  return blocks.map((block, index) => {
    const looksLikeOne = block.kind === "paragraph" && block.text.length <= 70 && !/[.!?:,;。！？：]/.test(block.text);
    return looksLikeOne && blocks[index + 1]?.kind === "item"
      ? { kind: "heading", text: block.text, listOnly: true }
      : block;
  });
}
