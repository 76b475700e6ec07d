import type { Blueprint } from "../../domain/blueprint.ts";
import { describeFindings, type Finding } from "../../domain/finding.ts";
import type { Plan } from "../../domain/plan.ts";
import { DETAIL_HEADING } from "../../domain/prompt.ts";
import type { AppSpec, Files } from "../../domain/spec.ts";
import type { Vision } from "../../domain/vision.ts";
import { sentenceChanges } from "../../rules/change/vision-edit.ts";
import { supplyNote } from "../supply-notes.ts";
import { taskList } from "./artifacts.ts";
import { blueprintBasics } from "./blueprint.ts";
import { bullets, fileOutline, prompt, requirementList, section, sentenceList } from "./sections.ts";

export const visionSections = (vision: Vision): string =>
  prompt(
    section("The vision", sentenceList(vision.sentences)),
    section("Policy: settled decisions, never to be asked again", vision.policy),
  );

export const assumptionsSection = (plan: Plan): string =>
  section("Assumptions", bullets(plan.assumptions.map(({ text }) => text)));

export const requirementsSection = (plan: Plan): string =>
  section("Requirements, proven by scenario unless marked", requirementList(plan.requirements));

export type Design = Pick<AppSpec, "vision" | "plan" | "blueprint">;

/** Every prompt about a designed app opens with these, in this order, so that a provider's cache holds them. */
export const sharedSections = ({ vision, plan, blueprint }: Design): string =>
  prompt(visionSections(vision), assumptionsSection(plan), blueprintBasics(blueprint), DETAIL_HEADING);

/** For those who read code that calls the kit or a library. */
export const readyMadeSection = (blueprint: Blueprint): string =>
  section("Ready-made code", supplyNote("judging", blueprint));

function sentenceEdits(before: Vision, after: Vision): string {
  const { added, gone } = sentenceChanges(before, after);
  return prompt(
    section("New sentences", added.map(({ id }) => id).join(" ")),
    section("Sentences that are gone (a reworded one is gone, and back under a new id)", sentenceList(gone)),
  );
}

export function requirementChanges(previous: AppSpec, plan: Plan): string {
  const before = new Map(previous.plan.requirements.map((requirement) => [requirement.id, requirement]));
  const after = new Set(plan.requirements.map(({ id }) => id));
  const changed = plan.requirements
    .flatMap(({ id }) => before.get(id) ?? [])
    .filter((old) => !plan.requirements.some(({ id, text }) => id === old.id && text === old.text));
  return prompt(
    section(
      "New requirements",
      plan.requirements
        .filter(({ id }) => !before.has(id))
        .map(({ id }) => id)
        .join(" "),
    ),
    section("Changed requirements, as they used to read", requirementList(changed)),
    section("Removed requirements", requirementList(previous.plan.requirements.filter(({ id }) => !after.has(id)))),
  );
}

const PLAN_A_CHANGE = `This app exists and may be live. Its author has edited the vision. Your draft is the current plan with no tasks; send only the difference.
- Keep each requirement's id, and its text unless its behaviour changes. Correct citations of sentences that are gone. Remove requirements that the vision no longer asks for, and give new ones new numbers. Send setAside and assumptions whole.
- Plan tasks only for what is added, changed or removed, and none if no behaviour changes. Give them ids that name the change and differ from the earlier ones.
- Stored data must survive. List in dataLoss only what the vision says to destroy.`;

/** What has happened since the planner last handed in. */
export const planNews = (input: { answered: boolean; bounce?: Finding[] | undefined }): string =>
  prompt(
    section(
      "Your questions are answered",
      input.answered
        ? "The answers are the sentences A1…, and they outrank the vision. Cite them in the requirements that they settle, set aside as superseded what they overrule, and send the tasks. The questions are already out of your draft."
        : "",
    ),
    section("The architect sent the plan back", input.bounce && describeFindings(input.bounce)),
  );

export function plannerPrompt(input: {
  vision: Vision;
  previous?: AppSpec | undefined;
  answered: boolean;
  bounce?: Finding[] | undefined;
}): string {
  const { vision, previous } = input;
  return prompt(
    visionSections(vision),
    previous ? prompt(section("This is a change", PLAN_A_CHANGE), sentenceEdits(previous.vision, vision)) : "",
    section("Earlier task ids", [...new Set(previous?.blueprint.files.map(({ task }) => task))].join(", ")),
    planNews(input),
  );
}

export const DESIGN_A_CHANGE = `This app exists and may be live. Your draft is its current blueprint; send only the difference.
- Keep route ids, paths, field names, labels, binding names and class names as they are, unless a requirement changes them. Remove what is no longer required. Send kit whole, and leave code that works without it alone.
- Give each file that must change, and each new one, to a task of this plan by sending it again with that task's id. A task can write nothing else, so include files that only lose code. Leave every other file alone. Removing a file deletes it.
- Send a table that changes with all its columns and the task that migrates it. Existing rows must survive, and the old code must still run on the new schema: add columns that are nullable or have a default, and never rebuild a table. If you remove a table, say in conventions which task drops it. Say in the blueprint how values stored in an old shape (KV, R2, objects) are still read.`;

export function architectPrompt(input: { vision: Vision; plan: Plan; previous?: AppSpec | undefined }): string {
  const { vision, plan, previous } = input;
  return prompt(
    visionSections(vision),
    assumptionsSection(plan),
    requirementsSection(plan),
    section("Tasks", taskList(plan.tasks)),
    previous ? prompt(section("This is a change", DESIGN_A_CHANGE), requirementChanges(previous, plan)) : "",
  );
}

/** A model keeps to a figure far better than to "be brief". It is advice, since a gate on length would refuse good work. */
export const suiteLength = ({ routes, pages }: Blueprint): string =>
  `Aim for about ${Math.round(2 + 0.9 * routes.length + 1.2 * pages.length)},000 characters for all the files.`;

export const BLUEPRINT_LENGTH = section(
  "Length",
  "Aim for about 400 characters for each route, and 900 for each page.",
);

/** For the judge of a first blueprint. The plan's judge has held the requirements to the vision. */
export const blueprintAsked = (plan: Plan): string => prompt(requirementsSection(plan), assumptionsSection(plan));

export const codeToChange = (code: Files): string =>
  section(
    "The app's code. Before you say which files change, read those in doubt with read_file and search_files, several in one answer",
    fileOutline(code),
  );
