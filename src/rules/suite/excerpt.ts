import type { Scenario } from "../../domain/scenario.ts";
import type { WrittenSuite } from "../../domain/suite.ts";
import { Statements } from "./statements.ts";

/** `data` are the scenarios that `source` does not show. */
export type Excerpt = { source: string; data: Scenario[] };

const quotes = (text: string, id: string): boolean => [...`"'\``].some((mark) => text.includes(mark + id + mark));

/**
 * The statements that write the wanted scenarios, with the helpers that they use and nothing else. Where one of those
 * also writes a secret scenario, as a loop may, the wanted one is given as data.
 */
export function excerptOf(suite: WrittenSuite, wanted: readonly Scenario[], secret: readonly string[]): Excerpt {
  const statements = new Statements(suite.sources);
  // A secret scenario that is adrift is written somewhere too, but no origin says where.
  const isTraceable = secret.every((id) => suite.origins.has(id) || !Object.values(suite.sources).join().includes(id));
  const telling = new Set(
    [...suite.origins].flatMap(([id, origin]) => (secret.includes(id) ? statements.at(origin) : [])),
  );
  const parts = wanted.map((scenario) => {
    const origin = isTraceable ? suite.origins.get(scenario.id) : undefined;
    const behind = origin ? statements.behind(origin) : [];
    const tells = behind.some((one) => telling.has(one) || secret.some((id) => quotes(one.text, id)));
    return { scenario, shown: tells ? [] : behind };
  });
  const shown = new Set(parts.flatMap((part) => part.shown));
  const inOrder = statements.all.filter((statement) => shown.has(statement));
  const source = [...Map.groupBy(inOrder, ({ file }) => file)]
    .map(([file, group]) => [`// ${file}`, ...group.map(({ text }) => text)].join("\n"))
    .join("\n");
  return { source, data: parts.filter((part) => part.shown.length === 0).map(({ scenario }) => scenario) };
}
