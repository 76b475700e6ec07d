import type { Finding } from "../../domain/finding.ts";
import type { Plan } from "../../domain/plan.ts";
import { REVIEW_AREAS } from "../../domain/proof.ts";
import type { AppSpec, Files } from "../../domain/spec.ts";
import { filesDiff } from "../../rules/change/diff.ts";
import type { Change } from "../../rules/change/touched.ts";
import { blueprintDetails, NO_DETAIL } from "./blueprint.ts";
import { changeInBrief, changeSections } from "./change.ts";
import { readyMadeSection, sharedSections } from "./design.ts";
import { bullets, fileOutline, filesWithin, jsonLines, prompt, requirementList, section } from "./sections.ts";

const REVIEWED_CHARACTERS = 200_000;
const DIFF_CONTEXT = 12;

/** The review's areas are decided by the Worker's code. Pages matter for a requirement that may be a designer's. */
function concernsPages({ plan }: AppSpec, subjects: readonly string[]): boolean {
  const rolesOf = (id: string) =>
    plan.tasks.filter(({ requirements }) => requirements.includes(id)).map(({ role }) => role);
  return plan.requirements.some(
    ({ id }) => subjects.includes(id) && (rolesOf(id).includes("designer") || rolesOf(id).length === 0),
  );
}

const subjectsSection = ({ requirements }: Plan, subjects: readonly string[]): string =>
  section("The requirements under review", requirementList(requirements.filter(({ id }) => subjects.includes(id))));

const failedSection = (failed: readonly Finding[]): string =>
  section(
    "What the last review failed. It still fails unless the code now shows otherwise",
    bullets(failed.map(({ message }) => message)),
  );

export function reviewPrompt(
  spec: AppSpec,
  subjects: readonly string[],
  files: Files,
  failed: readonly Finding[],
): string {
  const withPages = concernsPages(spec, subjects);
  const { shown = [], outlined = [] } = Object.groupBy(Object.entries(files), ([path]) =>
    !path.startsWith("public/") || withPages ? "shown" : "outlined",
  );
  return prompt(
    sharedSections(spec),
    subjectsSection(spec.plan, subjects),
    // The migrations and the files themselves follow.
    blueprintDetails({ ...spec.blueprint, tables: [], files: [] }, "engineer", NO_DETAIL),
    readyMadeSection(spec.blueprint),
    section("The code", filesWithin(Object.fromEntries(shown), REVIEWED_CHARACTERS)),
    section("The pages' files, which read_file and search_files give", fileOutline(Object.fromEntries(outlined))),
    failedSection(failed),
    section("Your job", `Review each of: ${subjects.join(", ")}.`),
  );
}

/** `code` holds the files that the change has touched. */
export function changeReviewPrompt(
  change: Change,
  subjects: readonly string[],
  code: { before: Files; after: Files },
  failed: readonly Finding[],
): string {
  const earlier = (change.previous.review ?? []).filter(({ subject }) => subjects.includes(subject));
  return prompt(
    subjects.some((subject) => REVIEW_AREAS.some((area) => area === subject))
      ? changeSections(change, "engineer")
      : changeInBrief(change),
    readyMadeSection(change.blueprint),
    subjectsSection(change.plan, subjects),
    section("The review before this change", jsonLines(earlier)),
    section("What has changed in the code since", filesDiff(code.before, code.after, DIFF_CONTEXT)),
    failedSection(failed),
    section(
      "Your job",
      `Review each of these, for what the change does to it: ${subjects.join(", ")}. Where it does nothing, say so and cite the earlier evidence again, which needs no reading. Quote a changed line without its + mark.`,
    ),
  );
}
