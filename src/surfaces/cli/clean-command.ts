import type { Command } from "commander";
import type { OutputOf } from "../../operations/table.ts";
import { type Act, countOption } from "./act.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { blocks, type Look, section, table } from "./render/look.ts";
import { plural } from "./render/words.ts";

const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

function renderCleaning({ dryRun, removed, freedBytes, kept }: OutputOf<"run_clean">, look: Look): string {
  const gone = [...Map.groupBy(removed, ({ app }) => app)].map(([app, runs]) => [app, plural(runs.length, "run")]);
  const reasons = [...Map.groupBy(kept, ({ why }) => why)].map(([why, runs]) => [plural(runs.length, "run"), why]);
  return blocks(
    `${dryRun ? "Would delete" : "Deleted"} ${plural(removed.length, "run")}: ${megabytes(freedBytes)}.`,
    table(look, gone).join("\n"),
    section(look, "Kept", table(look, reasons)),
  );
}

async function clean(
  cli: Invocation,
  { olderThan, ...flags }: { dryRun?: boolean; stopped?: boolean; olderThan?: number },
): Promise<number> {
  cli.show(await cli.call("run_clean", { ...flags, olderThanDays: olderThan }), renderCleaning);
  return EXIT.done;
}

export function addCleanCommand(program: Command, act: Act): void {
  program
    .command("clean")
    .description("free the disk that old runs hold")
    .option("--dry-run", "only show what would be deleted")
    .option("--older-than <days>", "keep runs that ended more recently", countOption)
    .option("--stopped", "also delete builds that stopped part way and could be resumed")
    .action(act(clean));
}
