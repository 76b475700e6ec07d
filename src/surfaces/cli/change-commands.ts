import type { Command } from "commander";
import { type Act, repeatedOption } from "./act.ts";
import { addRunOptions, type RunFlags } from "./build-commands.ts";
import { conclude } from "./conclude.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { fileRows } from "./render/change.ts";
import { blocks, bullets, hang, section } from "./render/look.ts";

const APP = "an app's name under the output folder, or its path";

async function change(
  cli: Invocation,
  app: string,
  text: string,
  { file, maxCost, ...flags }: RunFlags,
): Promise<number> {
  const input = { ...flags, app, text, files: file, maxCostUsd: maxCost, browser: cli.browser };
  return conclude(cli, await cli.call("app_change", input), flags);
}

async function undo(cli: Invocation, app: string, flags: { dryRun?: boolean }): Promise<number> {
  cli.show(await cli.call("app_undo", { app, ...flags }), ({ undone, commit, files, visionFile, notes }, look) =>
    blocks(
      hang(
        look,
        "",
        commit
          ? `Took back "${undone.summary}", in commit ${commit.slice(0, 7)}`
          : `Would take back "${undone.summary}"`,
        "strong",
      ),
      section(look, "Files", [
        ...fileRows(
          files.filter(({ path }) => !path.startsWith("spec/")),
          look,
        ),
        ...(visionFile?.updated ? [`  and your vision, ${visionFile.path}`] : []),
      ]),
      section(look, "Take care", bullets(look, notes)),
    ),
  );
  return EXIT.done;
}

export function addChangeCommands(program: Command, act: Act): void {
  const command = program
    .command("change")
    .description("change an app with one request: a look, a bug or a feature")
    .argument("<app>", APP)
    .argument("<text>", "what should be different, in plain words")
    .option("--file <file>", "a screenshot, or a logo or font to serve; may be repeated", repeatedOption);
  addRunOptions(command).action(act(change));
  program
    .command("undo")
    .description("take back an app's last change, as a new commit")
    .argument("<app>", APP)
    .option("--dry-run", "only show what would be taken back")
    .action(act(undo));
}
