import type { Fault } from "../../domain/errors.ts";
import type { RunView } from "../../operations/views/run-view.ts";

const TOOL_FOR_COMMAND: Record<string, string> = {
  build: "run_start",
  runs: "run_list",
  status: "run_status",
  report: "run_report",
  log: "run_events",
  resume: "run_resume",
  cancel: "run_cancel",
  rewind: "run_rewind",
  "turn next": "turn_next",
  "turn answer": "turn_answer",
  verify: "app_verify",
  preview: "sandbox_start",
  deploy: "deploy_request",
  rollback: "rollback_request",
  apps: "app_list",
  tail: "app_tail",
  query: "app_query",
  backup: "app_backup",
  backups: "backup_list",
  restore: "restore_request",
  destroy: "destroy_request",
  eval: "eval_run",
  clean: "run_clean",
  doctor: "doctor",
};
const ARGUMENT_FOR_FLAG: Record<string, string> = {
  "--model": "model",
  "--name": "name",
  "--resume": "resume",
  "--hint": "hint",
  "--max-cost": "maxCostUsd",
  "--max-tokens": "maxTokens",
  "--no-browser": "browser: false",
};

/** Hints are written for the command line. This tells a model what their commands and flags are called here. */
export function forModel<Hinted extends Fault>(fault: Hinted): Hinted {
  const tools = Object.entries(TOOL_FOR_COMMAND)
    .filter(([command]) => new RegExp(`(?:workerwright|npm start --) ${command}\\b`).test(fault.hint))
    .map(([command, tool]) => `\`${command}\` is the tool ${tool}`);
  const flags = Object.entries(ARGUMENT_FOR_FLAG)
    .filter(([flag]) => fault.hint.includes(flag))
    .map(([flag, argument]) => `${flag} is the argument \`${argument}\``);
  const names = [...tools, ...flags];
  return names.length === 0 ? fault : { ...fault, hint: `${fault.hint} (Here, ${names.join("; ")}.)` };
}

/** What a model should do next about a run. `pageOpen` says that the person has been shown what the run waits for. */
export function nextMove(run: RunView, pageOpen: boolean): string {
  const person = pageOpen
    ? `The factory's page for it is open in their browser; they can also run: ${run.next}`
    : `Ask them to run this in their own terminal: ${run.next}`;
  const afterwards = "Once they have, run_status shows the run going on.";
  switch (run.status) {
    case "running":
      return Object.values(run.models).includes("relay")
        ? `You are this run's model, and it waits for you. Call turn_next with runId ${run.id}.`
        : `Call run_wait with runId ${run.id}.`;
    case "needs_answer":
      return run.questions.length === 0
        ? "Its questions are answered. Call run_resume."
        : `Only the person can answer the run's questions. ${person}\n${afterwards}`;
    case "needs_approval":
      return `Only the person can approve this ${run.deploy?.action ?? "deploy"}, and no tool does. ${person}\n${afterwards}`;
    case "ready":
      if (run.cause) return "The app's folder is gone. run_resume writes it again from the log.";
      return run.kind === "eval"
        ? "The evaluation has ended. eval_run gives its result."
        : `The app ${run.app} is built and proven. Tell the person what its report (run_report) says, or try it with sandbox_start.`;
    case "deployed":
      return "The deploy is live and checked. `deploy` in run_status has its address.";
    case "done":
      return "It is done. `deploy.backup` in run_status is the backup that was taken first: tell the person where it is.";
    case "rejected":
      return "The person turned this deploy down. Do not ask again unless they tell you to.";
    case "planned":
      return "Read the plan with run_plan, then build it with run_resume.";
    case "interrupted":
    case "cancelled":
      return "run_resume goes on from where it stopped.";
    case "stuck":
    case "unavailable":
      return "Read `cause` and `findings` in run_status, then call run_resume with what they call for: a hint, a higher cap or another model.";
  }
}
