import type { RunEvent } from "../../domain/events.ts";
import { type JobRef, jobs } from "../../domain/jobs.ts";
import type { RunRecord } from "../../domain/journal.ts";
import type { Defect, Judgement } from "../../domain/proof.ts";
import type { Attempt, Work } from "../../domain/run.ts";

/** Work that code makes beside these is itself a correction, so its defects are only listed. */
const MENDED_KINDS: JobRef["kind"][] = ["plan", "blueprint", "suite", "task"];

/** The one job in which accepted work may be rid of its defects, starting from the attempt that was `accepted`. */
export type Mend = { job: JobRef; accepted: Attempt; defects: Defect[] };

export type NamedDefect = Defect & { task: string; by: "judge" | "reviewer"; status: "mended" | "known" };

const acceptedAttempt = (work: Work | undefined): Attempt | undefined =>
  work?.attempts.findLast(({ ended }) => ended?.outcome === "accepted");

/** One for each rubric, in an order that does not depend on which was answered first. */
function judgementsOf(events: readonly RunEvent[], accepted: Attempt | undefined): Judgement[] {
  const { task, attempt } = accepted?.started ?? {};
  const byRubric = new Map<string, Judgement>();
  for (const event of events) {
    if (event.type !== "judge.scored" || event.task !== task || event.attempt !== attempt) continue;
    byRubric.set(event.judgement.rubric, event.judgement);
  }
  return [...byRubric.values()].sort((a, b) => (a.rubric < b.rubric ? -1 : 1));
}

const defectsIn = (judgements: readonly Judgement[]): Defect[] => judgements.flatMap(({ defects = [] }) => defects);

/** Only a serious defect is worth the turns of a mend, which then takes the lesser ones along. */
export function mendOf({ run, events }: RunRecord, id: string): Mend | undefined {
  const work = run.work.get(id);
  const accepted = acceptedAttempt(work);
  if (!work || !accepted || !MENDED_KINDS.includes(work.kind)) return undefined;
  const defects = defectsIn(judgementsOf(events, accepted));
  if (!defects.some(({ serious }) => serious)) return undefined;
  return { job: jobs.mend(work, accepted.started.attempt), accepted, defects };
}

/** A task is accepted, and its mend, if it has one, has ended. */
export function isSettled(record: RunRecord, id: string): boolean {
  const { work } = record.run;
  const mend = mendOf(record, id);
  const mending = mend && work.get(mend.job.id);
  return Boolean(work.get(id)?.accepted && (!mend || mending?.accepted || mending?.parked));
}

/** Every defect named in work that stands. One is mended only if the judge says so of the mended work. */
export function namedDefects(record: RunRecord): NamedDefect[] {
  const { run, events } = record;
  const ofJudge = [...run.work.values()].flatMap((work) => {
    const mend = mendOf(record, work.id);
    const afterMend = judgementsOf(events, mend && acceptedAttempt(run.work.get(mend.job.id)));
    const mended = afterMend.flatMap((judgement) => judgement.mended ?? []);
    return defectsIn(judgementsOf(events, acceptedAttempt(work))).map(
      (defect, index): NamedDefect => ({
        ...defect,
        task: work.id,
        by: "judge",
        status: mended.includes(index + 1) ? "mended" : "known",
      }),
    );
  });
  const { round = 0, defects = [] } = run.review ?? {};
  const ofReviewer = defects.map(
    (text): NamedDefect => ({ text, serious: false, task: jobs.review(round).id, by: "reviewer", status: "known" }),
  );
  return [...ofJudge, ...ofReviewer];
}
