import type { Blueprint, Page } from "../../domain/blueprint.ts";
import type { AppSpec } from "../../domain/spec.ts";
import type { WalkFinding } from "../../domain/visit.ts";
import type { Seen } from "../../proof/showroom/showroom.ts";
import { inPart } from "../../rules/pages/outline.ts";
import { homeOf } from "../../rules/pages/pages.ts";
import { describeVisit } from "../../rules/pages/visits.ts";
import { assumptionsSection, visionSections } from "./design.ts";
import { bullets, prompt, section } from "./sections.ts";

/** An app may keep nothing at its root but a page that says so. */
export function startOf(blueprint: Blueprint): string {
  const answers = ({ route }: Page): boolean =>
    blueprint.routes.find(({ id }) => id === route)?.statuses.some((status) => status < 400) ?? true;
  return homeOf({ ...blueprint, pages: blueprint.pages.filter(answers) }) ?? "/";
}

/** `start` is the first page as a stranger finds it, which saves an answer that would only open it. */
export function walkPrompt({ vision, plan }: AppSpec, waysIn: readonly string[], start: Seen, turns: number): string {
  return prompt(
    visionSections(vision),
    assumptionsSection(plan),
    section("The app holds sample data. Its people", bullets(waysIn)),
    section(`It starts at ${start.visited.steps[0]?.on}, where a stranger sees`, inPart(start.tree)),
    section(
      "Your job",
      `Each browser is blank until its first goto. You have ${turns} answers, of which the last is the report.`,
    ),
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
