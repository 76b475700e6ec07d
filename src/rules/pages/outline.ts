// A page's accessibility tree, as short as it can be told. Every later turn of a conversation reads it again.
import { diffComm } from "node-diff3";
import { clip } from "../scenario/matchers.ts";

const CONTAINER = /^- (rowgroup|list|listitem|paragraph|generic|group|separator|alert|status|main|strong|emphasis):?$/;
const CELL = /^- (?:cell|columnheader|rowheader)(?: "(.*)")?:?$/;
const CONTROL = /^- '?(button|link|textbox|checkbox|radio|combobox|spinbutton|img|heading)\b/;

const LINE_CHARACTERS = 160;

/** A control keeps its whole name, by which it is pressed. */
function shortLine(said: string): string {
  const line = said.replace(/^- (text: |paragraph: )?/, "").replace(/:$/, "");
  return CONTROL.test(said) || line.length <= LINE_CHARACTERS ? line : `${line.slice(0, LINE_CHARACTERS)}…`;
}

const depthOf = (line: string): number => line.search(/\S/);

/** A row's name holds the text of its cells, and a cell's that of its children. So a row keeps only its controls. */
export function tersely(tree: string): string {
  const kept: string[] = [];
  let rowDepth: number | undefined;
  for (const line of tree.replace(/:?\n *- \/(url|placeholder): .*/g, "").split("\n")) {
    const said = line.trim();
    if (rowDepth !== undefined && depthOf(line) <= rowDepth) rowDepth = undefined;
    if (rowDepth !== undefined && (CELL.test(said) || !CONTROL.test(said))) continue;
    if (/^- '?row "/.test(said)) rowDepth = depthOf(line);
    if (!CONTAINER.test(said)) kept.push(shortLine(said));
  }
  // A field's label stands before the field that it names.
  return kept.filter((line, index) => !kept[index + 1]?.includes(` "${line}"`)).join("\n");
}

export const inPart = (outline: string): string => clip(outline, 1800);

const SHORTEST_RUN = 60;
const GONE_CHARACTERS = 50;

/** `outline`, with a mark for each run of lines that `earlier` has too, and a word on each run that it no longer has. */
export function besides(outline: string, earlier: string): string {
  return diffComm(earlier.split("\n"), outline.split("\n"))
    .flatMap(({ common = [], buffer1: gone = [], buffer2: added = [] }) => [
      ...(common.join("").length < SHORTEST_RUN ? common : ["…"]),
      ...(gone.length > added.length ? [`(no longer: ${gone.join(", ").slice(0, GONE_CHARACTERS)})`] : []),
      ...added,
    ])
    .join("\n");
}
