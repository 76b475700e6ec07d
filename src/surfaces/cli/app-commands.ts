import type { Command } from "commander";
import { type Act, portOption } from "./act.ts";
import { addPackageCommand } from "./add-command.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";

async function verify(cli: Invocation, app: string, { seed }: { seed?: string }): Promise<number> {
  const { renderVerification } = await import("./render/proof.ts");
  const verification = await cli.call("app_verify", { app, seed, browser: cli.browser });
  cli.show(verification, renderVerification);
  return verification.passed ? EXIT.done : EXIT.failed;
}

async function preview(cli: Invocation, app: string, { port }: { port?: number }): Promise<number> {
  const serving = (url: string): void =>
    cli.show({ app, url }, (shown, look) => `${shown.app} is at ${look.paint("busy", shown.url)} (Ctrl-C stops it)`);
  await cli.call("app_preview", { app, port }, { serving });
  return EXIT.done;
}

export function addAppCommands(program: Command, act: Act): void {
  const app = ["<app>", "an app's name under the output folder, or its path"] as const;
  program.commandsGroup("Use an app:");
  program
    .command("verify")
    .description("prove an app again, with no model")
    .argument(...app)
    .option("--seed <seed>", "draw the same test values as an earlier run")
    .action(act(verify));
  program
    .command("preview")
    .description("serve an app on this machine")
    .argument(...app)
    .option("--port <n>", "the port to listen on", portOption)
    .action(act(preview));
  addPackageCommand(program, act);
}
