import type { Command } from "commander";
import { FactoryError } from "../../domain/errors.ts";
import type { Act } from "./act.ts";
import { addRunOptions, type RunFlags } from "./build-commands.ts";
import { conclude } from "./conclude.ts";
import { APP } from "./deploy-commands.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";

const REQUEST = "The live app fails with the error in the evidence. Mend its cause.";

async function confirmed(cli: Invocation): Promise<boolean> {
  if (!cli.isInteractive()) {
    throw new FactoryError("input", {
      code: "terminal_required",
      message: "Nothing was sent, since there is no terminal at which to ask you.",
      hint: "Read the report, then add --yes.",
    });
  }
  const prompt = (await import("./deploy-prompt.ts")).openPrompt(cli.terminal);
  return /^y(es)?$/i.test((await prompt.ask("Send it? [y/N] ").finally(prompt.close))?.trim() ?? "");
}

async function fix(
  cli: Invocation,
  app: string,
  errorId: string,
  { yes, maxCost, ...flags }: Omit<RunFlags, "file"> & { yes?: boolean },
): Promise<number> {
  const { env, at, text } = await cli.call("error_report", { app, errorId });
  cli.note(`This error was seen in ${env} at ${at}. The model will be told this of it, and nothing more:\n\n${text}\n`);
  if (!yes && !(await confirmed(cli))) {
    cli.note("Nothing was sent.");
    return EXIT.failed;
  }
  const input = { ...flags, app, text: REQUEST, evidence: text, maxCostUsd: maxCost, browser: cli.browser };
  return conclude(cli, await cli.call("app_change", input), flags);
}

export function addFixCommand(program: Command, act: Act): void {
  const command = program
    .command("fix")
    .description("hand an error that tail showed to change, as a bug report")
    .argument(...APP)
    .argument("<error>", "the error's id")
    .option("--yes", "send the report without asking");
  addRunOptions(command).action(act(fix));
}
