import type { Command } from "commander";
import type { DeployEnv } from "../../domain/deploy.ts";
import type { TailedEvent } from "../../domain/live-event.ts";
import type { BackupView } from "../../operations/live/backups.ts";
import type { Act } from "./act.ts";
import { APP, DRY_RUN, envOption, finish, type RequestFlags } from "./deploy-commands.ts";
import { EXIT } from "./exit-codes.ts";
import { addFixCommand } from "./fix-command.ts";
import type { Invocation } from "./invocation.ts";
import { everyItem } from "./paging.ts";
import { addQueryCommand } from "./query-command.ts";
import { renderBackup, renderBackups, renderTailed } from "./render/live.ts";
import { plainData, plainText, safeJson } from "./sanitize.ts";

async function tail(
  cli: Invocation,
  app: string,
  { env, errors }: { env: DeployEnv; errors?: boolean },
): Promise<number> {
  const { runOperation } = await import("../../operations/table.ts");
  const { out, signal } = cli.terminal;
  const readerLeft = new AbortController();
  function tailed(event: TailedEvent): void {
    out.line(cli.json ? safeJson(event) : renderTailed(plainData(event), plainText(app), cli.look));
    if (out.closed) readerLeft.abort();
  }
  await runOperation(
    "app_tail",
    { app, env, errorsOnly: errors, follow: true },
    {
      settings: cli.settings,
      signal: AbortSignal.any([signal, readerLeft.signal]),
      observer: { note: cli.note, tailed },
    },
  );
  return EXIT.done;
}

async function backup(cli: Invocation, app: string, flags: RequestFlags & { out?: string }): Promise<number> {
  cli.show(await cli.call("app_backup", { app, ...flags }), renderBackup);
  return EXIT.done;
}

async function backups(cli: Invocation, app: string): Promise<number> {
  const all: BackupView[] = await everyItem(async (cursor) => {
    const page = await cli.call("backup_list", { app, cursor });
    for (const { error } of page.unreadable) cli.note(error.message);
    return page;
  });
  cli.show(all, renderBackups);
  return EXIT.done;
}

const restore = async (cli: Invocation, app: string, from: string, flags: RequestFlags): Promise<number> =>
  finish(cli, app, await cli.call("restore_request", { app, backup: from, ...flags }));

const destroy = async (cli: Invocation, app: string, flags: RequestFlags): Promise<number> =>
  finish(cli, app, await cli.call("destroy_request", { app, ...flags }));

export function addLiveCommands(program: Command, act: Act): void {
  const onLiveApp = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument(...APP)
      .addOption(envOption());
  onLiveApp("tail", "watch a live app's requests, logs and errors, until Ctrl-C")
    .option("--errors", "show only what failed")
    .action(act(tail));
  addFixCommand(program, act);
  addQueryCommand(onLiveApp("query", "read a live app's database with one SELECT"), act);
  onLiveApp("backup", "save a live app's D1, KV and R2 data to a folder")
    .option("--out <dir>", "a new folder to save it in")
    .option("--dry-run", "only count what would be saved")
    .action(act(backup));
  program
    .command("backups")
    .description("list an app's backups")
    .argument(...APP)
    .action(act(backups));
  onLiveApp("restore", "replace a live app's data with a backup's; waits for approval")
    .argument("<backup>", "the backup's name or folder")
    .option(...DRY_RUN)
    .action(act(restore));
  onLiveApp("destroy", "take an app and its data off Cloudflare; waits for approval")
    .option(...DRY_RUN)
    .action(act(destroy));
}
