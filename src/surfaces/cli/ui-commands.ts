import { once } from "node:events";
import type { Command } from "commander";
import { FactoryError } from "../../domain/errors.ts";
import { type Act, portOption } from "./act.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";

const nobodyToTell = (): FactoryError =>
  new FactoryError("unavailable", {
    code: "human_unreachable",
    message: "The dashboard's address holds its token, so it goes only to a terminal or a browser. There is neither.",
    hint: "Run `workerwright ui` at your own terminal, or set BROWSER to the program that opens your pages.",
  });

async function ui(cli: Invocation, { port, open }: { port?: number; open: boolean }): Promise<number> {
  const [{ startDashboard }, { browserLaunch, launch }] = await Promise.all([
    import("../web/server.ts"),
    import("../human/desktop.ts"),
  ]);
  const { settings, terminal } = cli;
  const dashboard = await startDashboard({ settings, port });
  try {
    const screen = [terminal.err, terminal.out].find(
      (output) => output.stream.isTTY && !(cli.json && output === terminal.out),
    );
    const opened = open && (await launch(browserLaunch(dashboard.ticket(), settings.env), settings.env));
    if (!screen && !opened) throw nobodyToTell();
    cli.show(
      { origin: dashboard.origin, opened },
      () => `The dashboard is ${opened ? "open in your browser" : "running"} (Ctrl-C stops it; builds go on).`,
    );
    screen?.line(`\n  ${dashboard.link()}\n\nKeep this address to yourself: whoever has it can approve a deploy.`);
    if (!terminal.signal.aborted) await once(terminal.signal, "abort");
  } finally {
    await dashboard.close();
  }
  return EXIT.done;
}

export async function writeHtmlReport(cli: Invocation, runId: string | undefined, file: string): Promise<number> {
  const { saveReportPage } = await import("../web/report-page.ts");
  const report = await cli.call("run_report", { runId, diffs: true });
  const { scenarios } = await cli.call("run_evidence", { runId: report.run.id });
  const saved = await saveReportPage(cli.settings.cwd, file, report, scenarios);
  cli.show({ run: report.run.id, file: saved }, (shown) => `The report of run ${shown.run} is in ${shown.file}`);
  return EXIT.done;
}

export function addUiCommands(program: Command, act: Act): void {
  program.commandsGroup("See what happened:");
  program
    .command("ui")
    .description("watch, inspect and approve in a browser")
    .option("--port <n>", "the port to listen on (default: any free one)", portOption)
    .option("--no-open", "only print the address")
    .action(act(ui));
}
