import { mergeText } from "../work/merge-text.ts";

type Contents = Record<string, Uint8Array>;

const isSame = (one: Uint8Array | undefined, other: Uint8Array | undefined): boolean =>
  one && other ? Buffer.compare(one, other) === 0 : one === other;

function merged(after: Uint8Array | undefined, now: Uint8Array | undefined, before: Uint8Array | undefined) {
  if (!after || !now || !before || [after, now, before].some((bytes) => bytes.includes(0))) return undefined;
  const text = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
  const result = mergeText(text(after), text(now), text(before));
  return result === undefined ? undefined : new TextEncoder().encode(result);
}

export const pathsThatDiffer = (one: Contents, other: Contents): string[] =>
  Object.keys({ ...one, ...other })
    .filter((path) => !isSame(one[path], other[path]))
    .sort();

/** `now`, less what was done from `before` to `after`. `clashes` are the files in which that cannot be told from later edits. */
export function revert(
  { before, after, now }: Record<"before" | "after" | "now", Contents>,
  isKept: (path: string) => boolean,
): { files: Contents; clashes: string[] } {
  const files = { ...now };
  const clashes: string[] = [];
  for (const path of pathsThatDiffer(before, after).filter((each) => !isKept(each))) {
    const isUntouched = isSame(now[path], after[path]) || isSame(now[path], before[path]);
    const bytes = isUntouched ? before[path] : merged(after[path], now[path], before[path]);
    if (bytes) files[path] = bytes;
    else if (isUntouched) delete files[path];
    else clashes.push(path);
  }
  return { files, clashes };
}
