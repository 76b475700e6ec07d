import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Blueprint } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { sourceFileSchema, type WrittenSuite } from "../../domain/suite.ts";
import { LIMITS, parseScenario } from "../../rules/scenario/parse.ts";
import { type Draft, listIn, SUITE_KEYS } from "../../rules/work/draft.ts";
import { type Parsed, parseDraft } from "../../rules/work/parse-draft.ts";
import { expandSources, type Yielded } from "./expand.ts";

/** A frozen suite. A scenario is `adrift` when its file yields something else, as after an edit by hand. */
export type FrozenSuite = WrittenSuite & { adrift: string[] };

const filesSchema = z.object({ files: z.array(sourceFileSchema).max(60).default([]) });

/** The data is what was proven, so it stands wherever the files disagree with it. */
export async function openSuite(spec: Pick<AppSpec, "scenarios" | "sources" | "blueprint">): Promise<FrozenSuite> {
  const { scenarios, sources = {}, blueprint } = spec;
  const expanded = await expandSources(sources, blueprint);
  if ("findings" in expanded) return { scenarios, sources, origins: new Map(), adrift: scenarios.map(({ id }) => id) };
  const frozen = new Map(scenarios.map((scenario) => [scenario.id, scenario]));
  const known = expanded.yielded.filter(({ scenario }) => frozen.has(scenario.id));
  const same = known.filter(({ scenario }) => isDeepStrictEqual(scenario, frozen.get(scenario.id)));
  const adrift = known.filter((one) => !same.includes(one)).map(({ scenario }) => scenario.id);
  return { scenarios, sources, origins: originsOf(same), adrift };
}

const originsOf = (yielded: readonly Yielded[]): WrittenSuite["origins"] =>
  new Map(yielded.map(({ scenario, origin }) => [scenario.id, origin]));

export const draftOf = ({ scenarios, sources, origins }: WrittenSuite): Draft => ({
  files: Object.entries(sources).map(([path, content]) => ({ path, content })),
  scenarios: scenarios.filter(({ id }) => !origins.has(id)),
});

const writtenTwice = ({ scenario: { id }, origin: { file, line } }: Yielded): Finding => ({
  code: "duplicate_scenario",
  message: `${file}:${line}: Scenario ${id} is written here and is also in your draft as data.`,
  hint: `Change it in its file, with edits, and remove "scenarios:${id}".`,
  scenario: id,
});

/** The suite that a tester's draft stands for, with whatever `rest` reads from beside it. */
export async function readDraft<Rest extends z.ZodObject>(
  draft: Draft,
  rest: Rest,
  { before, blueprint }: { before: FrozenSuite; blueprint: Blueprint },
): Promise<Parsed<WrittenSuite & z.output<Rest>>> {
  const parsed = listIn(draft, "scenarios").map((item) =>
    parseScenario(item, before.scenarios.some((old) => isDeepStrictEqual(old, item)) ? LIMITS.yielded : LIMITS.data),
  );
  const [files, beside] = [parseDraft(filesSchema, draft, SUITE_KEYS), parseDraft(rest, draft, SUITE_KEYS)];
  const sources = Object.fromEntries(
    "value" in files ? files.value.files.map((file) => [file.path, file.content]) : [],
  );
  const expanded = await expandSources(sources, blueprint);
  const data = parsed.flatMap((result) => ("scenario" in result ? [result.scenario] : []));
  const yielded = "yielded" in expanded ? expanded.yielded : [];
  const shadowed = yielded.filter(({ scenario }) => data.some(({ id }) => id === scenario.id));
  const findings = [
    ...[...parsed, files, beside, expanded].flatMap((part) => ("findings" in part ? part.findings : [])),
    ...shadowed.filter(({ scenario }) => !before.adrift.includes(scenario.id)).map(writtenTwice),
  ];
  if ("findings" in beside || findings.length > 0) return { findings };
  const written = yielded.filter((one) => !shadowed.includes(one));
  const scenarios = [...data, ...written.map(({ scenario }) => scenario)];
  return { value: { scenarios, sources, origins: originsOf(written), ...beside.value } };
}
