import { plannerPrompt, visionSections } from "../../agents/prompts/design.ts";
import { instructions } from "../../agents/prompts/instructions.ts";
import { itemised, prompt } from "../../agents/prompts/sections.ts";
import { SUBMISSIONS } from "../../agents/submissions.ts";
import type { Finding } from "../../domain/finding.ts";
import { jobs } from "../../domain/jobs.ts";
import { modeOf } from "../../domain/mode.ts";
import { type Plan, planSchema } from "../../domain/plan.ts";
import { openQuestions } from "../../domain/questions.ts";
import type { Run } from "../../domain/run.ts";
import { checkPlan } from "../../rules/plan/gates.ts";
import { BUDGETS } from "../../rules/work/budgets.ts";
import { PLAN_KEYS } from "../../rules/work/draft.ts";
import { parseDraft } from "../../rules/work/parse-draft.ts";
import { liveVersion } from "../app-state/live-version.ts";
import { previousSpec, required, visionOf } from "../app-state/spec-of.ts";
import { describeOwnersSupplies } from "../app-state/supplies.ts";
import { stopForParked } from "../engine/attempts.ts";
import { author } from "../engine/author.ts";
import { enter, type Session, stop } from "../engine/session.ts";

const reopenedAt = (run: Run): number => Math.max(run.answers.at(-1)?.seq ?? 0, run.bounces.at(-1)?.seq ?? 0);

/** The plan takes account of every answer and bounce so far. */
export const planIsCurrent = (run: Run): boolean => run.plan !== undefined && run.plannedAt > reopenedAt(run);

function questionsSpent({ journal }: Session, plan: Plan): Finding[] {
  const rounds = journal.events.filter(
    (event) => event.type === "plan.accepted" && event.plan.questions.length > 0,
  ).length;
  if (plan.questions.length === 0 || rounds < BUDGETS.questionRounds) return [];
  return [
    {
      code: "questions_spent",
      message: `The author has been interrupted ${rounds} times already.`,
      hint: "Remove the questions, take the safest option of each, and record it as an assumption.",
    },
  ];
}

export async function plan(session: Session): Promise<void> {
  const { journal } = session;
  const { run } = journal;
  if (planIsCurrent(run) || openQuestions(run).length > 0) return;
  enter(session, "plan");
  const vision = required(visionOf(journal), "vision");
  const previous = previousSpec(journal);
  // Leave to destroy data holds until the version that was given it is live.
  const live = previous && (await liveVersion(session));
  const dataLoss = live && live.spec.vision.digest !== previous?.vision.digest ? (previous?.plan.dataLoss ?? []) : [];
  const earlierPlan = previous && { ...previous.plan, tasks: [], dataLoss };
  if (earlierPlan && modeOf(journal) === "recheck") {
    journal.append({ type: "plan.accepted", plan: earlierPlan });
    return;
  }
  const bounce = run.bounces.findLast(({ seq }) => seq > run.plannedAt)?.findings;
  const supplied = describeOwnersSupplies(journal);
  const result = await author(session, {
    job: jobs.plan,
    role: "planner",
    instructions: instructions.planner(),
    prompt: prompt(
      plannerPrompt({ vision, previous, answered: Boolean(run.plan?.questions.length), bounce }),
      supplied,
    ),
    submission: SUBMISSIONS.plan,
    draft: run.plan ? { ...run.plan, questions: [] } : (earlierPlan ?? {}),
    after: reopenedAt(run),
    parse: (draft) => parseDraft(planSchema, draft, PLAN_KEYS),
    gate: (value) => [...checkPlan(value, vision.sentences, previous?.plan), ...questionsSpent(session, value)],
    rubric: {
      name: "plan",
      context: prompt(
        previous ? plannerPrompt({ vision, previous, answered: false }) : visionSections(vision),
        supplied,
      ),
      work: itemised,
    },
  });
  if (result.kind === "accepted") journal.append({ type: "plan.accepted", plan: result.value });
  else stopForParked(session, [jobs.plan.id]);
}

/** The one pause before money is spent on building: for a true blocker, or because only the plan was asked for. */
export async function consult(session: Session): Promise<void> {
  const { run } = session.journal;
  if (openQuestions(run).length > 0) stop(session, "needs_answer");
  else if (run.settings.planOnly && planIsCurrent(run)) stop(session, "planned");
}
