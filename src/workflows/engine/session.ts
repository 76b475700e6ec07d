import type { Judge } from "../../agents/judge.ts";
import type { Converse } from "../../agents/types.ts";
import { FactoryError, type Fault, faultOf } from "../../domain/errors.ts";
import type { RunStatus, Stage } from "../../domain/events.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Journal } from "../../domain/journal.ts";
import type { Settings } from "../../domain/settings.ts";
import type { Prover } from "../../proof/types.ts";
import { diskFull, isDiskFull } from "../../store/files/disk.ts";
import type { AppRepo } from "../../store/git/app-repo.ts";
import type { CommandListener } from "../../store/processes/commands.ts";

/** What the steps of one run share while this process drives it. */
export type Session = {
  journal: Journal;
  settings: Settings;
  signal: AbortSignal;
  converse: Converse;
  judge: Judge;
  prover: Prover;
  repo: AppRepo;
  onCommand: CommandListener;
  /** Sends an error with its stack to the diagnostics of --verbose. */
  diagnose(error: unknown): void;
  /** Starts work that nothing may end up waiting for. The driver does, before it lets go of the log. */
  inBackground(work: Promise<unknown>): void;
  /** Runs `work` once no earlier caller's is under way. For whatever moves the run's branch. */
  exclusively<Result>(work: () => Promise<Result>): Promise<Result>;
  /** Set by `stop`. The driver logs it last, once everything in flight has ended. */
  outcome?: Outcome;
};

export type Outcome = { status: Exclude<RunStatus, "running">; cause?: Fault; findings?: Finding[] };

/** Ends the run: later steps are skipped. The first reason stands. */
export function stop(session: Session, status: Outcome["status"], cause?: Fault, findings?: Finding[]): void {
  session.outcome ??= { status, ...(cause && { cause }), ...(findings && { findings }) };
}

export function outcomeOf(error: unknown, signal: AbortSignal): Outcome {
  if (signal.aborted) return { status: signal.reason === "cancelled" ? "cancelled" : "interrupted" };
  const cause = faultOf(isDiskFull(error) ? diskFull("the run's files", error) : error);
  if (error instanceof FactoryError && cause.code !== "disk_full")
    return { status: error.kind === "unavailable" ? "unavailable" : "stuck", cause };
  // A fault of ours or of the machine, such as a full disk, says nothing of the app.
  return { status: "interrupted", cause };
}

export function enter({ journal }: Session, stage: Stage): void {
  if (journal.run.stage !== stage) journal.append({ type: "stage.entered", stage });
}
