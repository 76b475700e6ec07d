import type { ScenarioFailure } from "../../domain/proof.ts";
import type { Mismatch } from "../../rules/scenario/matchers.ts";

/** Ends a scenario. The playback adds the step and the Worker's log on the way out. */
export class ScenarioFailed extends Error {
  readonly failure: ScenarioFailure;

  constructor(failure: Omit<ScenarioFailure, "step" | "log"> & Partial<ScenarioFailure>) {
    super(failure.summary);
    this.name = "ScenarioFailed";
    this.failure = { step: 0, log: [], ...failure };
  }
}

export const mismatchFailure = ({ path, expected, actual }: Mismatch, request?: string): ScenarioFailed =>
  new ScenarioFailed({
    code: "expectation_failed",
    summary: `${path} is not as expected.`,
    expected: `${path}: ${expected}`,
    actual: `${path}: ${actual}`,
    ...(request === undefined ? {} : { request }),
  });

/** The app gave no answer, which shows nothing of what it would have said. The machine may be to blame. */
export const isTransient = ({ code }: Pick<ScenarioFailure, "code">): boolean =>
  code === "deadline_missed" || code === "no_answer";
