import type { Command } from "commander";
import type { OutputOf } from "../../operations/table.ts";
import { type Act, repeatedOption } from "./act.ts";
import { maxCostOption, maxTokensOption } from "./build-commands.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { type Look, table } from "./render/look.ts";
import { mark } from "./render/words.ts";

type EvalFlags = {
  quick?: boolean;
  model?: string;
  resume?: string;
  vision?: string[];
  out?: string;
  updateBaseline?: boolean;
  maxCost?: number;
  maxTokens?: number;
};

function renderDoctor({ checks }: OutputOf<"doctor">, look: Look): string {
  const rows = checks.map(({ name, status, detail, hint }) => [
    `${mark(look, status)} ${name}`,
    hint ? `${detail}\n${hint}` : detail,
  ]);
  return table(look, rows, "").join("\n");
}

async function doctor(cli: Invocation): Promise<number> {
  const result = await cli.call("doctor", {});
  cli.show(result, renderDoctor);
  return result.ok ? EXIT.done : EXIT.unavailable;
}

async function evaluate(cli: Invocation, { vision, maxCost, ...flags }: EvalFlags): Promise<number> {
  const { renderEvals } = await import("../../evals/render.ts");
  const result = await cli.call("eval_run", { ...flags, visions: vision, maxCostUsd: maxCost });
  cli.show(result, (shown) => renderEvals(shown).trimEnd());
  return result.passed ? EXIT.done : EXIT.failed;
}

export function addCheckCommands(program: Command, act: Act): void {
  program.commandsGroup("Check the factory:");
  program
    .command("eval")
    .description("measure the gates, rubrics and recorded builds, or a live model")
    .option("--quick", "leave out the recorded builds")
    .option("--model <spec>", "measure this model live")
    .option("--resume <run>", "go on with a live eval that stopped, paying for no answer twice")
    .option("--vision <file>", "a vision for that model to build; may be repeated", repeatedOption)
    .option("--out <dir>", "where to write eval.json and junit.xml")
    .option("--update-baseline", "keep these results as the baseline")
    .addOption(maxCostOption())
    .addOption(maxTokensOption())
    .action(act(evaluate));
  program.command("doctor").description("check that this machine has what a build needs").action(act(doctor));
}
