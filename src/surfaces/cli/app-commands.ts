import type { Command } from "commander";
import type { PreviewEvent } from "../../operations/preview/activity.ts";
import { type Act, portOption } from "./act.ts";
import { addPackageCommand } from "./add-command.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { plainData } from "./sanitize.ts";

async function verify(cli: Invocation, app: string, { seed }: { seed?: string }): Promise<number> {
  const { renderVerification } = await import("./render/proof.ts");
  const verification = await cli.call("app_verify", { app, seed, browser: cli.browser });
  cli.show(verification, renderVerification);
  return verification.passed ? EXIT.done : EXIT.failed;
}

type PreviewFlags = { port?: number; empty?: boolean; reset?: boolean; from?: string; realCalls?: true | string[] };

async function preview(cli: Invocation, app: string, { realCalls, ...flags }: PreviewFlags): Promise<number> {
  const [{ previewWithConsole }, { renderPreview, renderPreviewEvent }] = await Promise.all([
    import("../web/previews.ts"),
    import("./render/preview.ts"),
  ]);
  const { settings, terminal } = cli;
  const previewed = (event: PreviewEvent): void => terminal.err.line(renderPreviewEvent(plainData(event), cli.errLook));
  await previewWithConsole(
    { app, ...flags, realCalls: realCalls === true ? [] : realCalls },
    { settings, signal: terminal.signal, observer: { previewed } },
    (shown) => cli.show({ ...shown(), app }, renderPreview),
  );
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
    .description("try an app on this machine, with a console beside it")
    .argument(...app)
    .option("--port <n>", "the port to listen on", portOption)
    .option("--empty", "start new data empty, without the sample data")
    .option("--reset", "discard what earlier previews stored, and start over")
    .option("--from <backup>", "start from a backup of the live app's data")
    .option("--real-calls [host...]", "really send calls to the blueprint's hosts, or to these among them")
    .action(act(preview));
  addPackageCommand(program, act);
}
