import type { Heading, ListItem, Nodes, Paragraph, Table } from "mdast";
import { hasWords, saysSomething, squeeze, unwrap } from "../prose.ts";
import { withoutHtml } from "./html.ts";
import { type Finds, inlineReader } from "./inline.ts";
import { withoutRfcLayout } from "./rfc-text.ts";
import { parseMarkdown, spanOf, WITHDRAWN, withoutEmbeddedData } from "./syntax.ts";
import { withoutSectionTags } from "./tagged-sections.ts";

/** A document in reading order. `indent` tells which list item a block lies in. */
export type Block =
  | { kind: "heading"; text: string; depth: number }
  | { kind: "paragraph" | "item" | "code" | "row"; text: string; indent: number }
  /** The ends of a callout or a fold, whose title heads what is inside it. */
  | { kind: "open" | "close"; text: string; indent?: number };

/** A list mark that is only text to Markdown: escaped by an export, or typed in another style. */
const ITEM = /^(?:[-*+–—] +|[•◦▪‣・●○■] *|\(?\d{1,3}[.)] +|\d{1,3}[、．）] *|[a-z]\) +)(?:\[ \] +)?/;
const FIELD = /^\p{Lu}[\p{L} ]{0,24}: /u;
/** The name that an export gives a heading, for links to it. */
const ANCHOR = /\s*\{#[^{}]*\}$/;
const CALLOUT = /^:{3,} *(?:(\w+)\[?(.*?)\]?)?$/;
const ALERT = /^\[!(\w+)\][+-]?(.*)$/;
const FRONT_MATTER = /^(---|\+\+\+)\n([\w-]+ *[:=][\s\S]*?)\n\1(\n|$)/;

/** Nobody wraps lines this short or this long, so such a line was ended on purpose. */
const WRAPPED = { min: 40, max: 130 };
const RAGGED = 12;

const indentOf = (line = ""): number => line.replaceAll("\t", "    ").search(/[^ >]|$/);

/** The width at which a paragraph is wrapped. A line that an edit has made too long says nothing of it, if others agree. */
function widthOf(lines: readonly string[]): number {
  const lengths = lines.map(({ length }) => length).sort((a, b) => b - a);
  const [first = 0, second = 0] = lengths.filter((length) => length >= WRAPPED.min && length <= WRAPPED.max);
  return second > 0 && first - second <= RAGGED ? first : (lengths[0] ?? 0);
}

/** Whether `line` goes on with the text of the line above it, in a paragraph that is wrapped at `width`. */
function continues(above: string, line: string, inItem: boolean, width: number): boolean {
  const wrapped = above.length >= WRAPPED.min && above.length <= WRAPPED.max;
  if ([above, line].some((each) => CALLOUT.test(each)) || /^\*\*[^*]+(:\*\*|\*\*:)/.test(line)) return false;
  // A wrapped line can begin with a number that ends a sentence.
  if (ITEM.test(line)) return !inItem && wrapped && /^([2-9]|\d{2,})\. /.test(line) && /[\p{L},]$/u.test(above);
  if (!/^\p{Lu}/u.test(line) || above.endsWith(",")) return true;
  // Its first word would have fitted above with room to spare, and that line ends in no stop, nor a word such as "the".
  const endedEarly = above.length + line.search(/ |$/) + RAGGED < width && !/( \p{Ll}{1,4}|[.!?])$/u.test(above);
  return wrapped && !endedEarly && !(FIELD.test(above) && FIELD.test(line));
}

/** Word processors indent a paragraph with a tab, and plain text is often indented as a whole, lists and all. */
function isIndentedProse(code: string, isFirst: boolean): boolean {
  const [opening = ""] = code.trimStart().split("\n");
  const words = opening.split(" ").filter((word) => /^[*~]*\p{L}+[*~.,:]*$/u.test(word));
  const readsAsProse = /^(\*\*|~~)?\p{Lu}\p{Ll}* /u.test(opening) && (words.length >= 7 || /^[*~]/.test(opening));
  return isFirst || ITEM.test(opening) || (readsAsProse && !/[{}=|]/.test(code));
}

export function blocksOf(document: string, finds: Finds): Block[] {
  const body = withoutEmbeddedData(document).replace(FRONT_MATTER, (_, __, text: string) => {
    finds.setAside({ why: "metadata", text });
    return "";
  });
  const markdown = withoutSectionTags(withoutRfcLayout(body, finds.setAside));
  return readMarkdown(withoutHtml(markdown, finds.setAside), finds);
}

/** Stands for a line that is struck out whole. A title or a lead-in keeps its shape, so that what it heads goes with it. */
function struckLine(typed: string): string {
  const line = typed.replace(/~~|\\/g, "").trim();
  if (/[:：][*_]*$/.test(line)) return line.startsWith("**") ? `**${WITHDRAWN}:**` : `${WITHDRAWN}:`;
  const [, number = "", title] = /^\*\*([\d. ]*)([^*]+)\*\*$/.exec(line) ?? [];
  return title && !saysSomething(title) ? `**${number}${WITHDRAWN}**` : WITHDRAWN;
}

/** A heading inside a quotation or an item heads nothing beyond it. */
const enclosed = (blocks: Block[], indent: number): Block[] =>
  blocks.some(({ kind }) => kind === "heading")
    ? [{ kind: "open", text: "", indent }, ...blocks, { kind: "close", text: "" }]
    : blocks;

function readMarkdown(source: string, finds: Finds): Block[] {
  const root = parseMarkdown(source);
  const inline = inlineReader(root, source, finds);
  const sourceLines = source.split("\n");
  const indentAt = (node: Nodes, below = 0): number =>
    indentOf(sourceLines[(node.position?.start.line ?? 1) - 1 + below]);

  /** People end lines on purpose and make lists with any mark, so one paragraph can hold several blocks. */
  function paragraph(node: Paragraph | Heading, item?: ListItem): Block[] {
    const groups: { lines: string[]; indent: number; isItem: boolean }[] = [];
    const all = inline(node).split("\n").map(squeeze);
    if (!item && all.join() === WITHDRAWN) all[0] = struckLine(source.slice(...spanOf(node)));
    const width = widthOf(all);
    for (const [index, line] of all.entries()) {
      const last = groups.at(-1);
      const opensItem = item !== undefined && index === 0;
      if (last && continues(last.lines.at(-1) ?? "", line, last.isItem, width)) last.lines.push(line);
      else {
        const indent = opensItem || !item ? indentAt(node, index) : Math.max(indentAt(node, index), indentAt(item) + 1);
        groups.push({ lines: [line], indent, isItem: opensItem || ITEM.test(line) });
      }
    }
    return groups.map(({ lines, indent, isItem }, index): Block => {
      const text = unwrap(lines);
      const [fence, name, title] = CALLOUT.exec(text) ?? [];
      if (fence) return name ? { kind: "open", text: title?.trim() || name } : { kind: "close", text: "" };
      const ticked = index === 0 && item?.checked ? "[x] " : "";
      return {
        kind: isItem ? "item" : "paragraph",
        text: ticked + text.replace(ITEM, "").replace(/^\[\] /, ""),
        indent,
      };
    });
  }

  /** Each row carries the column names, so that it can be cited alone. */
  function table(node: Table): Block[] {
    const [columns = [], ...rows] = node.children.map((row) => row.children.map((cell) => squeeze(inline(cell))));
    const indent = indentAt(node);
    function named(cell: string, column: number): string {
      const name = columns[column] ?? "";
      if (name !== WITHDRAWN) return hasWords(name) && /[^\ue000\ue001]/.test(cell) ? `${name}: ${cell}` : cell;
      finds.setAside({ why: "withdrawn", text: cell });
      return "";
    }
    if (rows.length === 0) return [{ kind: "row", text: columns.filter(Boolean).join(" | "), indent }];
    return rows.map((cells, index): Block => {
      const line = source.slice(...spanOf(node.children[index + 1] ?? node));
      if (!line.includes("|")) return { kind: "paragraph", text: cells.join(" "), indent };
      const text = cells.map(named).filter(Boolean).join(" | ");
      // Striking out the cell that names a row withdraws the row.
      return { kind: "row", text: text.replace(`${WITHDRAWN} | `, (_, at) => (at ? "" : `${WITHDRAWN}: `)), indent };
    });
  }

  /**
   * Notion indents what an item holds by four. Google Docs pushes the document's next heading into the item above it,
   * but only as far as that item's text.
   */
  function listItem(node: ListItem): Block[] {
    const [first = [], ...rest] = node.children.map((child, at) =>
      at === 0 && child.type === "paragraph" ? paragraph(child, node) : read(child, at),
    );
    const heading = node.children.find(({ type }) => type === "heading");
    const holdsIt = heading && indentAt(heading) >= indentAt(node) + 4 && node.children.at(-1)?.type !== "heading";
    return [...first, ...(holdsIt ? enclosed(rest.flat(), indentAt(heading)) : rest.flat())];
  }

  function read(node: Nodes, index: number): Block[] {
    switch (node.type) {
      case "heading": {
        // A rule typed right under a paragraph underlines all of it.
        const { start, end } = node.position ?? {};
        if (start && end && end.line - start.line > 1) return paragraph(node);
        return [{ kind: "heading", text: squeeze(inline(node)).replace(ANCHOR, ""), depth: node.depth }];
      }
      case "paragraph":
        return paragraph(node);
      case "table":
        return table(node);
      case "code": {
        const isFenced = /^\s*(```|~~~)/.test(source.slice(...spanOf(node)));
        if (!isFenced && isIndentedProse(node.value, index === 0)) {
          return readMarkdown(withoutHtml(node.value, finds.setAside), finds);
        }
        return [{ kind: "code", text: node.value.trimEnd(), indent: indentAt(node) }];
      }
      case "listItem":
        return listItem(node);
      case "blockquote":
        return enclosed(alert(node.children.flatMap(read)), indentAt(node));
      case "list":
        return node.children.flatMap(read);
      default:
        return [];
    }
  }

  return root.children.flatMap(read);
}

/** A quotation that opens with `[!NOTE]` is a callout. */
function alert(blocks: Block[]): Block[] {
  const [first, ...rest] = blocks;
  const [, name, text = ""] = (first?.kind === "paragraph" && ALERT.exec(first.text)) || [];
  if (!first || !name) return blocks;
  return [
    { kind: "open", text: name.toLowerCase() },
    { ...first, text: text.trim() },
    ...rest,
    { kind: "close", text: "" },
  ];
}
