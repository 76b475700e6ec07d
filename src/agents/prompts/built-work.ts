// What is said of a builder's work once it has passed its check: to the judge, and to the builder with its pictures.
import type { Files } from "../../domain/spec.ts";
import { filesDiff } from "../../rules/change/diff.ts";
import { NO_DETAIL, outline, picksOf } from "./blueprint.ts";
import type { Briefing } from "./builder.ts";
import { changeInBrief, DIFFERENCE_ONLY } from "./change.ts";
import { assumptionsSection, readyMadeSection } from "./design.ts";
import type { Exhibit } from "./judge.ts";
import { bullets, fileList, fileOutline, filesWithin, itemised, prompt, requirementList, section } from "./sections.ts";

const DIFF_CONTEXT = 12;
const LOOKED_AT_CHARACTERS = 8_000;

const isStylesheet = (path: string): boolean => path.endsWith(".css");

const designSection = ({ spec }: Briefing): string =>
  section("The design", itemised({ design: spec.blueprint.design }));

/** The scenarios hold the work to the blueprint, so the judge needs only an outline of that. */
function taskAsked(briefing: Briefing, hasPictures: boolean): string {
  const { spec, change, task, goal, role, supplied = "" } = briefing;
  const requirements = spec.plan.requirements.filter(({ id }) => briefing.requirements.includes(id));
  return prompt(
    change
      ? changeInBrief(change)
      : prompt(section("What the app is", spec.plan.summary), assumptionsSection(spec.plan)),
    section(`The task: ${task}`, goal),
    section("Its requirements", change ? requirements.map(({ id }) => id).join(" ") : requirementList(requirements)),
    section("The blueprint in outline", outline(spec.blueprint, { ...NO_DETAIL, files: spec.blueprint.files }, role)),
    hasPictures ? designSection(briefing) : "",
    supplied,
    readyMadeSection(spec.blueprint),
    picksOf(spec.blueprint),
  );
}

/** Pictures show what a stylesheet does better than its text. */
function wholeFiles(files: Files, hasPictures: boolean): string {
  const { pictured = [], shown = [] } = Object.groupBy(Object.entries(files), ([path]) =>
    hasPictures && isStylesheet(path) ? "pictured" : "shown",
  );
  const outlined = fileOutline(Object.fromEntries(pictured));
  return prompt(fileList(Object.fromEntries(shown)), outlined && `Shown only by the pictures:\n${outlined}`);
}

/** With `before`, the work builds on files that have passed, and the judge sees what differs. */
export function workExhibit(
  briefing: Briefing,
  files: { before?: Files; after: Files },
  hasPictures: boolean,
): Exhibit {
  const asked = taskAsked(briefing, hasPictures);
  if (!files.before) return { context: asked, work: wholeFiles(files.after, hasPictures) };
  return { context: prompt(asked, DIFFERENCE_ONLY), work: filesDiff(files.before, files.after, DIFF_CONTEXT) };
}

/** `files` are the builder's own, as they stand. Stylesheets come first, since a look mostly mends those. */
export function lookPrompt(briefing: Briefing, files: Files): string {
  const ordered = Object.entries(files).sort(([a], [b]) => Number(isStylesheet(b)) - Number(isStylesheet(a)));
  return prompt(
    section("What the app is", briefing.spec.plan.summary),
    designSection(briefing),
    section(`The task: ${briefing.task}`, briefing.goal),
    section("Your files as they stand", filesWithin(Object.fromEntries(ordered), LOOKED_AT_CHARACTERS)),
    section("Hints from the app's author", bullets(briefing.hints)),
  );
}
