import { codeReaders } from "../../agents/code-readers.ts";
import { blueprintText } from "../../agents/prompts/artifacts.ts";
import {
  architectPrompt,
  BLUEPRINT_LENGTH,
  blueprintAsked,
  codeToChange,
  readyMadeSection,
} from "../../agents/prompts/design.ts";
import { instructions } from "../../agents/prompts/instructions.ts";
import { prompt } from "../../agents/prompts/sections.ts";
import { SUBMISSIONS } from "../../agents/submissions.ts";
import { blueprintSchema } from "../../domain/blueprint.ts";
import type { Fault } from "../../domain/errors.ts";
import { hasFeature } from "../../domain/features.ts";
import type { Finding } from "../../domain/finding.ts";
import { jobs } from "../../domain/jobs.ts";
import { checkBlueprint } from "../../rules/blueprint/gates.ts";
import { checkRetries } from "../../rules/blueprint/retries.ts";
import { checkOwnersFiles } from "../../rules/blueprint/supply-gates.ts";
import { checkWaivers } from "../../rules/blueprint/waivers.ts";
import { BUDGETS } from "../../rules/work/budgets.ts";
import { BLUEPRINT_KEYS } from "../../rules/work/draft.ts";
import { parseDraft } from "../../rules/work/parse-draft.ts";
import { ownersPictures } from "../app-state/owners-pictures.ts";
import { required, visionOf } from "../app-state/spec-of.ts";
import { describeOwnersSupplies } from "../app-state/supplies.ts";
import { textsOf } from "../app-state/trees.ts";
import { designChangeBrief } from "../change/briefs.ts";
import { builtCode, changeOf, startingSpec } from "../change/change-of.ts";
import { stopForParked } from "../engine/attempts.ts";
import { author } from "../engine/author.ts";
import { enter, type Session, stop } from "../engine/session.ts";
import { planIsCurrent } from "./plan.ts";

function bounce(session: Session, reason: string): void {
  const { journal } = session;
  const findings: Finding[] = [
    { code: "plan_bounced", message: reason, hint: "Change the plan so that this no longer holds." },
  ];
  const earlier = journal.run.bounces.filter(({ seq }) => seq > journal.run.refilledAt).length;
  journal.append({ type: "plan.bounced", findings });
  if (earlier < BUDGETS.bounces) return;
  const cause: Fault = {
    code: "bounces_spent",
    message: `The architect sent the plan back ${earlier + 1} times.`,
    hint: "Resume with --hint to settle the matter, or change the vision and build again.",
  };
  stop(session, "stuck", cause, findings);
}

export async function architecture(session: Session): Promise<void> {
  const { journal } = session;
  const { run } = journal;
  if (run.blueprint || !planIsCurrent(run)) return;
  enter(session, "architecture");
  const plan = required(run.plan, "plan");
  const previous = startingSpec(journal);
  const change = changeOf(journal, { plan });
  if (previous && (plan.tasks.length === 0 || (change && change.sorted.path !== "feature"))) {
    journal.append({ type: "blueprint.accepted", blueprint: previous.blueprint });
    return;
  }
  const code = previous && textsOf(journal, builtCode(journal, run.folder?.base ?? {}, previous.blueprint));
  const asked = prompt(
    architectPrompt({ vision: required(visionOf(journal), "vision"), plan, previous }),
    describeOwnersSupplies(journal),
  );
  const result = await author(session, {
    job: jobs.blueprint,
    role: "architect",
    instructions: instructions.architect(),
    prompt: prompt(asked, code ? codeToChange(code) : BLUEPRINT_LENGTH),
    pictures: await ownersPictures(session),
    readers: code ? codeReaders(code) : [],
    submission: SUBMISSIONS.blueprint,
    draft: previous?.blueprint ?? {},
    after: run.plannedAt,
    decline: "Send the plan back to the planner, saying what must change.",
    parse: (draft) => parseDraft(blueprintSchema, draft, BLUEPRINT_KEYS),
    gate: (blueprint) => [
      ...checkBlueprint(blueprint, plan, previous?.blueprint),
      ...(previous || !hasFeature(run, "safe_retries") ? [] : checkRetries(blueprint)),
      ...checkWaivers(blueprint, previous?.blueprint, []),
      ...checkOwnersFiles(Object.keys(run.vision?.files ?? {}), blueprint, previous?.blueprint),
    ],
    rubric: {
      name: "blueprint",
      context: previous ? asked : prompt(blueprintAsked(plan), describeOwnersSupplies(journal)),
      work: (blueprint) => prompt(blueprintText(blueprint), readyMadeSection(blueprint)),
    },
    ...(change && code && designChangeBrief(change, code, describeOwnersSupplies(journal))),
  });
  if (result.kind === "accepted") journal.append({ type: "blueprint.accepted", blueprint: result.value });
  else if (result.kind === "declined") bounce(session, result.reason);
  else stopForParked(session, [jobs.blueprint.id]);
}
