import type { Briefing } from "../../agents/prompts/builder.ts";
import { workExhibit } from "../../agents/prompts/built-work.ts";
import type { Ending } from "../../agents/types.ts";
import type { EventOf } from "../../domain/events.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Tree } from "../../domain/spec.ts";
import { appTree } from "../app-state/app-tree.ts";
import { ownersPictures } from "../app-state/owners-pictures.ts";
import { pick, textsOf, withChanges } from "../app-state/trees.ts";
import type { Session } from "../engine/session.ts";
import type { Job } from "./job.ts";
import type { Bench } from "./workbench.ts";

type Verdict = Pick<EventOf<"attempt.ended">, "outcome" | "findings" | "blocker">;
type Place = { task: string; attempt: number };

const NOTHING_WRITTEN: Finding = {
  code: "nothing_written",
  message: "No file was written.",
  hint: "Code in a reply is not saved: call write_file.",
};

const unclaimed = ({ kind }: Ending): Finding => ({
  code: "claim_missing",
  message:
    kind === "prose"
      ? "The attempt ended in words, which prove nothing."
      : "The attempt ended before finish was accepted.",
  hint: "Call check, then finish with its receipts.",
});

const CUT_OFF: Finding = {
  code: "answer_cut_off",
  message: "The answers kept being cut off at the model's length limit.",
  hint: "Write one file in each answer, and grow a long file with edit_file.",
};

/** The files that have been judged already: the app as a sorted change found it, or the work that a job mends. */
function judgedBefore({ journal }: Session, job: Job, { spec }: Briefing): Tree | undefined {
  if (journal.run.sorted) return journal.run.folder?.base ?? {};
  return job.kind === "task" ? undefined : appTree(journal, spec, job.lineage);
}

/** Judges how the attempt ended, from what it left on disk and never from what it said. */
export async function verdictOf(
  session: Session,
  job: Job,
  briefing: Briefing,
  place: Place,
  bench: Bench,
  ending: Ending,
): Promise<Verdict> {
  const { blocker, claimed } = bench.state;
  if (blocker) {
    const admitted = {
      code: blocker.kind,
      message: blocker.reason,
      hint: "Try another way, or report a blocker that someone else can clear.",
    };
    return { outcome: "blocker", blocker, findings: blocker.kind === "cannot_finish" ? [admitted] : [] };
  }
  const written = bench.written();
  const rejected = (findings: Finding[]): Verdict => ({
    outcome: "rejected",
    findings: ending.kind === "cut_off" ? [...findings, CUT_OFF] : findings,
  });
  if (Object.keys(written).length === 0 && !(claimed && job.mayWriteNothing)) return rejected([NOTHING_WRITTEN]);
  const { findings, scenarios } = (await bench.check()).proof;
  if (findings.length > 0) return rejected(findings);
  if (!claimed) return rejected([unclaimed(ending)]);
  if (Object.keys(written).length === 0) return { outcome: "accepted", findings: [] };
  const own = scenarios.filter(({ id }) => briefing.focus.some((scenario) => scenario.id === id));
  const pages = (await bench.mirror?.forTheJudge(own.flatMap(({ screenshots }) => screenshots))) ?? [];
  const { journal } = session;
  const earlier = judgedBefore(session, job, briefing);
  const before =
    earlier &&
    textsOf(
      journal,
      pick(earlier, (path) => path in written),
    );
  const judged = await session.judge.grade({
    ...place,
    rubric: "implementation",
    ...workExhibit(briefing, { before, after: textsOf(journal, withChanges({}, written)) }, pages.length > 0),
    spec: briefing.spec,
    pictures: pages.length > 0 ? [...(await ownersPictures(session)), ...pages] : [],
  });
  return judged.passed ? { outcome: "accepted", findings: [] } : rejected(judged.findings);
}
