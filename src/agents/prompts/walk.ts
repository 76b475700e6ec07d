import type { Blueprint, Page } from "../../domain/blueprint.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { WalkFinding } from "../../domain/visit.ts";
import { homeOf } from "../../rules/pages/pages.ts";
import { describeVisit } from "../../rules/pages/visits.ts";
import { BUDGETS } from "../../rules/work/budgets.ts";
import { assumptionsSection, visionSections } from "./design.ts";
import { bullets, prompt, section } from "./sections.ts";

/** One answer opens the pages, one does the jobs and one reports. A larger app has more jobs. */
const usualTurns = (pages: number): number => Math.min(BUDGETS.walkTurns, 3 + Math.floor(pages / 4));

/** An app may keep nothing at its root but a page that says so. */
function startOf(blueprint: Blueprint): string {
  const answers = ({ route }: Page): boolean =>
    blueprint.routes.find(({ id }) => id === route)?.statuses.some((status) => status < 400) ?? true;
  return homeOf({ ...blueprint, pages: blueprint.pages.filter(answers) }) ?? "/";
}

export function walkPrompt({ vision, plan, blueprint }: AppSpec, waysIn: readonly string[]): string {
  const turns = `Aim for ${usualTurns(blueprint.pages.length)} answers, the report among them. You have at most ${BUDGETS.walkTurns}.`;
  return prompt(
    visionSections(vision),
    assumptionsSection(plan),
    section("The app holds sample data. Its people", bullets(waysIn)),
    section("Your job", `Each browser is blank until its first goto. Start at ${startOf(blueprint)}. ${turns}`),
  );
}

export function describeWalkFinding({ problem, sentence, expect, visits, picture }: WalkFinding): string {
  return [
    `${problem} (It spoils ${sentence}. See the picture "${picture.name}".)`,
    ...visits.map((visit) => `  ${describeVisit(visit)}`),
    ...(expect ? [`  Code will take these steps again, and then expects: ${JSON.stringify(expect)}`] : []),
  ].join("\n");
}

export const walkRepairGoal = (findings: readonly WalkFinding[]): string =>
  `The app is built, and a tester has used it on its sample data. Mend the cause of each problem with a small change, and keep what works. The tool look can take the same steps. If a cause is in a file that is not yours, report bug_elsewhere with that file.\n${bullets(findings.map(describeWalkFinding))}`;
