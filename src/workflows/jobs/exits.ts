import { posix } from "node:path";
import { describeFailures } from "../../agents/builder-tools.ts";
import { jobs } from "../../domain/jobs.ts";
import type { Attempt } from "../../domain/run.ts";
import { isFactoryFile } from "../../rules/code/factory-files.ts";
import { dueAfter } from "../../rules/scenario/due.ts";
import { roleFor } from "../../rules/work/repair.ts";
import { required } from "../app-state/spec-of.ts";
import { appsOwn } from "../app-state/supplies.ts";
import { isAppCode } from "../app-state/trees.ts";
import type { Session } from "../engine/session.ts";
import { type Job, viewOf } from "./job.ts";
import { askArchitect, askTester, type Case, type Ruling } from "./rulings.ts";

type RunJob = (session: Session, job: Job) => Promise<boolean>;

const told = (text: string): Ruling => ({ by: "factory", text });

function fixJob({ job, attempt, blocker, failures }: Case, files: string[], path: string): Job {
  const upstream = job.lineage.slice(0, -1);
  return {
    ...jobs.fix(job, attempt),
    role: roleFor(path),
    goal: `The builder of task ${job.id} reports a bug in ${path}: ${blocker.reason}\nMend it and keep what works. If there is no such bug, report cannot_finish and say why.\n${describeFailures(failures)}`,
    requirements: job.requirements,
    lineage: job.lineage,
    owns: () => files,
    // The reporter's own scenarios and tables cannot pass without its files, so the fix need only break nothing else.
    due(spec) {
      const due = dueAfter(upstream, spec);
      const reported = new Set(job.focus(spec).map(({ id }) => id));
      const shared = new Set(job.due(spec).scenarios.map(({ id }) => id));
      return { ...due, tables: [], scenarios: due.scenarios.filter(({ id }) => shared.has(id) && !reported.has(id)) };
    },
    focus: () => [],
    mayWriteNothing: false,
  };
}

/** Reopens the task that owns the file, where that task is done and this one builds on it. */
async function reopen(session: Session, dispute: Case, runJob: RunJob): Promise<Ruling> {
  const { job, blocker } = dispute;
  const { spec, tree } = viewOf(session.journal, job);
  const path = posix.normalize(blocker.target?.replaceAll("\\", "/") ?? "");
  if (!Object.hasOwn(tree, path) || !isAppCode(path))
    return told("Name the file that holds the bug as target, by its path in the app.");
  if (job.owns(spec).includes(path)) return told(`${path} is yours: mend it yourself.`);
  if (!Object.hasOwn(appsOwn(session.journal, tree, spec.blueprint), path))
    return told(`${path} is a library or the owner's file, and no builder changes it. Change the code that uses it.`);
  if (path.startsWith("migrations/"))
    return told("An accepted migration is frozen. An engineer corrects it in a new migration.");
  if (job.kind === "fix")
    return told("A reopened task cannot reopen another. Mend what you can, or report cannot_finish.");

  const owner = spec.blueprint.files.find((file) => file.path === path)?.task;
  const unbuilt = spec.plan.tasks.some(({ id }) => id === owner && !job.lineage.includes(id));
  if (unbuilt || isFactoryFile(path)) return askArchitect(session, dispute);

  const siblings = spec.blueprint.files.filter(({ task }) => task === owner).map((file) => file.path);
  const files = [...new Set([path, ...siblings])].filter((file) => !job.owns(spec).includes(file));
  const fix = fixJob(dispute, files, path);
  if (await runJob(session, fix)) return told(`${path} was reopened and mended. Check again.`);
  const reasons = session.journal.run.work.get(fix.id)?.parked?.findings ?? [];
  return told(`${path} was reopened, and stays as it was:\n${describeFailures(reasons)}`);
}

/** Sends a builder's blocker to whoever can clear it, and logs the answer for the next attempt. */
export async function settleBlocker(session: Session, job: Job, last: Attempt, runJob: RunJob): Promise<void> {
  const blocker = required(last.ended?.blocker, "blocker");
  const failures =
    session.journal.run.work
      .get(job.id)
      ?.attempts.flatMap(({ checks }) => checks)
      .at(-1)?.findings ?? [];
  const dispute = { job, attempt: last.started.attempt, blocker, failures };
  const ask = blocker.kind === "scenario_wrong" ? askTester : askArchitect;
  const ruling = await (blocker.kind === "bug_elsewhere" ? reopen(session, dispute, runJob) : ask(session, dispute));
  session.journal.append({
    type: "ruling.made",
    task: job.id,
    attempt: dispute.attempt,
    owner: job.owner,
    ...ruling,
  });
}
