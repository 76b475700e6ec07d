import { builderTools } from "../../agents/builder-tools.ts";
import { createFileTools } from "../../agents/file-tools.ts";
import { assignment, type Briefing, builderPrompt } from "../../agents/prompts/builder.ts";
import { DIFFERENCE_ONLY } from "../../agents/prompts/change.ts";
import { readyMadeSection } from "../../agents/prompts/design.ts";
import { instructions } from "../../agents/prompts/instructions.ts";
import { fileList, prompt } from "../../agents/prompts/sections.ts";
import { scenarioListing } from "../../agents/prompts/suite.ts";
import type { Ending } from "../../agents/types.ts";
import type { EventOf } from "../../domain/events.ts";
import type { Finding } from "../../domain/finding.ts";
import { modeOf } from "../../domain/mode.ts";
import type { Tree, TreeChanges } from "../../domain/spec.ts";
import { openSuite } from "../../proof/suite/drafts.ts";
import { filesDiff } from "../../rules/change/diff.ts";
import { isFactoryFile } from "../../rules/code/factory-files.ts";
import { BUDGETS, endedAttempts } from "../../rules/work/budgets.ts";
import { diagnose } from "../../rules/work/diagnosis.ts";
import { ownersPictures } from "../app-state/owners-pictures.ts";
import { required, specOf } from "../app-state/spec-of.ts";
import { appsOwn, describeOwnersSupplies } from "../app-state/supplies.ts";
import { layOut, pick, textsOf, withChanges } from "../app-state/trees.ts";
import { changeOf } from "../change/change-of.ts";
import type { Session } from "../engine/session.ts";
import { type Job, stillHidden, viewOf } from "./job.ts";
import { type Bench, openWorkbench } from "./workbench.ts";

type Verdict = Pick<EventOf<"attempt.ended">, "outcome" | "findings" | "blocker">;
type Place = { task: string; attempt: number };

const DIFF_CONTEXT = 12;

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

/** The code that the role can build on. Pages rest on the blueprint alone, so a designer is shown no Worker code. */
function neighbours(job: Job, tree: Tree, owns: readonly string[]): Tree {
  const folders = job.role === "designer" ? /^public\// : /^(src|migrations)\//;
  return pick(tree, (path) => folders.test(path) && !owns.includes(path) && !isFactoryFile(path));
}

/** On a sorted change, the judge sees what differs from the app as the run found it. */
function exhibitOf({ journal }: Session, briefing: Briefing, written: TreeChanges): { context: string; work: string } {
  const after = textsOf(journal, withChanges({}, written));
  const asked = prompt(assignment(briefing), readyMadeSection(briefing.spec.blueprint));
  if (!journal.run.sorted) return { context: asked, work: fileList(after) };
  const before = textsOf(
    journal,
    pick(journal.run.folder?.base ?? {}, (path) => path in written),
  );
  return { context: prompt(asked, DIFFERENCE_ONLY), work: filesDiff(before, after, DIFF_CONTEXT) };
}

/** Judges how the attempt ended, from what it left on disk and never from what it said. */
async function verdictOf(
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
  const judged = await session.judge.grade({
    ...place,
    rubric: "implementation",
    ...exhibitOf(session, briefing, written),
    spec: briefing.spec,
    pictures: pages.length > 0 ? [...(await ownersPictures(session)), ...pages] : [],
  });
  return judged.passed ? { outcome: "accepted", findings: [] } : rejected(judged.findings);
}

/** One attempt at a job, in a fresh context and a folder of its own. */
export async function attemptJob(session: Session, job: Job, move: { number: number; limit: number }): Promise<void> {
  const { journal } = session;
  const { run } = journal;
  const place = { task: job.id, attempt: move.number };
  const last = endedAttempts(run.work.get(job.id)).at(-1);
  const diagnosis = diagnose(last);
  const { spec, tree } = viewOf(journal, job);
  const dir = layOut(journal, job.id, tree);
  const owns = job.owns(spec);
  const due = job.due(spec);
  const suite = await openSuite(required(specOf(journal, job.lineage), "blueprint"));
  const handLines = run.folder?.handLines ?? {};

  const briefing: Briefing = {
    ...job,
    spec,
    task: job.id,
    owns,
    own: textsOf(
      journal,
      pick(tree, (path) => owns.includes(path)),
    ),
    neighbours: textsOf(journal, neighbours(job, appsOwn(journal, tree, spec.blueprint), owns)),
    supplied: describeOwnersSupplies(journal),
    change: job.kind === "task" || job.kind === "mend" ? changeOf(journal, spec) : undefined,
    handLines,
    due: due.scenarios,
    focus: job.focus(spec),
    listing: (scenarios) => scenarioListing(suite, scenarios, stillHidden(run)),
    diagnosis,
    last,
    hints: run.hints,
  };
  const reading = diagnosis !== "nothing_written";
  const byNotesAlone = diagnosis === "first" && job.kind === "task" && modeOf(journal) === "new";
  const files = createFileTools({
    journal,
    dir,
    role: job.role,
    ...place,
    owns,
    frozen: run.earlierMigrations,
    handLines,
    spec,
    reading,
    byNotesAlone: () => byNotesAlone && run.work.get(job.id)?.attempts[move.number - 1]?.checks.length === 0,
  });
  const bench = openWorkbench(session, { job, place, subject: { dir, spec, seed: run.started.seed }, owns, due });
  const tools = [...files.tools, ...builderTools(bench), ...(bench.mirror ? [bench.mirror.tool] : [])];
  journal.append({
    type: "attempt.started",
    ...place,
    kind: job.kind,
    owner: job.owner,
    role: job.role,
    diagnosis,
    tools: tools.map(({ name }) => name),
    owns,
    limit: move.limit,
  });
  session.inBackground(session.judge.calibrate("implementation"));
  try {
    const ending = await session.converse({
      ...place,
      role: job.role,
      instructions: instructions.builder(job.role, spec.blueprint),
      prompt: builderPrompt({ ...briefing, byNotesAlone, mustLook: bench.mirror?.isOwed }),
      pictures: [...(bench.mirror ? await ownersPictures(session) : []), ...(job.pictures ?? [])],
      tools,
      maxSteps: BUDGETS.builderSteps,
      verdict: diagnosis,
    });
    files.close();
    journal.append({
      type: "attempt.ended",
      ...place,
      ...(await verdictOf(session, job, briefing, place, bench, ending)),
    });
  } finally {
    files.close();
    await bench.close();
  }
}
