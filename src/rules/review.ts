import { z } from "zod";
import type { Finding } from "../domain/finding.ts";
import type { ReviewItem } from "../domain/proof.ts";
import type { Files } from "../domain/spec.ts";

const text = z.string().trim().min(1);

export const reviewSchema = z.strictObject({
  items: z.array(
    z.strictObject({
      subject: text.describe("A requirement id or an area"),
      verdict: z.enum(["holds", "fails"]),
      reason: text,
      evidence: z.array(z.strictObject({ file: text, quote: text.describe("A line or so, copied exactly") })),
    }),
  ),
  defects: z.array(text).optional().describe("Concrete faults too small to fail a subject, for the owner's report"),
});

const withoutSpace = (source: string): string => source.replace(/\s+/g, "");

/** Whether a review is complete and truly cited. What its verdicts mean for the release is not decided here. */
export function checkReview(items: readonly ReviewItem[], subjects: string[], files: Files): Finding[] {
  const strangers = items.filter(({ subject }) => !subjects.includes(subject));
  return [
    ...subjects.flatMap((subject) => reviewedOnce(items, subject)),
    ...strangers.map(
      ({ subject }): Finding => ({
        code: "review_unknown_subject",
        message: `${subject} is not under review.`,
        hint: `Review exactly these: ${subjects.join(", ")}.`,
      }),
    ),
    ...items.flatMap((item) => checkEvidence(item, files)),
  ];
}

function reviewedOnce(items: readonly ReviewItem[], subject: string): Finding[] {
  const count = items.filter((item) => item.subject === subject && item.verdict !== "missing").length;
  if (count === 1) return [];
  return [
    {
      code: count === 0 ? "review_subject_missing" : "review_subject_repeated",
      message: `The review has ${count} verdicts on ${subject}.`,
      hint: "Send the whole review again, with one item for each subject.",
    },
  ];
}

function checkEvidence({ subject, evidence }: ReviewItem, files: Files): Finding[] {
  if (evidence.length === 0) {
    const hint = "Quote the code that decides it. Where something is absent, quote the place where it would be.";
    return [{ code: "review_no_evidence", message: `The verdict on ${subject} cites nothing.`, hint }];
  }
  return evidence.flatMap(({ file, quote }): Finding[] => {
    const source = Object.hasOwn(files, file) ? files[file] : undefined;
    if (source === undefined) {
      const hint = `Cite one of: ${Object.keys(files).join(", ")}.`;
      return [{ code: "review_unknown_file", message: `${subject} cites ${file}, which the app does not hold.`, hint }];
    }
    const needle = withoutSpace(quote);
    if (needle !== "" && withoutSpace(source).includes(needle)) return [];
    return [
      {
        code: "review_quote_not_found",
        message: `${subject}: ${file} does not contain ${JSON.stringify(quote)}.`,
        hint: "Copy one unbroken piece of the file, with nothing left out or reworded.",
        file,
      },
    ];
  });
}

/** Stands in for a review that never arrived in usable form, so that the release fails closed. */
export function missingReview(subjects: string[]): ReviewItem[] {
  return subjects.map((subject) => ({
    subject,
    verdict: "missing",
    reason: "The tester gave no usable review.",
    evidence: [],
  }));
}
