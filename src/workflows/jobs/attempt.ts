import { builderTools } from "../../agents/builder-tools.ts";
import { createFileTools } from "../../agents/file-tools.ts";
import type { Briefing } from "../../agents/prompts/builder.ts";
import { scenarioListing } from "../../agents/prompts/suite.ts";
import type { Ending } from "../../agents/types.ts";
import { modeOf } from "../../domain/mode.ts";
import type { Tree } from "../../domain/spec.ts";
import { openSuite } from "../../proof/suite/drafts.ts";
import { isFactoryFile } from "../../rules/code/factory-files.ts";
import { BUDGETS, endedAttempts } from "../../rules/work/budgets.ts";
import { diagnose } from "../../rules/work/diagnosis.ts";
import { required, specOf } from "../app-state/spec-of.ts";
import { appsOwn, describeOwnersSupplies } from "../app-state/supplies.ts";
import { layOut, pick, textsOf } from "../app-state/trees.ts";
import { changeOf } from "../change/change-of.ts";
import type { Session } from "../engine/session.ts";
import { type Job, stillHidden, viewOf } from "./job.ts";
import { openingOf } from "./opening.ts";
import { verdictOf } from "./verdict.ts";
import { openWorkbench } from "./workbench.ts";

/** The code that the role can build on. Pages rest on the blueprint alone, so a designer is shown no Worker code. */
function neighbours(job: Job, tree: Tree, owns: readonly string[]): Tree {
  const folders = job.role === "designer" ? /^public\// : /^(src|migrations)\//;
  return pick(tree, (path) => folders.test(path) && !owns.includes(path) && !isFactoryFile(path));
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
    const opening = await openingOf(session, { ...briefing, byNotesAlone }, bench, job.pictures);
    const ending: Ending = opening
      ? await session.converse({
          ...place,
          ...opening,
          role: job.role,
          tools,
          maxSteps: BUDGETS.builderSteps,
          verdict: diagnosis,
        })
      : { kind: "done", text: "" };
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
