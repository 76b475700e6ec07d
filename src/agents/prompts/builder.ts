import type { Diagnosis } from "../../domain/events.ts";
import type { Finding } from "../../domain/finding.ts";
import { objectBindingOf } from "../../domain/migrations.ts";
import type { BuilderRole } from "../../domain/plan.ts";
import type { Attempt } from "../../domain/run.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { AppSpec, Files } from "../../domain/spec.ts";
import type { Change } from "../../rules/change/touched.ts";
import { PLACEHOLDER_MARKER } from "../../rules/code/factory-files.ts";
import { localImports } from "../../rules/code/imports.ts";
import { isHtmlFile } from "../../rules/code/syntax.ts";
import { concernsOf, mostTelling } from "../../rules/work/concerns.ts";
import { describeFailures } from "../builder-tools.ts";
import { blueprintDetails } from "./blueprint.ts";
import { changeSections } from "./change.ts";
import { sharedSections } from "./design.ts";
import { bullets, fileList, filesWithin, prompt, requirementList, section, sentenceList } from "./sections.ts";

const OTHER_CODE_CHARACTERS = 6_000;
/** The blueprint says what to build, and a check says what still fails. Scenarios only show it by example. */
const SCENARIO_CHARACTERS = 2_000;

const RETRIES: Record<Exclude<Diagnosis, "first">, string> = {
  nothing_written:
    "The last attempt wrote nothing. All that you need is in this message, so reading is off: write the files now.",
  placeholder: "The last attempt left these unwritten. Write them, and keep the rest.",
  compile: "The last attempt does not compile or start. Mend exactly this.",
  scenario: "The last attempt fails these checks. Find the cause and mend it.",
  claim: "The last attempt's files pass, but it was not handed in with receipts. Call check, then finish.",
  review: "The last attempt was not accepted, for these reasons. Mend them, and keep what passes.",
  ruling: "You reported a blocker, and it has been answered. Go on from your files.",
};

const MUST_LOOK = `finish is refused until you have seen your pages since your last write. So end each answer that writes with check and then look, not with finish. Add a look with steps for each main view that opening a page does not show, such as one behind a key or a sign-in form: the judge sees the same pictures. In your next answer, finish or mend.`;

const WRITE_FIRST =
  "base.css, factory/ and vendor/ cannot be read before your first check: the notes are their whole interface. The scenarios that are not shown ask only what the blueprint says. So write every file in this answer.";

const LEFT_BY_A_BUG =
  "If the report is of a record that is already stored wrongly, make such records usable where they are read. Never delete or overwrite one.";

export type Briefing = {
  spec: AppSpec;
  task: string;
  role: BuilderRole;
  lineage: readonly string[];
  goal: string;
  requirements: readonly string[];
  owns: readonly string[];
  /** The task's files as they stand, and the other code that it may build on. */
  own: Files;
  neighbours: Files;
  /** Sections that name the owner's files and libraries. */
  supplied?: string;
  /** Given for a task of a sorted change, which is told only of the part that it touches. */
  change?: Change | undefined;
  /** Those of its own files that are shown in full. By default, all. */
  opens?: readonly string[] | undefined;
  handLines: Record<string, string[]>;
  /** Every scenario that is due, and those of them that are this task's to make pass. */
  due: readonly Scenario[];
  focus: readonly Scenario[];
  /** Scenarios in the shortest form that the builder may see. */
  listing(scenarios: readonly Scenario[]): string;
  diagnosis: Diagnosis;
  last: Attempt | undefined;
  /** What a check found after the last attempt's ruling. */
  rechecked?: readonly Finding[] | undefined;
  hints: readonly string[];
  mustLook?: boolean;
  byNotesAlone?: boolean;
};

type Assigned = Pick<
  Briefing,
  "spec" | "task" | "role" | "goal" | "requirements" | "owns" | "own" | "neighbours" | "supplied" | "change"
>;

export function assignment({ spec, task, role, goal, owns, own, neighbours, ...briefing }: Assigned): string {
  const { vision, plan, blueprint } = spec;
  if (briefing.change) {
    const delivers = briefing.requirements.length > 0 ? `\nIt delivers ${briefing.requirements.join(", ")}.` : "";
    return prompt(
      changeSections(briefing.change, role),
      briefing.supplied ?? "",
      section(
        "Records that the fault has left",
        briefing.change.sorted.path === "bug" && role === "engineer" ? LEFT_BY_A_BUG : "",
      ),
      section(
        `The task: ${task}`,
        `${goal}${delivers}\nThe app works. Change no more than this needs, with edit_file, and call check and finish in the same answer.`,
      ),
    );
  }
  const requirements = plan.requirements.filter(({ id }) => briefing.requirements.includes(id));
  // What is left to human eyes is mostly the look, and may be in no task.
  const heeded = [
    ...requirements,
    ...plan.requirements.filter(({ proof }) => role === "designer" && proof === "manual"),
  ];
  const cited = vision.sentences.filter(({ id }) => heeded.some(({ sentences }) => sentences.includes(id)));
  return prompt(
    section("What the app is", plan.summary),
    sharedSections({ ...spec, vision: { ...vision, sentences: [] } }),
    section("What the vision says of this task", sentenceList(cited)),
    blueprintDetails(blueprint, role, concernsOf(blueprint, owns, { ...neighbours, ...own })),
    briefing.supplied ?? "",
    section(`The task: ${task}`, goal),
    section("Its requirements", requirementList(requirements)),
  );
}

/** Whatever the task's files import, and what earlier tasks wrote for it to import, is shown at any length. */
function codeToBuildOn({ spec, lineage, owns, own, neighbours, change }: Briefing): string {
  const { plan, blueprint } = spec;
  const unbuilt = plan.tasks.filter(({ id }) => !lineage.includes(id)).map(({ id }) => id);
  const placeholders = blueprint.files.filter(({ task }) => unbuilt.includes(task)).map(({ path }) => path);
  const needed = [
    // A page that a change edits loads scripts which the change leaves alone.
    ...owns.flatMap((path) => (change && isHtmlFile(path) ? [] : localImports(path, own[path] ?? ""))),
    ...blueprint.files
      .filter(({ task, exports }) => lineage.includes(task) && exports.length > 0)
      .map(({ path }) => path),
  ];
  const { always = [], ifRoom = [] } = Object.groupBy(Object.entries(neighbours), ([path]) => {
    if (needed.includes(path)) return "always";
    return placeholders.includes(path) ? "never" : "ifRoom";
  });
  // In a change, the task's own files show how the app is written.
  const room = change ? 0 : OTHER_CODE_CHARACTERS;
  return prompt(fileList(Object.fromEntries(always)), filesWithin(Object.fromEntries(ifRoom), room));
}

function shownScenarios({ diagnosis, focus, due, last }: Briefing): readonly Scenario[] {
  if (diagnosis === "compile" || diagnosis === "claim" || diagnosis === "review") return [];
  if (diagnosis !== "scenario") return focus;
  return due.filter(({ id }) => last?.ended?.findings.some(({ scenario }) => scenario === id));
}

function scenarioSections(briefing: Briefing): string {
  const fit = (scenarios: Scenario[]): boolean => briefing.listing(scenarios).length <= SCENARIO_CHARACTERS;
  const shown = mostTelling(shownScenarios(briefing), briefing.spec.blueprint, fit);
  const others = briefing.due.filter((scenario) => !shown.includes(scenario)).map(({ id }) => id);
  return prompt(
    section("Scenarios that must pass", briefing.listing(shown)),
    // Before a check has failed, their names only invite a turn of reading.
    section(
      "Scenarios that must pass too, which look_up gives",
      briefing.diagnosis === "first" ? "" : others.join(", "),
    ),
  );
}

function retrySection({ diagnosis, last, rechecked }: Briefing): string {
  if (diagnosis === "first") return "";
  const { ended, ruling } = last ?? {};
  const detail = ruling
    ? `You reported: ${ended?.blocker?.reason}\nThe ${ruling.by} answers: ${ruling.text}`
    : describeFailures(ended?.findings ?? []);
  const since = rechecked?.length
    ? `\nCode has run your check again, and this still fails:\n${describeFailures(rechecked)}`
    : "";
  return section("This is a retry", `${RETRIES[diagnosis]}\n${detail}${since}`);
}

/** It says nothing that the blueprint does not. */
const isUnwritten = (text: string | undefined): boolean => text?.includes(`${PLACEHOLDER_MARKER}: replace`) ?? true;

function ownFiles({ own, opens }: Briefing): string {
  const { shown = [], outlined = [] } = Object.groupBy(Object.entries(own), ([path, text]) => {
    if (isUnwritten(text)) return "new";
    return (opens?.includes(path) ?? true) ? "shown" : "outlined";
  });
  return prompt(fileList(Object.fromEntries(shown)), filesWithin(Object.fromEntries(outlined), 0));
}

export function builderPrompt(briefing: Briefing): string {
  const { owns, own, handLines } = briefing;
  const describe = (path: string): string => {
    if (!isUnwritten(own[path])) return path;
    const object = objectBindingOf(path);
    return path.startsWith("migrations/")
      ? `${path} (new; write it only if this task creates or changes tables${object ? ` of ${object}` : ""})`
      : `${path} (new)`;
  };
  const handEdited = owns.flatMap((path) =>
    handLines[path]?.length ? [`${path}:\n${handLines[path].join("\n")}`] : [],
  );
  return prompt(
    assignment(briefing),
    section("Code that you can use but not change", codeToBuildOn(briefing)),
    section("The files that you may write", bullets(owns.map(describe))),
    section("Your files as they stand", ownFiles(briefing)),
    section("Lines that a person wrote by hand, which must stay", handEdited.join("\n")),
    scenarioSections(briefing),
    section("Write first", briefing.byNotesAlone ? WRITE_FIRST : ""),
    section("Look before you finish", briefing.mustLook ? MUST_LOOK : ""),
    retrySection(briefing),
    section("Hints from the app's author", bullets(briefing.hints)),
  );
}
