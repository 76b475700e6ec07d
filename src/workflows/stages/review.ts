import { codeReaders } from "../../agents/code-readers.ts";
import { lookUpTool } from "../../agents/look-up.ts";
import { instructions } from "../../agents/prompts/instructions.ts";
import { changeReviewPrompt, reviewPrompt } from "../../agents/prompts/review.ts";
import { SUBMISSIONS } from "../../agents/submissions.ts";
import type { Finding } from "../../domain/finding.ts";
import { jobs } from "../../domain/jobs.ts";
import { REVIEW_AREAS, type ReviewItem } from "../../domain/proof.ts";
import type { AppSpec, Tree } from "../../domain/spec.ts";
import { standingReview } from "../../rules/change/standing-review.ts";
import { isFactoryFile } from "../../rules/code/factory-files.ts";
import { checkReview, missingReview, reviewSchema } from "../../rules/review.ts";
import { REVIEW_KEYS } from "../../rules/work/draft.ts";
import { parseDraft } from "../../rules/work/parse-draft.ts";
import { appsOwn } from "../app-state/supplies.ts";
import { isAppCode, pick, textsOf, treeDigest } from "../app-state/trees.ts";
import { changedCode, changeOf } from "../change/change-of.ts";
import { stopForParked } from "../engine/attempts.ts";
import { author } from "../engine/author.ts";
import type { Session } from "../engine/session.ts";

const failures = (items: readonly ReviewItem[]): Finding[] =>
  items
    .filter(({ verdict }) => verdict === "fails")
    .map(({ subject, reason, evidence }) => ({
      code: "review_failed",
      message: `The release review fails ${subject}: ${reason}`,
      hint: `See ${evidence.map(({ file, quote }) => `${file}: ${quote}`).join("; ")}`,
      ...(evidence[0] && { file: evidence[0].file }),
      ...(subject.startsWith("R") && { requirements: [subject] }),
    }));

/** The tester reads the code for what scenarios cannot show. Code that a review has passed is not read twice. */
export async function review(session: Session, spec: AppSpec, tree: Tree, round: number): Promise<Finding[]> {
  const { journal } = session;
  const digest = treeDigest(pick(tree, isAppCode));
  const last = journal.run.review;
  const settled = last?.items.every(
    ({ verdict }) => verdict === "holds" || (verdict === "fails" && last.round === round),
  );
  if (last?.digest === digest && settled) return failures(last.items);

  const everySubject = [
    ...spec.plan.requirements.filter(({ proof }) => proof === "review").map(({ id }) => id),
    ...REVIEW_AREAS,
  ];
  const change = changeOf(journal, spec);
  const changed = changedCode(journal, tree, spec.blueprint);
  const standing = change
    ? standingReview(change, changed, textsOf(journal, tree)).filter(({ subject }) => everySubject.includes(subject))
    : [];
  const subjects = everySubject.filter((subject) => !standing.some((item) => item.subject === subject));
  if (subjects.length === 0) {
    journal.append({ type: "review.ran", round, digest, items: standing });
    return [];
  }
  const textsIn = (files: Tree) =>
    textsOf(
      journal,
      pick(files, (path) => changed.includes(path)),
    );
  const failed = failures(last?.items ?? []);
  const own = appsOwn(journal, tree, spec.blueprint);
  const shown = pick(own, (path) => (isAppCode(path) && !isFactoryFile(path)) || path === "wrangler.jsonc");
  const job = jobs.review(round);
  const result = await author(session, {
    job,
    role: "tester",
    instructions: instructions.reviewer(),
    prompt: change
      ? changeReviewPrompt(
          change,
          subjects,
          { before: textsIn(journal.run.folder?.base ?? {}), after: textsIn(tree) },
          failed,
        )
      : reviewPrompt(spec, subjects, textsOf(journal, shown), failed),
    submission: SUBMISSIONS.review,
    draft: {},
    readers: [
      ...codeReaders(
        textsOf(
          journal,
          pick(own, (path) => isAppCode(path) || path in shown),
        ),
      ),
      lookUpTool(spec),
    ],
    after: journal.run.folder?.seq,
    parse: (draft) => parseDraft(reviewSchema, draft, REVIEW_KEYS),
    gate: ({ items }) => checkReview(items, subjects, textsOf(journal, tree)),
  });
  const items = [...standing, ...(result.kind === "accepted" ? result.value.items : missingReview(subjects))];
  const defects = result.kind === "accepted" ? result.value.defects : undefined;
  journal.append({ type: "review.ran", round, digest, items, defects });
  if (result.kind !== "accepted") stopForParked(session, [job.id]);
  return failures(items);
}
