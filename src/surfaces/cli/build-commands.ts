import { type Command, Option } from "commander";
import { appArgument } from "../../operations/views/command-line.ts";
import { type Act, countOption, dollarsOption, repeatedOption } from "./act.ts";
import { conclude } from "./conclude.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { renderChange } from "./render/change.ts";
import { blocks, hang, section } from "./render/look.ts";
import { runSummary } from "./render/run.ts";
import { commandRow } from "./render/words.ts";

export type RunFlags = {
  file?: string[];
  model?: string;
  maxCost?: number;
  maxTokens?: number;
  planOnly?: boolean;
  deploy?: "staging" | "production";
  detach?: boolean;
};

type BuildFlags = RunFlags & { spec?: string[]; name?: string };

const REPLAY_NOTICE =
  "This demo is a replay: a model's recorded answers stand in for a live one, so it needs no key and costs nothing. " +
  "Every gate, hook and scenario really runs.";

async function demo(cli: Invocation, name: string | undefined): Promise<number> {
  cli.note(`${REPLAY_NOTICE}\n`);
  const run = await cli.call("demo_run", { name, browser: cli.browser });
  if (run.status !== "ready") return conclude(cli, run);
  const { change } = await cli.call("run_change", { runId: run.id });
  cli.show({ ...run, ...(change && { change }) }, (shown, look) =>
    blocks(
      runSummary(shown, look),
      renderChange(shown.change ?? null, look),
      section(look, "See it", [
        commandRow(look, "  Try the app   ", look.command("preview", appArgument(cli.settings, shown.appDir))),
        commandRow(look, "  Read its proof", look.command("report", shown.id)),
      ]),
      section(look, "Build your own", [
        hang(look, "  ", "Describe an app in plain English in a file, such as my-app.md. Then:"),
        commandRow(
          look,
          "  With a provider's key in .env",
          look.command("build", "my-app.md", "--model", "PROVIDER/MODEL"),
        ),
        commandRow(look, "  With your own agent, no key  ", look.command("build", "my-app.md", "--model", "relay")),
      ]),
    ),
  );
  return EXIT.done;
}

async function build(cli: Invocation, vision: string, { spec, file, maxCost, ...flags }: BuildFlags): Promise<number> {
  const input = { ...flags, vision, specs: spec, files: file, maxCostUsd: maxCost, browser: cli.browser };
  return conclude(cli, await cli.call("run_start", input), flags);
}

export const modelOption = (): Option => new Option("--model <spec>", "provider/model, relay or replay:FILE");
export const detachOption = (): Option => new Option("--detach", "print the run and go on in the background");
export const maxCostOption = (): Option =>
  new Option("--max-cost <usd>", "the most that the whole run may cost").argParser(dollarsOption);
export const maxTokensOption = (): Option =>
  new Option("--max-tokens <n>", "the most tokens that the whole run may use").argParser(countOption);

/** The flags that `build` and `change` share. */
export const addRunOptions = (command: Command): Command =>
  command
    .addOption(modelOption())
    .addOption(maxCostOption())
    .addOption(maxTokensOption())
    .option("--plan-only", "stop at the requirements, assumptions and tasks")
    .addOption(new Option("--deploy <env>", "deploy the app once it is ready").choices(["staging", "production"]))
    .addOption(detachOption());

export function addBuildCommands(program: Command, act: Act): void {
  program.commandsGroup("Build:");
  program
    .command("demo")
    .description("replay a recorded build through the real gates; needs no key")
    .argument("[name]", "a recorded sample vision")
    .action(act(demo));
  const command = program
    .command("build")
    .description("build an app from a vision, or change the app of that name")
    .argument("<vision>", "a file that describes the app in plain English")
    .option("--spec <file>", "a further file that the app must follow; may be repeated", repeatedOption)
    .option("--file <file>", "a logo, font or picture for the app to serve; may be repeated", repeatedOption)
    .option("--name <app>", "the app's name (default: the vision's file name)");
  addRunOptions(command).action(act(build));
}
