import type { Finding } from "../../domain/finding.ts";
import type { AppSpec, Files } from "../../domain/spec.ts";
import { blueprintDetails, NO_DETAIL } from "./blueprint.ts";
import { requirementsSection, sharedSections } from "./design.ts";
import { bullets, fileOutline, filesWithin, prompt, section } from "./sections.ts";

const REVIEWED_CHARACTERS = 200_000;

/** The review's areas are decided by the Worker's code. Pages matter for a requirement that may be a designer's. */
function concernsPages({ plan }: AppSpec, subjects: readonly string[]): boolean {
  const rolesOf = (id: string) =>
    plan.tasks.filter(({ requirements }) => requirements.includes(id)).map(({ role }) => role);
  return plan.requirements.some(
    ({ id }) => subjects.includes(id) && (rolesOf(id).includes("designer") || rolesOf(id).length === 0),
  );
}

export function reviewPrompt(
  spec: AppSpec,
  subjects: readonly string[],
  files: Files,
  failed: readonly Finding[],
): string {
  const withPages = concernsPages(spec, subjects);
  const { shown = [], outlined = [] } = Object.groupBy(Object.entries(files), ([path]) =>
    !path.startsWith("public/") || (withPages && !path.endsWith(".css")) ? "shown" : "outlined",
  );
  return prompt(
    sharedSections(spec),
    requirementsSection(spec.plan),
    blueprintDetails(spec.blueprint, NO_DETAIL),
    section("The code", filesWithin(Object.fromEntries(shown), REVIEWED_CHARACTERS)),
    section("The pages' files, which read_file and search_files give", fileOutline(Object.fromEntries(outlined))),
    section(
      "What the last review failed. It still fails unless the code now shows otherwise",
      bullets(failed.map(({ message }) => message)),
    ),
    section("Your job", `Review each of: ${subjects.join(", ")}.`),
  );
}
