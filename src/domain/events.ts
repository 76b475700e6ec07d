import type { BlobRef } from "./blob-ref.ts";
import type { Blueprint } from "./blueprint.ts";
import type { ChangeEvent } from "./change.ts";
import type { DeployEnv, DeployEvent } from "./deploy.ts";
import type { Fault } from "./errors.ts";
import type { Finding } from "./finding.ts";
import type { JobKind } from "./jobs.ts";
import type { Plan, Untestable } from "./plan.ts";
import type { Judgement, ReviewItem, SabotageResult, ScenarioResult, TrajectoryCheck } from "./proof.ts";
import type { AmendmentNote, Tree, TreeChanges } from "./spec.ts";
import type { Role, Usage } from "./turn.ts";
import type { Estimate } from "./vision.ts";
import type { WalkFinding, WalkOutcome } from "./visit.ts";

export const LOG_FORMAT = 2;

export const STAGES = [
  "intake",
  "plan",
  "architecture",
  "scaffold",
  "scenarios",
  "build",
  "release",
  "deploy",
] as const;
export type Stage = (typeof STAGES)[number];

export const RUN_STATUSES = [
  "running",
  "planned",
  "needs_answer",
  "needs_approval",
  "ready",
  "deployed",
  "done",
  "stuck",
  "unavailable",
  "interrupted",
  "rejected",
  "cancelled",
] as const;
export type RunStatus = (typeof RUN_STATUSES)[number];

/** The choices that a run keeps across processes. Never a key. */
export type RunSettings = {
  models: Record<Role, string>;
  maxCostUsd: number;
  maxTokens: number;
  planOnly: boolean;
  browser: boolean;
  deploy?: DeployEnv;
};

/** A `recheck` has the very vision that the app was built from, so it proves the app again and asks no model. */
export type RunMode = "new" | "change" | "recheck";

export type AttemptOutcome = "accepted" | "rejected" | "blocker";
export type BlockerKind =
  "scenario_wrong" | "need_blueprint_change" | "probe_wrong" | "bug_elsewhere" | "cannot_finish";
export type Blocker = { kind: BlockerKind; reason: string; target?: string };

/** How a retry is narrowed, chosen by code from the last attempt's findings. */
export type Diagnosis =
  "first" | "nothing_written" | "placeholder" | "compile" | "scenario" | "claim" | "review" | "ruling";

/**
 * `task` names the piece of work that an event belongs to: a task of the plan, a job that code made
 * (`repair-1`), or a stage's artifact (`plan`, `blueprint`, `scenarios`, `review-1`).
 */
type Place = { task: string; attempt: number };

export type EventBody =
  | DeployEvent
  | ChangeEvent
  | {
      type: "run.started";
      format: number;
      id: string;
      /** A `deploy` run ships or rolls back an app that exists. An `eval` run only asks a model. */
      kind: "build" | "deploy" | "eval";
      app: string;
      appDir: string;
      /** The folder that the run was started in, and the way to it from the run's own, which holds when it is moved. */
      project?: { dir: string; fromRun: string };
      seed: string;
      settings: RunSettings;
      /** See `FEATURES`. A log of format 1 has none. */
      features?: string[];
      rewoundFrom?: { run: string; task: string };
    }
  /** `refill` gives parked work a fresh budget. */
  | { type: "run.resumed"; settings: RunSettings; refill: boolean; hint?: string }
  | { type: "run.stopped"; status: Exclude<RunStatus, "running">; cause?: Fault; findings?: Finding[] }
  | { type: "log.repaired"; droppedBytes: number }
  | { type: "stage.entered"; stage: Stage }
  /** `previous` is the spec of the app that this run changes. */
  | {
      type: "vision.read";
      vision: BlobRef<"Vision">;
      digest: string;
      previous?: BlobRef<"AppSpec">;
      mode?: RunMode;
      estimate?: Estimate;
      /** The owner's files that came with the request, by their paths in the app. */
      files?: Tree;
      /** The owner's vision file, where the run may bring it up to date, and the text that it held. */
      ownersFile?: { path: string; text: BlobRef };
    }
  | {
      type: "folder.read";
      /** The app's folder as it stands, and the commit that it is on. */
      tree: Tree;
      head: string | null;
      /** The part of it that this run builds on, and the commit that holds that. */
      base: Tree;
      commit: string | null;
      handLines: Record<string, string[]>;
      /** A person's newer edits joined with this run's work, by the task whose files they touch. */
      merged: Record<string, TreeChanges>;
    }
  | { type: "question.answered"; question: string; asked: string; text: string }
  | ({ type: "turn.asked"; key: string; role: Role; model: string; turn: BlobRef<"Turn">; chars: number } & Place)
  | ({
      type: "turn.answered";
      key: string;
      role: Role;
      model: string;
      answer: BlobRef<"Answer">;
      /** A digest of the verdicts that led to this turn. */
      verdicts: string;
      usage: Usage;
      ms: number;
      /** Who answered a relay turn, where the client says. */
      agent?: string;
      /** Only for a turn with pictures: whether the model got them, or their text in their place. */
      pictures?: "seen" | "described";
    } & Place)
  | ({ type: "tool.called"; role: Role; tool: string; verdict: string; result: BlobRef } & Place)
  | ({ type: "action.refused"; role: Role; tool: string; finding: Finding } & Place)
  | ({ type: "file.written"; path: string; blob: BlobRef | null } & Place)
  /** `note` says what became of an exit code that is not 0. */
  | { type: "command.ran"; program: string; args: string[]; exitCode: number | null; ms: number; note?: string }
  | ({
      type: "check.ran";
      passed: boolean;
      scenarios: Pick<ScenarioResult, "id" | "status">[];
      findings: Finding[];
    } & Place)
  | ({ type: "claim.made"; receipts: string[]; accepted: boolean } & Place)
  | ({ type: "gate.ran"; gate: string; findings: Finding[] } & Place)
  | {
      type: "judge.calibrated";
      rubric: string;
      model: string;
      good: number | null;
      bad: number | null;
      passed: boolean;
      /** Remembered from an earlier run: of this `agent`, where the judge is the relay. */
      cached: boolean;
      agent?: string;
    }
  | ({ type: "judge.scored"; judgement: Judgement } & Place)
  /** Logged again, with the same number, when an interrupted attempt starts over from its logged answers. */
  | ({
      type: "attempt.started";
      kind?: JobKind;
      owner?: string;
      role: Role;
      diagnosis: Diagnosis;
      tools: string[];
      owns: string[];
      limit: number;
    } & Place)
  | ({
      type: "attempt.ended";
      outcome: AttemptOutcome;
      findings: Finding[];
      blocker?: Blocker;
      draft?: BlobRef<"draft">;
    } & Place)
  | { type: "plan.accepted"; plan: Plan }
  | { type: "plan.bounced"; findings: Finding[] }
  | { type: "blueprint.accepted"; blueprint: Blueprint }
  | { type: "scaffold.proven"; commit: string }
  | {
      type: "scenarios.frozen";
      scenarios: BlobRef<"Scenario[]">;
      sources?: BlobRef<"Files">;
      ids: string[];
      hidden: string[];
      changed: string[];
      retired: string[];
      /** These requirements are proven by review from here on. */
      untestable?: Untestable[];
    }
  | { type: "scenario.revealed"; ids: string[] }
  /** The answer to a blocker or to unnoticed sabotage. It applies to `owner` and the tasks that depend on it. */
  | ({
      type: "ruling.made";
      owner: string;
      by: "tester" | "architect" | "factory";
      text: string;
      /** Sabotage that no user could notice. */
      harmless?: { id: string; reason: string }[];
      amendment?: AmendmentNote & { patch: BlobRef<"Patch"> };
    } & Place)
  /** `owner` is the task in whose turn the changes apply: itself, or the task that reopened it. */
  | {
      type: "task.accepted";
      task: string;
      owner: string;
      changes: TreeChanges;
      commit: string;
      diff: BlobRef;
      note: string;
    }
  | { type: "task.parked"; task: string; cause: Fault; findings: Finding[] }
  /** `finished` is false when the tester handed in no report. `summary` then says why. */
  | { type: "walk.ran"; finished: boolean; summary: string; findings: WalkFinding[] }
  /** One outcome for each finding, in order. */
  | { type: "walk.settled"; outcomes: WalkOutcome[] }
  | { type: "sabotage.ran"; round: number; results: SabotageResult[] }
  | { type: "review.ran"; round: number; digest: string; items: ReviewItem[]; defects?: string[] }
  | {
      type: "release.checked";
      round: number;
      /** Of the files that were proven. */
      digest: string;
      proof: BlobRef<"Proof">;
      scenarios: Pick<ScenarioResult, "id" | "status">[];
      /** How many; the proof names them. */
      probesNotRun?: number;
      trajectory: TrajectoryCheck[];
      findings: Finding[];
    }
  | { type: "release.refused"; round: number; findings: Finding[] }
  | { type: "app.publishing"; commit: string; replacing: string[] }
  /** Without `spec`, it is an unfinished first build, put in the folder for a person to look at. */
  | { type: "app.published"; commit: string; tree: Tree; spec?: BlobRef<"AppSpec"> };

export type RunEvent = { seq: number; at: string } & EventBody;
export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;
