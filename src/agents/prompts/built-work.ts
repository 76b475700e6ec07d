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

function stylesApart(files: Files): { styles: Files; others: Files } {
  const { styles = [], others = [] } = Object.groupBy(Object.entries(files), ([path]) =>
    path.endsWith(".css") ? "styles" : "others",
  );
  return { styles: Object.fromEntries(styles), others: Object.fromEntries(others) };
}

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
  if (!hasPictures) return fileList(files);
  const { styles, others } = stylesApart(files);
  const outlined = fileOutline(styles);
  return prompt(fileList(others), outlined && `Shown only by the pictures:\n${outlined}`);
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

/** `files` are the builder's own, as they stand. A look mostly mends stylesheets, so only those are shown whole. */
export function lookPrompt(briefing: Briefing, files: Files): string {
  const { styles, others } = stylesApart(files);
  return prompt(
    section("What the app is", briefing.spec.plan.summary),
    designSection(briefing),
    section(`The task: ${briefing.task}`, briefing.goal),
    section("Your files as they stand", prompt(fileList(styles), filesWithin(others, 0))),
    section("Hints from the app's author", bullets(briefing.hints)),
  );
}
