import type { Command } from "commander";
import type { DeployEnv } from "../../domain/deploy.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { OutputOf } from "../../operations/table.ts";
import { type Act, countOption } from "./act.ts";
import { EXIT } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { csvLine, renderRows } from "./render/live.ts";
import { plainText } from "./sanitize.ts";

type Flags = { env: DeployEnv; csv?: boolean; limit?: number };
type Query = { app: string; sql: string; env: DeployEnv };

const TABLE_ROWS = 100;

async function* pagesOf(cli: Invocation, query: Query, most: number): AsyncGenerator<OutputOf<"app_query">> {
  const { MOST_ROWS } = await import("../../operations/live/inspecting.ts");
  let cursor: string | undefined;
  for (let left = most; left > 0 && !cli.terminal.out.closed; left -= MOST_ROWS) {
    const page = await cli.call("app_query", { ...query, cursor, limit: Math.min(left, MOST_ROWS) });
    yield page;
    if (!page.nextCursor) return;
    cursor = page.nextCursor;
  }
}

async function printCsv({ terminal: { out } }: Invocation, pages: AsyncIterable<OutputOf<"app_query">>): Promise<void> {
  let isFirst = true;
  for await (const { columns, rows } of pages) {
    const text = (isFirst ? [columns, ...rows] : rows).map(csvLine).join("");
    out.write(out.stream.isTTY ? plainText(text) : text);
    await out.flushed();
    isFirst = false;
  }
}

async function query(cli: Invocation, app: string, sql: string, { env, csv, limit }: Flags): Promise<number> {
  if (csv && cli.json) {
    throw new FactoryError("input", {
      code: "invalid_input",
      message: "--csv and --json ask for two formats.",
      hint: "Give one of them.",
    });
  }
  const pages = pagesOf(cli, { app, sql, env }, limit ?? (csv || cli.json ? Number.POSITIVE_INFINITY : TABLE_ROWS));
  if (csv) await printCsv(cli, pages);
  else {
    const all: OutputOf<"app_query">[] = [];
    for await (const page of pages) all.push(page);
    const rows = all.flatMap((page) => page.rows);
    cli.show({ columns: all[0]?.columns ?? [], rows, more: Boolean(all.at(-1)?.nextCursor) }, renderRows);
  }
  return EXIT.done;
}

export function addQueryCommand(command: Command, act: Act): void {
  command
    .argument("<sql>", "the SELECT")
    .option("--csv", "print CSV")
    .option("--limit <rows>", `the most rows to print (default: ${TABLE_ROWS} in a table, all otherwise)`, countOption)
    .action(act(query));
}
