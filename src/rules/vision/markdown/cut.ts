import type { Aside, Cut, Piece } from "../../../domain/vision.ts";
import { ENCLOSED, hasWords, saysSomething, splitProse, squeeze } from "../prose.ts";
import { blocksOf } from "./blocks.ts";
import type { Picture } from "./inline.ts";
import { type Branch, leadsIn, outlineOf, prune, readable } from "./outline.ts";
import { withoutMarks } from "./syntax.ts";

const LONGEST_LABEL = 80;

/**
 * A stop ends no sentence inside square brackets either, nor after the number that opens a block, as in "FR-1.", nor
 * between a question and its answer, as in "Q: How long? → A: A week."
 */
const UNBROKEN = new RegExp(
  String.raw`${ENCLOSED.source}|\[[^[\]]{1,300}\]|\? (?:→|->|A:)|^[*_]*(?:[A-Z]{1,4}-?)?\d[\d.]*[*_]* `,
  "g",
);

const sentencesIn = (text: string): string[] => splitProse(squeeze(withoutMarks(text)), UNBROKEN).filter(readable);

const plainTitle = (text: string): string =>
  squeeze(withoutMarks(text))
    .replace(/\*\*/g, "")
    .replace(/[:：]$/, "");

function labelOf(text: string): string {
  const characters = [...plainTitle(text)];
  // The words that rule a list out often come last.
  if (characters.length > LONGEST_LABEL) characters.splice(LONGEST_LABEL / 2, characters.length - LONGEST_LABEL, "…");
  return characters.join("");
}

/** A heading, a label or an item that ends in a colon is seen above what it heads. It is a sentence only if it says more. */
function ownSentences({ kind, text, children }: Branch): string[] {
  if (kind === "code") return hasWords(text) ? [text] : [];
  if (kind === "row") return [squeeze(withoutMarks(text))].filter(readable);
  const title = plainTitle(text);
  const onlyHeads = children.length > 0 && !saysSomething(title) && title.length <= LONGEST_LABEL;
  if (kind === "heading" || kind === "open") return onlyHeads ? [] : sentencesIn(title);
  return onlyHeads && (kind === "label" || leadsIn(text)) ? [] : sentencesIn(text);
}

/** "For example:" is kept with the code or the paragraph that follows it. */
const joinsOn = (branch: Branch, next?: Branch): boolean =>
  leadsIn(branch.text) && (next?.kind === "code" || (next?.kind === "paragraph" && readable(next.text)));

function piecesOf(branches: Branch[], path: string[]): Piece[] {
  const pieces: Piece[] = [];
  const section = path.filter(readable).join(" > ");
  let lead = "";
  let above: string[] = [];
  for (const [index, branch] of branches.entries()) {
    const [first, ...others] = branch.children;
    const joinsChild = branch.kind === "item" && joinsOn(branch, first);
    const sentences = joinsChild ? sentencesIn(branch.text) : ownSentences(branch);
    const join = (start: string, { kind }: Branch, rest = ""): string =>
      start ? `${start}${kind === "code" ? "\n" : " "}${rest}`.trimEnd() : rest;

    if (lead) sentences[0] = join(lead, branch, sentences[0]);
    lead = branch.kind === "paragraph" && joinsOn(branch, branches[index + 1]) ? (sentences.pop() ?? "") : "";
    if (joinsChild && first) {
      const [opening, ...more] = ownSentences(first);
      sentences.push(join(sentences.pop() ?? "", first, opening), ...more);
    }
    pieces.push(...sentences.filter(Boolean).map((text) => ({ text, ...(section && { section }) })));
    // "Not now:" heads every labelled list that follows it.
    if (branch.kind !== "label")
      above = branch.kind === "paragraph" && leadsIn(branch.text) ? [labelOf(branch.text)] : [];
    const labels = [...path, ...(branch.kind === "label" ? above : []), labelOf(branch.text)];
    pieces.push(...piecesOf(joinsChild ? others : branch.children, labels));
  }
  return pieces;
}

/** A title heads everything, so repeating it above each section would tell nothing. */
function withoutTitle(outline: Branch[]): Branch[] {
  const [title, ...others] = outline.filter(({ kind }) => kind === "heading");
  const firstSection = title?.children.findIndex(({ kind }) => kind === "heading") ?? -1;
  if (!title || others.length > 0 || firstSection < 0 || outline.find(({ text }) => readable(text)) !== title) {
    return outline;
  }
  const opening = { ...title, children: title.children.slice(0, firstSection) };
  return outline.flatMap((branch) => (branch === title ? [opening, ...title.children.slice(firstSection)] : branch));
}

/** Cuts Markdown or plain prose into sentences. A table row or a block of code is one sentence. */
export function cutMarkdown(text: string): Cut & { pictures: Picture[] } {
  const asides: Aside[] = [];
  const pictures: Picture[] = [];
  const setAside = ({ why, text }: Aside): void => {
    if (hasWords(text)) asides.push({ why, text: withoutMarks(text).trim() });
  };
  const blocks = blocksOf(text, { setAside, picture: (picture) => pictures.push(picture) });
  const pieces = piecesOf(withoutTitle(prune(outlineOf(blocks), setAside)), []);
  return { pieces, setAside: asides, pictures };
}
