import type { Blueprint } from "./blueprint.ts";
import type { Fault } from "./errors.ts";
import type { EventOf, RunEvent, RunSettings, RunStatus, Stage } from "./events.ts";
import type { Finding } from "./finding.ts";
import { type JobRef, jobNamed } from "./jobs.ts";
import { type Plan, withReviewOf } from "./plan.ts";
import type { TreeChanges } from "./spec.ts";
import type { Role, Usage } from "./turn.ts";

export type Attempt = {
  started: EventOf<"attempt.started">;
  writes: EventOf<"file.written">[];
  checks: EventOf<"check.ran">[];
  ended?: EventOf<"attempt.ended">;
  ruling?: EventOf<"ruling.made">;
};

/** One piece of work: a task, a repair, or a stage's artifact. */
export type Work = JobRef & {
  role: Role;
  attempts: Attempt[];
  /** Attempts made before the last refill. They no longer count against the budget. */
  forgiven: number;
  /** What its ended attempts wrote. Files carry over from one attempt to the next. */
  files: TreeChanges;
  accepted?: EventOf<"task.accepted">;
  parked?: EventOf<"task.parked">;
};

export type Run = {
  started: EventOf<"run.started">;
  settings: RunSettings;
  /** As logged. A run whose driver died still says `running` here; the store knows better. */
  status: RunStatus;
  cause?: Fault;
  findings: Finding[];
  stage: Stage;
  updatedAt: string;
  hints: string[];
  /** The `seq` of the last refill. Budgets count only what came after it. */
  refilledAt: number;
  vision?: EventOf<"vision.read">;
  /** The request behind a `change`. A `build` has none. */
  asked?: EventOf<"change.asked">;
  /** Absent on a first build, and on a change from before changes were sorted. */
  sorted?: EventOf<"change.sorted">;
  folder?: EventOf<"folder.read">;
  /** The migrations that the app had before this run. */
  earlierMigrations: string[];
  /** The last commit of this run's branch. */
  tip: string | null;
  answers: EventOf<"question.answered">[];
  plan?: Plan;
  /** The `seq` at which the plan was accepted. A later answer or bounce reopens it. */
  plannedAt: number;
  bounces: EventOf<"plan.bounced">[];
  blueprint?: Blueprint;
  scaffolded: boolean;
  frozen?: EventOf<"scenarios.frozen">;
  revealed: string[];
  rulings: EventOf<"ruling.made">[];
  work: Map<string, Work>;
  calibrations: EventOf<"judge.calibrated">[];
  /** The latest result of each scenario, from a builder's check or the release gate. */
  scenarioStatus: Map<string, "passed" | "failed" | "skipped">;
  releases: EventOf<"release.checked">[];
  refusals: EventOf<"release.refused">[];
  walk?: EventOf<"walk.ran">;
  walkOutcomes?: EventOf<"walk.settled">["outcomes"];
  sabotage?: EventOf<"sabotage.ran">;
  review?: EventOf<"review.ran">;
  /** Set while the app's folder is being written. */
  publishing?: EventOf<"app.publishing">;
  published?: EventOf<"app.published">;
  /** Turns asked and not yet answered, by key. */
  openTurns: Map<string, EventOf<"turn.asked">>;
  answeredTurns: Map<string, EventOf<"turn.answered">>;
  usage: Usage & { turns: number; promptChars: number };
};

export function startRun(started: EventOf<"run.started">): Run {
  return {
    started,
    settings: started.settings,
    status: "running",
    findings: [],
    stage: started.kind === "deploy" ? "deploy" : "intake",
    updatedAt: started.at,
    hints: [],
    refilledAt: 0,
    earlierMigrations: [],
    tip: null,
    answers: [],
    plannedAt: 0,
    bounces: [],
    scaffolded: false,
    revealed: [],
    rulings: [],
    work: new Map(),
    calibrations: [],
    scenarioStatus: new Map(),
    releases: [],
    refusals: [],
    openTurns: new Map(),
    answeredTurns: new Map(),
    usage: {
      inputTokens: 0,
      outputTokens: 0,
      cachedTokens: 0,
      costUsd: null,
      estimated: false,
      turns: 0,
      promptChars: 0,
    },
  };
}

export function foldRun(events: Iterable<RunEvent>): Run {
  let run: Run | undefined;
  for (const event of events) {
    if (run) applyEvent(run, event);
    else if (event.type === "run.started") run = startRun(event);
  }
  if (!run) throw new Error("The log has no run.started event.");
  return run;
}

/** Updates `run` in place: copying it for each event would make a long log quadratic to read. */
export function applyEvent(run: Run, event: RunEvent): void {
  run.updatedAt = event.at;
  // Each handler takes exactly the event of its key; TypeScript cannot follow that through an index.
  const handler = handlers[event.type] as ((run: Run, event: RunEvent) => void) | undefined;
  handler?.(run, event);
}

const attemptOf = (run: Run, place: { task: string; attempt: number }): Attempt | undefined =>
  run.work.get(place.task)?.attempts[place.attempt - 1];

function noteScenarios(run: Run, results: EventOf<"check.ran">["scenarios"]): void {
  for (const { id, status } of results) run.scenarioStatus.set(id, status);
}

function addUsage(total: Run["usage"], usage: Usage): void {
  const priced = usage.costUsd !== null && (total.turns === 0 || total.costUsd !== null);
  total.costUsd = priced ? (total.costUsd ?? 0) + (usage.costUsd ?? 0) : null;
  total.inputTokens += usage.inputTokens;
  total.outputTokens += usage.outputTokens;
  total.cachedTokens += usage.cachedTokens;
  total.estimated ||= usage.estimated;
  total.turns += 1;
}

const handlers: { [Type in RunEvent["type"]]?: (run: Run, event: EventOf<Type>) => void } = {
  "run.resumed"(run, event) {
    Object.assign(run, { status: "running", settings: event.settings, cause: undefined, findings: [] });
    run.openTurns.clear();
    if (event.hint) run.hints.push(event.hint);
    if (!event.refill) return;
    run.refilledAt = event.seq;
    for (const work of run.work.values()) {
      if (work.parked) Object.assign(work, { parked: undefined, forgiven: work.attempts.length });
    }
  },
  "run.stopped"(run, event) {
    Object.assign(run, { status: event.status, cause: event.cause, findings: event.findings ?? [] });
    run.openTurns.clear();
  },
  "stage.entered"(run, event) {
    run.stage = event.stage;
  },
  "vision.read"(run, event) {
    run.vision = event;
  },
  "change.asked"(run, event) {
    run.asked = event;
  },
  "change.sorted"(run, event) {
    const { vision, digest, served } = event;
    run.sorted = event;
    run.vision &&= { ...run.vision, vision, digest, files: { ...run.vision.files, ...served } };
  },
  "folder.read"(run, event) {
    if (!run.folder) run.earlierMigrations = Object.keys(event.base).filter((path) => path.startsWith("migrations/"));
    run.folder = event;
    run.tip = event.commit;
    for (const [task, changes] of Object.entries(event.merged)) Object.assign(run.work.get(task)?.files ?? {}, changes);
  },
  "question.answered"(run, event) {
    run.answers.push(event);
  },
  "turn.asked"(run, event) {
    run.openTurns.set(event.key, event);
  },
  "turn.answered"(run, event) {
    run.usage.promptChars += run.openTurns.get(event.key)?.chars ?? 0;
    run.openTurns.delete(event.key);
    run.answeredTurns.set(event.key, event);
    addUsage(run.usage, event.usage);
  },
  "file.written"(run, event) {
    attemptOf(run, event)?.writes.push(event);
  },
  "check.ran"(run, event) {
    attemptOf(run, event)?.checks.push(event);
    noteScenarios(run, event.scenarios);
  },
  "judge.calibrated"(run, event) {
    run.calibrations.push(event);
  },
  "attempt.started"(run, event) {
    const { task: id, kind, owner, role } = event;
    const job = kind && owner ? { id, kind, owner } : jobNamed(id);
    const work = run.work.get(id) ?? { ...job, role, attempts: [], forgiven: 0, files: {} };
    work.attempts[event.attempt - 1] = { started: event, writes: [], checks: [] };
    run.work.set(event.task, work);
  },
  "attempt.ended"(run, event) {
    const attempt = attemptOf(run, event);
    const work = run.work.get(event.task);
    if (!attempt || !work) return;
    attempt.ended = event;
    for (const { path, blob } of attempt.writes) work.files[path] = blob;
  },
  "plan.accepted"(run, event) {
    run.plan = event.plan;
    run.plannedAt = event.seq;
  },
  "plan.bounced"(run, event) {
    run.bounces.push(event);
  },
  "blueprint.accepted"(run, event) {
    run.blueprint = event.blueprint;
  },
  "scaffold.proven"(run, event) {
    run.tip = event.commit;
    run.scaffolded = true;
  },
  "scenarios.frozen"(run, event) {
    run.frozen = event;
    if (run.plan && event.untestable) run.plan = withReviewOf(run.plan, event.untestable);
  },
  "scenario.revealed"(run, event) {
    run.revealed.push(...event.ids);
  },
  "ruling.made"(run, event) {
    run.rulings.push(event);
    const attempt = attemptOf(run, event);
    if (attempt) attempt.ruling = event;
  },
  "task.accepted"(run, event) {
    const work = run.work.get(event.task);
    if (work) work.accepted = event;
    run.tip = event.commit;
  },
  "task.parked"(run, event) {
    const work = run.work.get(event.task);
    if (work) work.parked = event;
  },
  "walk.ran"(run, event) {
    run.walk = event;
  },
  "walk.settled"(run, event) {
    run.walkOutcomes = event.outcomes;
  },
  "sabotage.ran"(run, event) {
    run.sabotage = event;
  },
  "review.ran"(run, event) {
    run.review = event;
  },
  "release.checked"(run, event) {
    run.releases.push(event);
    noteScenarios(run, event.scenarios);
  },
  "release.refused"(run, event) {
    run.refusals.push(event);
  },
  "app.publishing"(run, event) {
    run.publishing = event;
  },
  "app.published"(run, event) {
    run.publishing = undefined;
    run.tip = event.commit;
    run.published = event;
  },
};
