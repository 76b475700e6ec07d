import type { Piece, Sentence, Vision } from "../../domain/vision.ts";

type Numbered = Pick<Vision, "sentences" | "lastSentence">;

/** Numbers the sentences. One whose words are unchanged keeps its id, wherever it moved; any other gets a new id. */
export function numberSentences(pieces: Piece[], previous?: Numbered): Numbered {
  const earlier = previous?.sentences.filter(({ id }) => id.startsWith("S")) ?? [];
  const ids: (string | undefined)[] = [];
  const taken = new Set<string>();

  // Of sentences with the same words, those that also kept their place are paired first.
  for (const keyOf of [placeOf, wordsOf]) {
    const free = Map.groupBy(earlier.filter(({ id }) => !taken.has(id)).reverse(), keyOf);
    for (const [index, piece] of pieces.entries()) {
      const id = ids[index] ?? free.get(keyOf(piece))?.pop()?.id;
      ids[index] = id;
      if (id) taken.add(id);
    }
  }
  let lastSentence = previous?.lastSentence ?? 0;
  const sentences = pieces.map((piece, index) => ({ id: ids[index] ?? `S${++lastSentence}`, ...piece }));
  return { sentences, lastSentence };
}

/** An editor that curls the quotes has not reworded anything. */
export const plainPunctuation = (text: string): string =>
  text.replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replace(/[–—]/g, "-").replaceAll("…", "...");

const wordsOf = ({ text }: Piece): string => plainPunctuation(text);

const placeOf = (piece: Piece): string => JSON.stringify([piece.source, piece.section, wordsOf(piece)]);

/**
 * Gives the ids of one cut of a text to another cut of the same text. A piece takes the id of the sentence that has
 * its letters, or else of the longest that is a part of it or that it is a part of. Any other piece is left out.
 */
export function carryIds(sentences: Sentence[], pieces: Piece[]): Sentence[] {
  const lettersOf = ({ text }: Piece): string => text.replace(/[^\p{L}\p{N}]/gu, "");
  const free = new Map(sentences.map((sentence) => [sentence, lettersOf(sentence)]));
  const ids: string[] = [];
  const same = (a: string, b: string): boolean => a === b;
  const overlapping = (a: string, b: string): boolean => /\p{L}/u.test(b) && (a.includes(b) || b.includes(a));

  for (const fits of [same, overlapping]) {
    for (const [index, piece] of pieces.entries()) {
      if (ids[index]) continue;
      const letters = lettersOf(piece);
      const [best] = [...free]
        .filter(([sentence, own]) => sentence.source === piece.source && fits(letters, own))
        .sort(([, a], [, b]) => b.length - a.length);
      if (!best) continue;
      ids[index] = best[0].id;
      free.delete(best[0]);
    }
  }
  return pieces.flatMap((piece, index) => (ids[index] ? { id: ids[index], ...piece } : []));
}
