import type { Piece } from "../../../domain/vision.ts";
import { hasWords, saysSomething, splitProse } from "../prose.ts";
import { type Block, blocksOf } from "./blocks.ts";

// Recordings of sentence format 1 cite sentences by number, so this folder must go on cutting as it does.

/** Cuts Markdown or plain prose into sentences. A table row or a block of code is one sentence. */
export function cutByLines(text: string): Piece[] {
  const blocks = blocksOf(text);
  const pieces: Piece[] = [];
  let heading: Extract<Block, { kind: "heading" }> | undefined;
  const add = (sentence: string): void => {
    if (hasWords(sentence)) pieces.push({ text: sentence, ...(heading && { section: heading.text }) });
  };

  for (const [index, block] of blocks.entries()) {
    if (block.kind === "heading") {
      heading = undefined;
      // With no sentence under it, a heading would appear nowhere.
      if (saysSomething(block.text) || (blocks[index + 1]?.kind ?? "heading") === "heading") add(block.text);
      heading = block;
      continue;
    }
    if (heading?.listOnly && block.kind === "paragraph") heading = undefined;
    if (block.kind === "whole") add(block.text);
    else splitProse(block.text).forEach(add);
  }
  return pieces;
}
