import type { Fault } from "../../domain/errors.ts";
import type { Attempt, Run, Work } from "../../domain/run.ts";

/** Every loop's bound. Tokens and money are the run's own settings. */
export const BUDGETS = {
  /** Fresh contexts for a plan, a blueprint, a suite, a ruling or a review. */
  authorAttempts: 3,
  authorSteps: 10,
  builderAttempts: 4,
  builderSteps: 16,
  /** For work that passed with a serious defect. If they fail, it stands as it passed. */
  mendAttempts: 1,
  /** Blockers that one task may send to the tester, the architect or another task. */
  disputes: 3,
  bounces: 2,
  questionRounds: 3,
  /** Answers in the largest app's walk-through, the last of which is its report. */
  walkTurns: 8,
  /** Rounds of repairs for its findings. What is left is listed, and stops nothing. */
  walkRepairs: 2,
  releaseRefusals: 4,
  modelTimeMs: 6 * 60 * 60 * 1000,
} as const;

/** One answer gets in, one does the jobs and one reports. More pages hold more jobs. */
export const walkTurnsFor = (pages: number): number => Math.min(BUDGETS.walkTurns, Math.max(3, pages));

/** Reporting a blocker that someone else must rule on costs no attempt. */
export const isDispute = (attempt: Attempt): boolean =>
  attempt.ended?.outcome === "blocker" && attempt.ended.blocker?.kind !== "cannot_finish";

export const endedAttempts = (work: Work | undefined): Attempt[] => work?.attempts.filter(({ ended }) => ended) ?? [];

/** The attempts that count against the budget: those since the last refill, and since the event `after`. */
export const countedAttempts = (work: Work | undefined, after = 0): Attempt[] =>
  endedAttempts(work)
    .slice(work?.forgiven)
    .filter(({ started }) => started.seq > after);

/** Time spent waiting for a person or for the relay is not counted. */
export function timeSpent(run: Run): Fault | undefined {
  const turns = [...run.answeredTurns.values()].filter(({ seq, model }) => seq > run.refilledAt && model !== "relay");
  if (turns.reduce((total, { ms }) => total + ms, 0) < BUDGETS.modelTimeMs) return undefined;
  return {
    code: "time_spent",
    message: `The models have worked for ${BUDGETS.modelTimeMs / 3_600_000} hours on this run.`,
    hint: "Resume the run to give it that long again, perhaps with a faster --model.",
  };
}
