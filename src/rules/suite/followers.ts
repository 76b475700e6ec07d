import type { WrittenSuite } from "../../domain/suite.ts";
import { type Statement, Statements } from "./statements.ts";

const keyOf = ({ file, text }: Statement): string => `${file}\n${text}`;

/**
 * The frozen scenarios that may follow an edited helper. Their own text is as it was, and each helper of theirs that
 * has changed is one that an open scenario uses too.
 */
export function followers(before: WrittenSuite, after: WrittenSuite, open: readonly string[]): string[] {
  const [earlier, later] = [new Statements(before.sources), new Statements(after.sources)];
  const unchanged = new Set(earlier.all.map(keyOf));
  const opened = new Set([...after.origins].flatMap(([id, origin]) => (open.includes(id) ? later.behind(origin) : [])));
  return [...after.origins].flatMap(([id, origin]) => {
    const edited = later.behind(origin).filter((statement) => !unchanged.has(keyOf(statement)));
    const own = later.at(origin);
    const follows = edited.every((statement) => opened.has(statement) && !own.includes(statement));
    const [old, now] = [before, after].map(({ scenarios }) => scenarios.find((scenario) => scenario.id === id));
    const keepsCover = old?.covers.every((requirement) => now?.covers.includes(requirement));
    return before.origins.has(id) && edited.length > 0 && follows && keepsCover ? [id] : [];
  });
}
