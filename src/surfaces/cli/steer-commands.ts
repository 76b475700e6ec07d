import type { Command } from "commander";
import type { Act } from "./act.ts";
import { detachOption, maxCostOption, maxTokensOption, modelOption } from "./build-commands.ts";
import { conclude } from "./conclude.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { renderRun } from "./render/run.ts";

type Detach = { detach?: boolean };
type ResumeFlags = Detach & { hint?: string; model?: string; maxCost?: number; maxTokens?: number };

async function answer(
  cli: Invocation,
  runId: string,
  question: string,
  words: string[],
  flags: Detach,
): Promise<number> {
  const input = { ...flags, runId, question, text: words.join(" "), browser: cli.browser };
  return conclude(cli, await cli.call("run_answer", input), flags);
}

async function resume(cli: Invocation, runId: string | undefined, { maxCost, ...flags }: ResumeFlags): Promise<number> {
  const input = { ...flags, runId, maxCostUsd: maxCost, browser: cli.browser };
  return conclude(cli, await cli.call("run_resume", input), flags);
}

async function cancel(cli: Invocation, runId: string | undefined): Promise<number> {
  const run = await cli.call("run_cancel", { runId });
  if (run.status !== "cancelled") cli.note("The run had already finished, so there was nothing to cancel.");
  cli.show(run, renderRun);
  return EXIT.done;
}

async function rewind(cli: Invocation, runId: string, { to, ...flags }: Detach & { to: string }): Promise<number> {
  const input = { ...flags, runId, task: to, browser: cli.browser };
  return conclude(cli, await cli.call("run_rewind", input), flags);
}

export function addSteerCommands(program: Command, act: Act): void {
  program.commandsGroup("Steer a run:");
  program
    .command("answer")
    .description("answer a question; the run goes on once none is open")
    .argument("<run>", "the run's id")
    .argument("<question>", "the question's id, like Q1")
    .argument("<text...>", "an option's number, or your own words")
    .addOption(detachOption())
    .action(act(answer));
  program
    .command("resume")
    .description("go on from where a run stopped")
    .argument("[run]", "the run's id (default: the latest)")
    .option("--hint <text>", "advice for the stuck tasks")
    .addOption(modelOption())
    .addOption(maxCostOption())
    .addOption(maxTokensOption())
    .addOption(detachOption())
    .action(act(resume));
  program
    .command("cancel")
    .description("stop a run, whichever process drives it")
    .argument("[run]", "the run's id (default: the latest)")
    .action(act(cancel));
  program
    .command("rewind")
    .description("branch a new run from just before a task")
    .argument("<run>", "the run's id")
    .requiredOption("--to <task>", "the task to build again")
    .addOption(detachOption())
    .action(act(rewind));
}
