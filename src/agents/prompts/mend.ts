import type { Defect } from "../../domain/proof.ts";

/** Both the author and the judge read this. The judge's `mended` refers to these numbers. */
export const mendGoal = (defects: readonly Defect[]): string =>
  [
    "The work has passed, but the judge named these defects in it. Mend each with a small change, and keep the rest as it is.",
    ...defects.map(({ text }, index) => `${index + 1}. ${text}`),
    "The judge then lists in `mended` the numbers of those that the work plainly mends, and names only new faults as defects.",
  ].join("\n");
