import { isUtf8 } from "node:buffer";
import { readCommit } from "./commits.ts";
import { AUTHORS, type Git } from "./git.ts";

const hasText = (line: string): boolean => line.trim() !== "";

export async function findHandLines(
  git: Git,
  files: Record<string, Uint8Array>,
  head: string | null,
): Promise<Record<string, string[]>> {
  const committed = head ? await readCommit(git, head) : {};
  const touched = head ? await pathsCommittedByHand(git) : new Set<string>();
  const found: [string, string[]][] = [];

  for (const [path, content] of Object.entries(files)) {
    if (!isUtf8(content) || content.includes(0)) continue;
    const before = Object.hasOwn(committed, path) ? committed[path] : undefined;
    if (before && !touched.has(path) && Buffer.compare(before, content) === 0) continue;
    const lines = before ? await blameHands(git, path, content) : Buffer.from(content).toString().split("\n");
    const kept = lines.filter(hasText).map((line) => line.replace(/\r$/, ""));
    if (kept.length > 0) found.push([path, kept]);
  }
  return Object.fromEntries(found);
}

/** Blame costs a process for each file, so it is kept for those that a person has touched. */
async function pathsCommittedByHand(git: Git): Promise<Set<string>> {
  const log = await git.text(["log", "-m", "-z", "--name-only", "--no-renames", "--format=%x01%ae", "HEAD", "--"]);
  return new Set(
    log.split("\x01").flatMap((commit) => {
      const [author, ...paths] = commit.split(/\0\n?/);
      return author === AUTHORS.factory.email ? [] : paths;
    }),
  );
}

/** With `-w`, a line whose indentation or line end alone was changed is still the factory's. */
async function blameHands(git: Git, path: string, content: Uint8Array): Promise<string[]> {
  const blame = await git.text(["blame", "-w", "--line-porcelain", "--contents", "-", "--", path], content);
  let byFactory = false;
  return blame.split("\n").flatMap((line) => {
    if (line.startsWith("author-mail ")) byFactory = line === `author-mail <${AUTHORS.factory.email}>`;
    return line.startsWith("\t") && !byFactory ? [line.slice(1)] : [];
  });
}
