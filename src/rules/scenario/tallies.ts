import type { Finding } from "../../domain/finding.ts";
import type { Scenario, Step } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { requestsOf } from "./steps.ts";

/** A status that more of a step's requests expect than its tally allows. */
function overbooked(step: Step): number | undefined {
  const tally = isStep(step, "parallel") ? step.expect?.tally : undefined;
  if (!tally?.every(({ status }) => typeof status === "number")) return undefined;
  const expected = requestsOf(step).flatMap(({ expect }) =>
    typeof expect?.status === "number" ? [expect.status] : [],
  );
  const allowed = (wanted: number): number =>
    tally.reduce((sum, { status, count }) => sum + (status === wanted ? count : 0), 0);
  return expected.find((status) => expected.filter((each) => each === status).length > allowed(status));
}

/** No app passes a race in which each request, made by a helper, still expects to win. */
export const checkTallies = (scenarios: readonly Scenario[]): Finding[] =>
  scenarios.flatMap(({ id, steps }) =>
    steps.flatMap((step, index): Finding[] => {
      const status = overbooked(step);
      if (status === undefined) return [];
      return [
        {
          code: "bad_step",
          scenario: id,
          message: `Scenario ${id}, step ${index + 1}: more of its requests expect ${status} than its tally allows.`,
          hint: "Inside together, send the requests that may lose with no .is, so not through a helper that has one.",
        },
      ];
    }),
  );
