import type { ReviewItem } from "../../domain/proof.ts";
import { changedRequirements } from "../plan/changes.ts";
import { roleFor } from "../work/repair.ts";
import type { Change } from "./touched.ts";

/** The earlier review's verdicts that still hold: neither the Worker, nor a file that they cite, nor their requirement has changed. */
export function standingReview({ previous, plan }: Change, changedFiles: readonly string[]): ReviewItem[] {
  if (changedFiles.some((path) => roleFor(path) === "engineer")) return [];
  const reworded = changedRequirements(plan, previous.plan).map(({ id }) => id);
  return (previous.review ?? []).filter(
    ({ subject, verdict, evidence }) =>
      verdict === "holds" && !reworded.includes(subject) && !evidence.some(({ file }) => changedFiles.includes(file)),
  );
}
