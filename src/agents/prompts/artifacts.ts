// A plan or a blueprint in lines, for a judge. As JSON they are a third longer.
import type { Blueprint } from "../../domain/blueprint.ts";
import type { Plan, Task } from "../../domain/plan.ts";
import { blueprintBasics, blueprintDetails } from "./blueprint.ts";
import { itemised, oneLine, prompt, requirementList, section } from "./sections.ts";

export const taskList = (tasks: readonly Task[]): string =>
  tasks
    .map(({ id, role, dependsOn, requirements, goal }) => {
      const after = dependsOn.length > 0 ? `, after ${dependsOn.join(" ")}` : "";
      return oneLine(`${id} (${role}${after}; ${requirements.join(" ")}) ${goal}`);
    })
    .join("\n");

export function planText({ summary, requirements, setAside, assumptions, tasks, ...rest }: Plan): string {
  const cited = (sentences: readonly string[], text: string): string => oneLine(`- (${sentences.join(" ")}) ${text}`);
  return prompt(
    oneLine(summary),
    section("Requirements, proven by scenario unless marked", requirementList(requirements)),
    section("Set aside", setAside.map(({ sentences, reason }) => cited(sentences, reason)).join("\n")),
    section("Assumptions", assumptions.map(({ sentences, text }) => cited(sentences, text)).join("\n")),
    section("Tasks", taskList(tasks)),
    itemised(rest),
  );
}

export const blueprintText = (blueprint: Blueprint): string =>
  prompt(blueprintBasics(blueprint), blueprintDetails(blueprint, "judge"));
