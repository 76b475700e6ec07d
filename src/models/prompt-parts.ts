/** Before a heading or one of the judge's tags, and around a whole file, whatever headings that holds. */
const BOUNDARY = /(^<file path=.*>\n[\s\S]*?\n<\/file>$)|^(?=#{1,2} |<\/?(?:asked|work)>$)/m;

/** A prompt's sections and files, in order. Joined, they are the prompt. */
export const partsOf = (text: string): string[] => text.split(BOUNDARY).filter(Boolean);
