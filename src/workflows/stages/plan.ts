import { planText } from "../../agents/prompts/artifacts.ts";
import { planNews, plannerPrompt, visionSections } from "../../agents/prompts/design.ts";
import { instructions } from "../../agents/prompts/instructions.ts";
import { prompt } from "../../agents/prompts/sections.ts";
import { SUBMISSIONS } from "../../agents/submissions.ts";
import type { Fault } from "../../domain/errors.ts";
import type { Finding } from "../../domain/finding.ts";
import { jobs } from "../../domain/jobs.ts";
import { modeOf } from "../../domain/mode.ts";
import { type Plan, planSchema } from "../../domain/plan.ts";
import { openQuestions } from "../../domain/questions.ts";
import type { Run } from "../../domain/run.ts";
import { carryPlan } from "../../rules/change/carry-plan.ts";
import { planWarning } from "../../rules/change/warnings.ts";
import { checkPlan } from "../../rules/plan/gates.ts";
import { BUDGETS } from "../../rules/work/budgets.ts";
import { PLAN_KEYS } from "../../rules/work/draft.ts";
import { parseDraft } from "../../rules/work/parse-draft.ts";
import { liveVersion } from "../app-state/live-version.ts";
import { previousSpec, required, visionOf } from "../app-state/spec-of.ts";
import { describeOwnersSupplies } from "../app-state/supplies.ts";
import { planChangeBrief } from "../change/briefs.ts";
import { changeOf, startingSpec } from "../change/change-of.ts";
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
  const previous = startingSpec(journal);
  // Leave to destroy data holds until the version that was given it is live.
  const live = previous && (await liveVersion(session));
  const dataLoss = live && live.spec.vision.digest !== previous?.vision.digest ? (previous?.plan.dataLoss ?? []) : [];
  const earlierPlan = previous && { ...previous.plan, tasks: [], dataLoss };
  if (earlierPlan && modeOf(journal) === "recheck") {
    journal.append({ type: "plan.accepted", plan: earlierPlan });
    return;
  }
  if (earlierPlan && run.sorted && run.sorted.path !== "feature") {
    journal.append({ type: "plan.accepted", plan: carryPlan({ ...previous, plan: earlierPlan }, vision, run.sorted) });
    return;
  }
  const change = changeOf(journal, { plan: run.plan ? { ...run.plan, questions: [] } : earlierPlan });
  const bounce = run.bounces.findLast(({ seq }) => seq > run.plannedAt)?.findings;
  const answered = Boolean(run.plan?.questions.length);
  const supplied = describeOwnersSupplies(journal);
  const result = await author(session, {
    job: jobs.plan,
    role: "planner",
    instructions: instructions.planner(),
    prompt: prompt(plannerPrompt({ vision, previous, answered, bounce }), supplied),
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
      work: planText,
    },
    ...(change && planChangeBrief(change, prompt(planNews({ answered, bounce }), supplied))),
  });
  if (result.kind === "accepted") journal.append({ type: "plan.accepted", plan: result.value });
  else stopForParked(session, [jobs.plan.id]);
}

/** A warning is given once: resuming is the owner's word that they mean it. */
function unheardWarning({ journal }: Session): Fault | undefined {
  const { sorted, asked, plan } = journal.run;
  const previous = previousSpec(journal);
  const warning = sorted && previous && plan && planWarning(previous, plan, asked ? undefined : visionOf(journal));
  const isHeard = journal.events.some((event) => event.type === "run.stopped" && event.cause?.code === warning?.code);
  return isHeard ? undefined : warning;
}

/** The one pause before money is spent on building: for a true blocker, a plan that may not be meant, or on request. */
export async function consult(session: Session): Promise<void> {
  const { run } = session.journal;
  if (openQuestions(run).length > 0) return stop(session, "needs_answer");
  const warning = unheardWarning(session);
  if (planIsCurrent(run) && (warning || run.settings.planOnly)) stop(session, "planned", warning);
}
