import type { Scenario } from "../../domain/scenario.ts";
import type { Files } from "../../domain/spec.ts";
import { sourceFileSchema, type WrittenSuite } from "../../domain/suite.ts";
import { requestsOf } from "../../rules/scenario/steps.ts";
import { excerptOf } from "../../rules/suite/excerpt.ts";
import { Statements } from "../../rules/suite/statements.ts";
import type { Draft } from "../../rules/work/draft.ts";
import { fileList, itemised, jsonLines, prompt } from "./sections.ts";

/** For those who read the tester's files without its instructions. */
const KEY = `In this JavaScript, each call writes down a step, and the steps run in order. ACTOR.post(path, json) is a request with that actor's cookies; .with() adds options; .is(status, json, other parts) is what it must answer, where objects match as subsets and arrays by length and order; .save(source) names a value of the answer. has and lacks look for text or items. ACTOR.browse(pages) acts in a browser. calls(mock, where) is the app's outbound calls so far.`;

const asData = ({ origins }: WrittenSuite, scenarios: readonly Scenario[]): string =>
  jsonLines(scenarios.filter(({ id }) => !origins.has(id)));

const someOf = (sources: Files, isWanted: (file: string) => boolean): Files =>
  Object.fromEntries(Object.entries(sources).filter(([file]) => isWanted(file)));

/** For the tester: whole files, so that it can edit them. They are the helpers and all that these scenarios rest on. */
export function filesBehind(suite: WrittenSuite, scenarios: readonly Scenario[]): string {
  const statements = new Statements(suite.sources);
  const used = [...suite.origins]
    .filter(([id]) => scenarios.some((scenario) => scenario.id === id))
    .flatMap(([, origin]) => statements.behind(origin).map(({ file }) => file));
  const themes = [...suite.origins.values()].map(({ file }) => file);
  const files = someOf(suite.sources, (file) => used.includes(file) || !themes.includes(file));
  return prompt(fileList(files), asData(suite, scenarios));
}

/** For the tester: its files as plain text, which is what an edit must quote. */
export function suiteDraft(draft: Draft): string {
  const files = sourceFileSchema.array().safeParse(draft.files).data;
  if (!files) return itemised(draft);
  const sources = Object.fromEntries(files.map(({ path, content }) => [path, content]));
  return prompt(fileList(sources), itemised({ ...draft, files: undefined }));
}

/** For a builder: these scenarios as the tester wrote them, with no trace of the hidden ones. */
export function scenarioListing(
  suite: WrittenSuite,
  scenarios: readonly Scenario[],
  hidden: readonly string[],
): string {
  const { source, data } = excerptOf(suite, scenarios, hidden);
  return prompt(source && `${KEY} look_up spells a scenario's steps out.\n${source}`, jsonLines(data));
}

/** For the judge. Code that is never called proves nothing, so the source comes with a count of what it yields. */
export function wholeSuite(suite: WrittenSuite): string {
  const written = suite.scenarios.filter(({ id }) => suite.origins.has(id));
  const counts = written.map(
    ({ id, covers, steps }) => `${id} (${covers.join(" ")}) ${steps.length}/${steps.flatMap(requestsOf).length}`,
  );
  const yields = `Code ran these files. They yield only these scenarios (requirements) steps/requests: ${counts.join(", ")}.`;
  return prompt(...(written.length > 0 ? [KEY, fileList(suite.sources), yields] : []), asData(suite, suite.scenarios));
}
