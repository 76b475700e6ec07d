import { diffIndices } from "node-diff3";
import type { Files, Tree } from "../../domain/spec.ts";

export type FileChange = { path: string; status: "added" | "changed" | "removed" };

export function fileChanges(before: Tree, after: Tree): FileChange[] {
  return Object.keys({ ...before, ...after })
    .filter((path) => before[path] !== after[path])
    .sort()
    .map((path) => ({ path, status: !(path in before) ? "added" : path in after ? "changed" : "removed" }));
}

const linesOf = (text: string): string[] => (text === "" ? [] : text.replace(/\n$/, "").split("\n"));

/** The changed lines, marked with - and +, among `context` unchanged ones. Each part opens with its new line number. */
export function textDiff(before: string, after: string, context: number): string {
  const later = linesOf(after);
  const marked: { mark: " " | "-" | "+"; text: string; line: number }[] = [];
  let next = 0;
  const takeUntil = (end: number, mark: " " | "+"): void => {
    for (; next < end; next++) marked.push({ mark, text: later[next] ?? "", line: next + 1 });
  };
  for (const { buffer1Content: gone, buffer2 } of diffIndices(linesOf(before), later)) {
    const [start, length] = buffer2;
    takeUntil(start, " ");
    for (const text of gone) marked.push({ mark: "-", text, line: start + 1 });
    takeUntil(start + length, "+");
  }
  takeUntil(later.length, " ");
  const shown = marked.map((_, index) =>
    marked.slice(Math.max(0, index - context), index + context + 1).some(({ mark }) => mark !== " "),
  );
  return marked
    .flatMap(({ mark, text, line }, index) =>
      shown[index] ? [...(shown[index - 1] ? [] : [`@@ line ${line}`]), mark + text] : [],
    )
    .join("\n");
}

export const filesDiff = (before: Files, after: Files, context: number): string =>
  fileChanges(before, after)
    .map(({ path, status }) => {
      const lines = status === "removed" ? "" : `\n${textDiff(before[path] ?? "", after[path] ?? "", context)}`;
      return `=== ${path} (${status})${lines}`;
    })
    .join("\n");
