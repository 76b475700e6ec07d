import { isIrreversible } from "../../../domain/deploy.ts";
import type { RunStatus } from "../../../domain/events.ts";
import type { Question } from "../../../domain/plan.ts";
import { shortPath } from "../../../operations/views/command-line.ts";
import type { RunView } from "../../../operations/views/run-view.ts";
import { blocks, hang, type Look, section, table } from "./look.ts";
import { butNotRun, commandRow, duration, faultLines, mark, plural, spend, stateWord, tally } from "./words.ts";

const MOST_FINDINGS = 5;

const HEADLINES: Record<RunStatus, string> = {
  running: "is running",
  planned: "is planned; nothing is built yet",
  needs_answer: "needs an answer from you",
  needs_approval: "needs your approval to deploy",
  ready: "is ready",
  deployed: "is deployed",
  done: "is done",
  stuck: "is stuck",
  unavailable: "has stopped: something that it needs is unavailable",
  interrupted: "was interrupted; its work so far is kept",
  rejected: "was rejected",
  cancelled: "was cancelled",
};

export function standing({ status, deploy }: RunView): string {
  if (status === "done" && deploy) return `is ${deploy.outcome} in ${deploy.env}`;
  if (status !== "needs_approval" || !deploy || !isIrreversible(deploy.action)) return HEADLINES[status];
  return `needs your approval to ${deploy.action} ${deploy.env}`;
}

export function headline(run: RunView, look: Look): string {
  const { app, status, probesNotRun } = run;
  const isProven = ["ready", "needs_approval", "deployed"].includes(status);
  return `${mark(look, status)} ${look.paint("strong", `${app} ${standing(run)}${butNotRun(isProven ? probesNotRun : 0)}`)}`;
}

export function answersFrom({ sources, models }: RunView): string {
  const providers = new Set(Object.values(models).filter((model) => !/^(relay$|replay:)/.test(model)));
  const names = {
    replay: "a replay of recorded answers",
    relay: "the relay",
    provider: [...providers].join(", ") || "a provider",
  };
  return sources.map((source) => names[source]).join("; ");
}

export function facts(run: RunView, look: Look, more: [string, string][] = []): string {
  const { total: requirements, ...states } = run.requirements;
  const { total: scenarios, ...results } = run.scenarios;
  const origin = run.rewoundFrom ? `, rewound from ${run.rewoundFrom.run} to ${run.rewoundFrom.task}` : "";
  const finished = ["ready", "deployed", "done"].includes(run.status);
  const rows: [string, string | false][] = [
    ["Run", run.id + origin],
    ["Stage", !finished && run.kind !== "eval" && run.stage],
    ["Folder", run.kind !== "eval" && shortPath(look.cwd, run.appDir)],
    [
      "Worker",
      run.deploy !== undefined && `${run.deploy.worker} (${run.deploy.env}), commit ${run.deploy.commit.slice(0, 7)}`,
    ],
    ["Live at", run.deploy?.url ?? false],
    ["Backup", run.deploy?.backup ? shortPath(look.cwd, run.deploy.backup) : false],
    ["Unset secrets", run.deploy?.unsetSecrets.join(", ") ?? false],
    ["Answers", run.kind !== "deploy" && answersFrom(run)],
    ["Requirements", requirements > 0 && tally(requirements, states)],
    ["Scenarios", scenarios > 0 && tally(scenarios, results)],
    ["Spend", run.usage.turns > 0 && spend(run)],
    ["Waiting for", run.openTurns.length > 0 && run.openTurns.map(({ key }) => key).join(", ")],
    ...more,
  ];
  const shown = rows.flatMap(([label, value]) => (value ? [[look.paint("quiet", label), value]] : []));
  return table(look, shown).join("\n");
}

function taskLines({ tasks, jobs }: RunView, look: Look): string[] {
  const active = jobs.filter(({ status }) => status === "running" || status === "stuck");
  const rows = [...tasks, ...active].map((task) => [
    `${mark(look, task.status)} ${task.id}`,
    task.role,
    stateWord(look, task.status),
    look.paint("quiet", task.attempts > 0 ? plural(task.attempts, "attempt") : ""),
  ]);
  return table(look, rows);
}

export function whyStopped({ cause, findings }: RunView, look: Look): string {
  const hidden = findings.length - MOST_FINDINGS;
  return section(look, "Why", [
    ...(cause ? faultLines(look, "  ", cause) : []),
    ...findings.slice(0, MOST_FINDINGS).map(({ message }) => hang(look, "    - ", message)),
    ...(hidden > 0 ? [look.paint("quiet", `    and ${hidden} more, which --json lists`)] : []),
  ]);
}

const questionLines = (question: Question, look: Look): string[] => [
  hang(look, `  ${look.paint("warn", question.id)}  `, question.text),
  ...question.options.map((option, index) => hang(look, `      ${index + 1}. `, option)),
  ...(question.whyNoDefault ? [hang(look, "      ", question.whyNoDefault, "quiet")] : []),
];

export const nextStep = (run: RunView, look: Look): string => commandRow(look, look.paint("strong", "Next"), run.next);

/** Where a run stands, without the step to take next. */
export function runSummary(run: RunView, look: Look): string {
  const questions = run.questions.flatMap((question) => questionLines(question, look));
  return blocks(
    headline(run, look),
    facts(run, look),
    section(look, "Tasks", taskLines(run, look)),
    whyStopped(run, look),
    section(look, "Questions", questions),
  );
}

export const renderRun = (run: RunView, look: Look): string => blocks(runSummary(run, look), nextStep(run, look));

export function renderRuns(runs: readonly RunView[], look: Look): string {
  if (runs.length === 0) return commandRow(look, "There are no runs yet. To see one:", look.command("demo"));
  const header = ["RUN", "APP", "STATUS", "PROVEN", "ANSWERS", "UPDATED"].map((cell) => look.paint("quiet", cell));
  const rows = runs.map(({ id, app, status, requirements, sources, kind, updatedAt }) => [
    id,
    app,
    stateWord(look, status),
    requirements.total > 0 ? `${requirements.proven}/${requirements.total}` : "-",
    kind === "deploy" ? "-" : sources.join("+"),
    `${duration(Date.now() - Date.parse(updatedAt))} ago`,
  ]);
  return table(look, [header, ...rows], "").join("\n");
}
