import type { PlanView } from "../../../operations/views/plan-view.ts";
import { blocks, bullets, hang, type Look, section, table } from "./look.ts";
import { firstLine } from "./words.ts";

const cited = (look: Look, sentences: readonly string[]): string =>
  sentences.length > 0 ? ` ${look.paint("quiet", `(${sentences.join(", ")})`)}` : "";

export const assumptionsSection = (assumptions: PlanView["assumptions"], look: Look): string =>
  section(
    look,
    "Assumptions",
    bullets(
      look,
      assumptions.map(({ text, sentences }) => text + cited(look, sentences)),
    ),
  );

export function changeSection(change: PlanView["change"], look: Look): string {
  if (!change) return "";
  const rows = [
    ...change.added.map(({ id, text }) => [look.paint("good", "added"), id, text]),
    ...change.changed.map(({ id, text, was }) => [look.paint("warn", "changed"), id, `${text}\nWas: ${was}`]),
    ...change.removed.map(({ id, text }) => [look.paint("bad", "removed"), id, text]),
  ];
  return section(look, "Changes", rows.length > 0 ? table(look, rows) : ["  No requirement changes."]);
}

export function renderPlan(plan: PlanView, look: Look): string {
  const requirements = plan.requirements.map(({ id, proof, text, sentences }) => [
    id,
    look.paint("quiet", proof),
    text + cited(look, sentences),
  ]);
  const tasks = plan.tasks.map(({ id, role, goal, requirements, dependsOn }) => {
    const order = dependsOn.length > 0 ? ` After ${dependsOn.join(", ")}.` : "";
    return [id, look.paint("quiet", role), goal + order + cited(look, requirements)];
  });
  const losses = plan.dataLoss.map(({ what, sentences }) => what + cited(look, sentences));
  const setAside = plan.setAside.map(({ why, text, source }) => [
    look.paint("quiet", why.replaceAll("_", " ")),
    firstLine(text) + cited(look, source ? [source] : []),
  ]);
  return blocks(
    hang(look, "", plan.summary),
    section(look, "Data that this change destroys", bullets(look, losses)),
    changeSection(plan.change, look),
    section(look, "Requirements", table(look, requirements)),
    assumptionsSection(plan.assumptions, look),
    section(look, "Set aside", table(look, setAside)),
    section(look, "Tasks", table(look, tasks)),
  );
}
