// Recordings and saved plans cite sentences by number, so a change to how text is cut changes a stored format.

export const hasWords = (text: string): boolean => /[\p{L}\p{N}]/u.test(text);

export const squeeze = (text: string): string => text.replace(/\s+/g, " ").trim();

/** A heading this long, or ending like a sentence, says something of its own. */
export const saysSomething = (heading: string): boolean => heading.split(" ").length >= 8 || /[.!。！]$/.test(heading);

const UNSPACED =
  /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Thai}\u3001-\u303f\u30fc\uff01-\uff5e]/u;

/** Joins wrapped lines, with no space in scripts that use none. */
export function unwrap(lines: string[]): string {
  const gapBetween = (above = "", below = ""): string =>
    UNSPACED.test(above.at(-1) ?? "") && UNSPACED.test(below.at(0) ?? "") ? "" : " ";
  const parts = lines.map(squeeze);
  return parts
    .map((part, index) => gapBetween(parts[index - 1], part) + part)
    .join("")
    .trim();
}

const STOP = /(?<![.!?…])[.!?…]+["'”’»)\]*_]*(?= )|[。！？।؟։።]+["”’」』）)]*/gu;

/** Code, brackets and quotations: a stop inside one does not end the sentence around it. */
export const ENCLOSED =
  /`[^`]{1,300}`|\([^()]{1,300}\)|(?<!\w)"[^"]{1,200}"|“[^“”]{1,200}”|「[^「」]{1,200}」|（[^（）]{1,200}）/g;

const NEVER_ENDS = /(^|[\s(])(e\.g|i\.e|eg|ie|vs|cf|mr|mrs|dr|prof|approx|ca|incl|excl|esp|z\.\s?b|d\.h|bzw|ggf)\.$/i;
const MAY_NOT_END = /(^|[\s(])(etc|usw|inc|ltd|co|max|min|sec|no|nr|fig|(\p{L}\.)+\p{L})\.$/iu;

/** Cuts running text at its stops, except at those inside a match of `spans`. */
export function splitProse(text: string, spans = ENCLOSED): string[] {
  const enclosed = new Uint8Array(text.length + 1);
  for (const { index, 0: span } of text.matchAll(spans)) enclosed.fill(1, index + 1, index + span.length);

  const sentences: string[] = [];
  let start = 0;
  for (const { index, 0: stop } of text.matchAll(STOP)) {
    const end = index + stop.length;
    const before = text.slice(Math.max(0, end - 24), end);
    if (enclosed[end] || !endsSentence(before, stop, text.slice(end, end + 3).trimStart())) continue;
    sentences.push(text.slice(start, end).trim());
    start = end;
  }
  return [...sentences, text.slice(start).trim()];
}

function endsSentence(before: string, stop: string, after: string): boolean {
  if (NEVER_ENDS.test(before)) return false;
  if (/^[。！？]+[」』）]$/.test(stop)) return !/^\p{Script=Hiragana}/u.test(after);
  // Some people write all in lower case, so a small letter counts against a stop only where the stop is in doubt.
  const inDoubt = MAY_NOT_END.test(before) || /\.\.|…|["'”’»)\]]/.test(stop);
  return !(inDoubt && /^[\p{Ll}\d]/u.test(after));
}
