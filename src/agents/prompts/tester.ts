import type { Blocker } from "../../domain/events.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Untestable } from "../../domain/plan.ts";
import type { ProbeNotRun, SabotageResult } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { WrittenSuite } from "../../domain/suite.ts";
import type { FrozenSuite } from "../../proof/suite/drafts.ts";
import { type Concerns, concernsNamed, concernsOfScenarios } from "../../rules/work/concerns.ts";
import { describeFailures } from "../builder-tools.ts";
import { supplyNote } from "../supply-notes.ts";
import { taskList } from "./artifacts.ts";
import { blueprintBasics, blueprintDetails } from "./blueprint.ts";
import {
  assumptionsSection,
  type Design,
  requirementChanges,
  requirementsSection,
  sharedSections,
  suiteLength,
} from "./design.ts";
import { bullets, jsonLines, prompt, section } from "./sections.ts";
import { filesBehind, wholeSuite } from "./suite.ts";

export const designSections = (design: Design, reader: "tester" | "architect" = "tester", shown?: Concerns): string =>
  prompt(
    sharedSections(design),
    requirementsSection(design.plan),
    blueprintDetails(design.blueprint, reader, shown),
    section("Testing what is ready-made", reader === "tester" ? supplyNote("testing", design.blueprint) : ""),
  );

export const scenarioIndex = (scenarios: readonly Scenario[]): string =>
  bullets(scenarios.map(({ id, covers, name }) => `${id} (${covers.join(" ")}) ${name}`));

/** `byHand` names the files in which a person has written lines. */
export const adriftSection = (adrift: readonly string[], byHand: readonly string[] = []): string =>
  section(
    "Scenarios whose JSON is not what their file yields",
    adrift.length === 0
      ? ""
      : `${adrift.join(", ")}. The JSON is what runs, until you make the file say what is meant and remove "scenarios:ID".${byHand.length > 0 ? ` A person has edited these by hand, and their intent must stay: ${byHand.join(", ")}.` : ""}`,
  );

export const suitePrompt = (design: Design): string =>
  prompt(designSections(design), section("Your job", `Write the scenarios. ${suiteLength(design.blueprint)}`));

/** For the judge of a suite. The plan's judge has held the requirements to the vision. */
export const suiteAsked = ({ plan, blueprint }: Design): string =>
  prompt(
    requirementsSection(plan),
    assumptionsSection(plan),
    blueprintBasics(blueprint),
    blueprintDetails({ ...blueprint, bindings: [], tables: [] }, "tester"),
  );

/** `upgraded` is the version that upgrade scenarios start on: the live one, which may be older than `previous`. */
export function suiteChangePrompt(
  design: Design,
  previous: AppSpec,
  upgraded: AppSpec,
  open: readonly string[],
): string {
  return prompt(
    designSections(design),
    requirementChanges(previous, design.plan),
    section(
      "Your job",
      `This app exists and may be live, and your draft is its regression suite. Send only the difference.
- Add scenarios for new and changed requirements, and one showing that each removed feature is gone.
- Read every old scenario, and mend those that the change makes wrong, keeping whatever they check that still holds. You may replace or remove these: ${open.join(", ")}. Any other can only be replaced, and must then add to its covers the new or changed requirement that overrules it. A scenario whose own text stays may follow a helper that you edit for one of those.
- Add a scenario in upgrade.js: fill the old version through its API, upgrade(), then check that the old data is whole and works with the new features.
- Extend the seed to whatever is newly stored.`,
    ),
    section(
      "The old version's routes",
      jsonLines(upgraded.blueprint.routes.map(({ id, method, path }) => ({ id, method, path }))),
    ),
  );
}

/** What a tester or an architect is told of a builder's blocker. */
export const blockerSections = (task: string, blocker: Blocker, failures: readonly Finding[]): string =>
  prompt(
    section(
      `The builder of task ${task} reports ${blocker.kind}${blocker.target ? ` (${blocker.target})` : ""}`,
      blocker.reason,
    ),
    section("Its last check", describeFailures(failures)),
  );

export const disputePrompt = (
  design: Design,
  report: string,
  suite: FrozenSuite,
  disputed: readonly Scenario[],
): string =>
  prompt(
    designSections(design, "tester", concernsOfScenarios(design.blueprint, disputed)),
    report,
    section(`The scenarios in question: ${disputed.map(({ id }) => id).join(", ")}`, filesBehind(suite, disputed)),
    adriftSection(suite.adrift.filter((id) => disputed.some((scenario) => scenario.id === id))),
    section(
      "Your job",
      "Rule from the vision and the blueprint, not from what the code does. If a scenario asks for something that they do not, or has a mistake of its own, correct it, no weaker than it must be: with edits where it is in a file, and in the helper if the mistake is there. Correct the same mistake in the others in question. If the scenarios are right, call decline and tell the builder why, with no word of the other scenarios in these files: some are hidden from it.",
    ),
  );

export const amendmentPrompt = (design: Design, report: string): string =>
  prompt(
    designSections(design, "architect", concernsNamed(design.blueprint, report)),
    section("Tasks", taskList(design.plan.tasks)),
    report,
    section(
      "Your job",
      "The blueprint above, shown in part, is your draft, and frozen scenarios rest on it. If the builder needs a file, column, binding or route, or a check cannot pass because of something that the blueprint says, send the smallest amendment; give a new file to the task that asks. Where the vision itself asks for what a probe refuses, add that probe's id to waivers, unless it is a guard or outsider probe; the owner is shown each. Never drop a guard, a scope or a sensitive mark that the vision needs. Otherwise call decline and tell the builder what to do.",
    ),
  );

export const testabilityPrompt = (design: Design, objection: string): string =>
  prompt(
    designSections(design, "architect"),
    section("Tasks", taskList(design.plan.tasks)),
    section("The tester cannot write the scenarios", objection),
    section(
      "Your job",
      "The blueprint above is your draft. If it leaves open what a test must know, or contradicts the vision, send the smallest amendment. Never add a route, field or bypass for tests alone: all of it ships. Otherwise call decline and tell the tester what to do.",
    ),
  );

/** A suite, as the judge sees it. */
export const suiteExhibit = (suite: WrittenSuite & { untestable: Untestable[] }, shown = wholeSuite(suite)): string =>
  prompt(
    shown,
    section(
      "How steps run",
      "A later .is with another status replaces an earlier one, as does a later mock of the same name. {{i}} numbers a repeat, from 1. The clock runs unless frozen, and advance moves it. settle finishes background work. Browser steps run at phone width, in UTC unless the actor has a timeZone, and code fails any page error, sideways scroll or serious accessibility fault. No step can drag, hover, time an answer or fire a cron twice at once.",
    ),
    section(
      "Left to a review of the code. These need no scenario, unless steps like those above could plainly show them",
      bullets(suite.untestable.map(({ id, reason }) => `${id}: ${reason}`)),
    ),
  );

/** What the tester needs in order to add to a finished suite. */
const frozenSections = (spec: AppSpec, suite: WrittenSuite): string =>
  prompt(
    designSections(spec),
    section("The scenarios so far, all passing and frozen", scenarioIndex(spec.scenarios)),
    section("Their files, whose names are taken", Object.keys(suite.sources).join(", ")),
    section("Helpers that you can import", filesBehind(suite, [])),
  );

export const sabotagePrompt = (spec: AppSpec, suite: WrittenSuite, unnoticed: readonly SabotageResult[]): string =>
  prompt(
    frozenSections(spec, suite),
    section(
      "Breaks that no scenario noticed",
      bullets(unnoticed.map(({ id, description }) => `${id}: ${description}`)),
    ),
    section(
      "Your job",
      "The app was broken on purpose in each of these ways, and every scenario still passed. For each, add a scenario under a new id, in a new file, that would notice, or list it as harmless with the reason why no user could tell. A broken guard needs a scenario.",
    ),
  );

export const startsPrompt = (spec: AppSpec, suite: WrittenSuite, probes: readonly ProbeNotRun[]): string =>
  prompt(
    frozenSections(spec, suite),
    section(
      "Probes that had nothing to start from",
      bullets(probes.map(({ id, route, why }) => `${id}${route ? ` (route ${route})` : ""}: ${why}`)),
    ),
    section(
      "Your job",
      "A probe replays a scenario up to a request that succeeds, and alters it. Add short scenarios, under new ids and in a new file, in which each of these routes succeeds and a later request reads the result. For an outsider probe, one person signs up with a name written in the scenario, makes the record and then calls the route, all by plain requests: the probe repeats them as someone else. For a role probe, a member without the role gets 403. A guard or outsider probe that does not run blocks the release.",
    ),
  );
