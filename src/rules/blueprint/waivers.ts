import type { Blueprint } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import { isEssential } from "../../domain/proof.ts";
import { when } from "./findings.ts";

/** A waiver is a ruling on a probe that a builder has disputed. `failures` are that builder's findings. */
export function checkWaivers(
  blueprint: Blueprint,
  before: Blueprint | undefined,
  failures: readonly Finding[],
): Finding[] {
  const added = (blueprint.waivers ?? []).filter(({ probe }) => !before?.waivers?.some((old) => old.probe === probe));
  return added.flatMap(({ probe }) => [
    ...when(
      isEssential(probe.replace(/-.*/, "")),
      "waiver_refused",
      `The probe ${probe} cannot be waived.`,
      "If the vision lets others in here, correct the route's scheme, signIn or scope. Otherwise the code must change.",
    ),
    ...when(
      !failures.some((failure) => failure.probe === probe),
      "waiver_refused",
      `The waiver of ${probe} answers no dispute.`,
      `Remove waivers:${probe}. Only a probe that has just failed can be waived, by its exact id.`,
    ),
  ]);
}
