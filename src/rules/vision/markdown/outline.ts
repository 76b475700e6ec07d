import type { Aside } from "../../../domain/vision.ts";
import { hasWords, saysSomething } from "../prose.ts";
import type { Block } from "./blocks.ts";
import { PICTURE } from "./inline.ts";
import { WITHDRAWN, withoutMarks } from "./syntax.ts";

/** A block with all that it heads. A `label` is a line that only introduces what follows. */
export type Branch = { kind: Block["kind"] | "label"; text: string; children: Branch[] };

export const readable = (text: string): boolean => hasWords(text.replace(PICTURE, ""));

export const leadsIn = (text: string): boolean => /[:：][*_]*$/.test(withoutMarks(text).trim());

/** Below the six depths of Markdown's own headings. */
const TYPED_DEPTH = 7;

/** Word processors export a heading that was only made bold, or only numbered "4.3", as a paragraph. */
function withTypedHeadings(block: Block): Block {
  if (block.kind !== "paragraph" || block.indent > 1) return block;
  const title = /^(\*\*|__)([^*_]+)\1$/.exec(block.text)?.[2] ?? /^\d+(\.\d+)+\.? \p{Lu}.*/u.exec(block.text)?.[0];
  if (!title || saysSomething(title) || leadsIn(title)) return block;
  const number = /^\d+(\.\d+)*/.exec(title)?.[0];
  return { kind: "heading", text: title, depth: TYPED_DEPTH + (number?.split(".").length ?? 9) };
}

const isListed = (block?: Block): boolean => block?.kind === "item" || block?.kind === "row";

const isBoldLabel = ({ kind, text }: Block): boolean => kind === "paragraph" && /^\*\*[^*]+(:\*\*|\*\*:)$/.test(text);

const isProse = (block?: Block): boolean => block?.kind === "paragraph" && !block.text.startsWith("**");

/** An export indents a line such as "Step 2:" into the item above it, though it introduces the items below. */
function withLabelsOutdented(block: Block, index: number, blocks: Block[]): Block {
  const next = blocks[index + 1];
  const isMisplaced = block.kind === "paragraph" && next?.kind === "item" && next.indent < block.indent;
  return isMisplaced && isBoldLabel(block) ? { ...block, indent: next.indent } : block;
}

/** Whether `block` lies under `parent`, given that everything between them does. */
function liesUnder(parent: Block, block: Block, firstChild?: Branch): boolean {
  if (parent.kind === "heading") return block.kind !== "heading" || block.depth > parent.depth;
  if (parent.kind === "open") return true;
  if (block.kind === "heading" || block.indent === undefined || parent.indent === undefined) return false;
  if (parent.kind === "item") return block.indent > parent.indent;
  if (parent.kind !== "paragraph") return false;
  // A bold label over prose heads all of it, up to the next line that opens in bold.
  const headsProse = isBoldLabel(parent) && firstChild?.kind !== "item" && firstChild?.kind !== "row";
  if (headsProse && (isProse(block) || block.kind === "code")) return true;
  return isListed(block) || (firstChild !== undefined && block.indent > parent.indent);
}

/** Nests blocks as a reader does: under headings, callouts, list items, and lines that introduce a list. */
export function outlineOf(document: Block[]): Branch[] {
  const blocks = document.map(withLabelsOutdented).map(withTypedHeadings);
  const top: Branch[] = [];
  const path: { block: Block; branch: Branch }[] = [];

  for (const [index, block] of blocks.entries()) {
    if (block.kind === "close") {
      const opened = path.findLastIndex((entry) => entry.block.kind === "open");
      if (opened >= 0) path.length = opened;
      continue;
    }
    for (let last = path.at(-1); last; last = path.at(-1)) {
      if (liesUnder(last.block, block, last.branch.children[0])) break;
      path.pop();
    }
    const isTitle =
      block.text.length <= 70 && readable(block.text) && !/[.!?:,;。！？：]/.test(block.text.replace(/^[\d. ]+/, ""));
    const next = blocks[index + 1];
    const headsList = block.kind === "paragraph" && isListed(next) && (isTitle || leadsIn(block.text));
    const isLabel = headsList || (isBoldLabel(block) && isProse(next));
    const branch: Branch = { kind: isLabel ? "label" : block.kind, text: block.text, children: [] };
    (path.at(-1)?.branch.children ?? top).push(branch);
    if (block.kind !== "paragraph" || isLabel) path.push({ block, branch });
  }
  return top;
}

/** What spec-kit's template says to its own tools, and keeps in every specification. */
const SPEC_KIT = {
  title: /^Feature Specification:/,
  heading: /^\W*(Execution Flow \(main\)|Quick Guidelines|Review & Acceptance Checklist|Execution Status)$/,
  field: /^\*\*(Feature Branch|Created|Status)\*\*:/,
};

function whyAside({ kind, text, children }: Branch, inSpecKit: boolean): Aside["why"] | undefined {
  const headsWithdrawn = text.includes(WITHDRAWN) && !hasWords(text.replace(/^[\d. ]+|\[x\]/g, ""));
  if (headsWithdrawn || /^\W*\ue000[*_]*[:：]/.test(text)) return "withdrawn";
  if (inSpecKit && (kind === "heading" ? SPEC_KIT.heading : SPEC_KIT.field).test(text)) return "metadata";
  const isContents = /^\[.*\]\(#[^)]*\)$/.test(text) && children.every((child) => whyAside(child, false));
  return isContents ? "metadata" : undefined;
}

const textOf = ({ text, children }: Branch): string => [withoutMarks(text), ...children.map(textOf)].join("\n");

/** Empties each branch that the author struck out by its head, or that only speaks of the document itself. */
export function prune(branches: Branch[], setAside: (aside: Aside) => void, inSpecKit = false): Branch[] {
  return branches.map((branch) => {
    const why = branch.kind === "code" ? undefined : whyAside(branch, inSpecKit);
    if (!why) {
      return { ...branch, children: prune(branch.children, setAside, inSpecKit || SPEC_KIT.title.test(branch.text)) };
    }
    setAside({ why, text: textOf(branch).replace(/^\s*[:：]/, "") });
    return { kind: "paragraph", text: "", children: [] };
  });
}
