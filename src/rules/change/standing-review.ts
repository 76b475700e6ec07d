import { REVIEW_AREAS, type ReviewItem } from "../../domain/proof.ts";
import type { Files } from "../../domain/spec.ts";
import { changedRequirements } from "../plan/changes.ts";
import { checkReview } from "../review.ts";
import { roleFor } from "../work/repair.ts";
import type { Change } from "./touched.ts";

/**
 * The earlier review's verdicts that still hold. None does once the Worker has changed. The areas are decided by its
 * code, so they stand while their quotes do; a requirement stands while it and the files that it cites are the same.
 */
export function standingReview({ previous, plan }: Change, changed: readonly string[], files: Files): ReviewItem[] {
  if (changed.some((path) => roleFor(path) === "engineer")) return [];
  const reworded = changedRequirements(plan, previous.plan).map(({ id }) => id);
  const isUntouched = ({ subject, evidence }: ReviewItem): boolean =>
    REVIEW_AREAS.some((area) => area === subject) ||
    !(reworded.includes(subject) || evidence.some(({ file }) => changed.includes(file)));
  return (previous.review ?? []).filter(
    (item) => item.verdict === "holds" && isUntouched(item) && checkReview([item], [item.subject], files).length === 0,
  );
}
