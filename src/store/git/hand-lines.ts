import {
  LINE_RECORD,
  type LinesByFile,
  linesOf,
  parseLineRecord,
  recordLines,
  unrecordedLines,
} from "../../rules/work/line-record.ts";
import { readCommit } from "./commits.ts";
import { AUTHORS, type Git } from "./git.ts";

type Contents = Record<string, Uint8Array>;

/** By the app's record. An app from before there was one is judged by what is left of its history. */
export async function findHandLines(git: Git, files: Contents, head: string | null): Promise<LinesByFile> {
  const lines = linesOf(files);
  const record = parseLineRecord(files[LINE_RECORD]);
  if (record) return unrecordedLines(record, lines);
  // With no history, a finished app is taken for ours, and anything else for theirs.
  if (!head) return "spec/app.json" in files ? {} : lines;

  const committed = await readCommit(git, head);
  const uncommitted = unrecordedLines(recordLines(linesOf(committed)), lines);
  const firstAuthors = await git.text(["log", "--max-parents=0", "--format=%ae", head, "--"]);
  if (!firstAuthors.includes(AUTHORS.factory.email)) return uncommitted;
  for (const path of await pathsCommittedByHand(git)) {
    const content = Object.hasOwn(lines, path) && Object.hasOwn(committed, path) && files[path];
    const blamed = content ? await blameHands(git, path, content) : [];
    if (blamed.length > 0) uncommitted[path] = blamed;
  }
  return uncommitted;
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
    return line.startsWith("\t") && !byFactory && line.trim() !== "" ? [line.slice(1)] : [];
  });
}
