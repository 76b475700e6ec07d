import { type Command, Option } from "commander";
import type { OutputOf } from "../../operations/table.ts";
import type { RunView } from "../../operations/views/run-view.ts";
import { type Act, countOption } from "./act.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { logLine } from "./render/events.ts";
import { bullets, type Look } from "./render/look.ts";
import { renderRun, renderRuns } from "./render/run.ts";
import { mark, plural } from "./render/words.ts";
import { safeJson } from "./sanitize.ts";
import { writeHtmlReport } from "./ui-commands.ts";

type ReportFlags = { diffs?: boolean; html?: string };
type LogFlags = { type?: string; task?: string; search?: string; follow?: boolean; verify?: boolean };

const RUNS_SHOWN = 20;
const LINES_PER_WRITE = 500;

async function runs(
  cli: Invocation,
  appName: string | undefined,
  flags: { limit?: number; all?: boolean },
): Promise<number> {
  const limit = flags.limit ?? (flags.all || cli.json ? Number.POSITIVE_INFINITY : RUNS_SHOWN);
  const found: RunView[] = [];
  let cursor: string | undefined;
  do {
    const page = await cli.call("run_list", { appName, cursor, limit: Math.min(limit - found.length, 100) });
    found.push(...page.items);
    for (const { id, error } of page.unreadable) cli.note(`Run ${id} cannot be read. ${error.message}`);
    cursor = page.nextCursor ?? undefined;
  } while (cursor && found.length < limit);
  cli.show(found, (shown, look) =>
    appName && shown.length === 0 ? `${appName} has no runs.` : renderRuns(shown, look),
  );
  if (cursor && !flags.limit)
    cli.note("There are older runs. --all lists them, and `clean` frees those that are over.");
  return EXIT.done;
}

async function status(cli: Invocation, runId: string | undefined): Promise<number> {
  cli.show(await cli.call("run_status", { runId }), renderRun);
  return EXIT.done;
}

async function report(cli: Invocation, runId: string | undefined, { diffs, html }: ReportFlags): Promise<number> {
  if (html !== undefined) return writeHtmlReport(cli, runId, html);
  const { renderReport } = await import("./render/report.ts");
  cli.show(await cli.call("run_report", { runId, diffs }), renderReport);
  return EXIT.done;
}

function renderLogCheck({ run, ok, events, blobs, tornBytes, problems }: OutputOf<"log_verify">, look: Look): string {
  const verdict = ok ? `is whole: ${plural(events, "event")}, ${plural(blobs, "blob")}` : "is damaged";
  const torn = tornBytes > 0 ? [`Its last line is unfinished (${plural(tornBytes, "byte")}). Resuming drops it.`] : [];
  return [
    `${mark(look, ok ? "ok" : "failed")} The log of run ${run} ${verdict}.`,
    ...bullets(look, [...problems.map(({ message }) => message), ...torn]),
  ].join("\n");
}

async function log(cli: Invocation, runId: string | undefined, { verify, ...options }: LogFlags): Promise<number> {
  if (verify) {
    const check = await cli.call("log_verify", { runId });
    cli.show(check, renderLogCheck);
    return check.ok ? EXIT.done : EXIT.failed;
  }
  // A stream, not `run_events`: each page of that would read the whole log again.
  const { streamEvents } = await import("../../operations/runs/event-stream.ts");
  const { out, signal } = cli.terminal;
  for await (const events of streamEvents(cli.settings, runId, { ...options, signal })) {
    for (let start = 0; start < events.length && !out.closed; start += LINES_PER_WRITE) {
      const batch = events.slice(start, start + LINES_PER_WRITE);
      out.line(batch.map((event) => (cli.json ? safeJson(event) : logLine(event, cli.look))).join("\n"));
      await out.flushed();
    }
    if (out.closed) break;
  }
  return EXIT.done;
}

export function addReadCommands(program: Command, act: Act): void {
  const latestRun = ["[run]", "the run's id, or an app's name (default: the latest)"] as const;
  program.commandsGroup("See what happened:");
  program
    .command("runs")
    .description("list the runs, newest first")
    .argument("[app]", "only this app's")
    .option("--limit <n>", `only this many (default: ${RUNS_SHOWN}, and all as JSON)`, countOption)
    .option("--all", "all of them")
    .action(act(runs));
  program
    .command("status")
    .description("where a run stands, and what to type next")
    .argument(...latestRun)
    .action(act(status));
  program
    .command("report")
    .description("what is proven, requirement by requirement")
    .argument(...latestRun)
    .option("--diffs", "include each task's diff")
    .option("--html <file>", "write it, with its evidence, as one page to share")
    .action(act(report));
  program
    .command("log")
    .description("a run's events")
    .argument(...latestRun)
    .option("--type <type>", "only this type (action.refused) or family (turn)")
    .option("--task <task>", "only this task's events")
    .option("--search <text>", "only events that hold this text")
    .option("--follow", "keep printing until the run stops")
    .addOption(new Option("--verify", "check the hash chain and the blobs instead").conflicts("follow"))
    .action(act(log));
}
