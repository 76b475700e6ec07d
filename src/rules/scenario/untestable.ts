import type { Finding } from "../../domain/finding.ts";
import type { Plan, Untestable } from "../../domain/plan.ts";
import { listOf } from "./value-gates.ts";

/** An app whose requirements were mostly read and not run is not proven. */
const LARGEST_SHARE = 1 / 5;

/** The tester may leave a few requirements to the review, where the language cannot show them. */
export function checkUntestable(untestable: readonly Untestable[], { requirements }: Plan): Finding[] {
  const testable = requirements.filter(({ proof }) => proof === "scenario").map(({ id }) => id);
  const limit = Math.ceil(testable.length * LARGEST_SHARE);
  const unknown = untestable
    .filter(({ id }) => !testable.includes(id))
    .map(
      ({ id }): Finding => ({
        code: "unknown_requirement",
        message: `${id} is listed as untestable, but is no requirement whose proof is scenario.`,
        hint: `Remove untestable:${id}. Those requirements are: ${listOf(testable)}.`,
      }),
    );
  const tooMany: Finding = {
    code: "too_many_untestable",
    message: `${untestable.length} requirements are listed as untestable, and the limit is ${limit}.`,
    hint: "Test what can be tested. If the blueprint is what stands in the way, call decline and say how.",
  };
  return untestable.length > limit ? [...unknown, tooMany] : unknown;
}
