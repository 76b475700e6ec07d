import { amountIn } from "../../../domain/backup.ts";
import type { TailedEvent } from "../../../domain/live-event.ts";
import type { BackupView } from "../../../operations/live/backups.ts";
import type { Cell } from "../../../operations/live/inspecting.ts";
import { shortPath } from "../../../operations/views/command-line.ts";
import { blocks, bullets, hang, type Look, section, table } from "./look.ts";
import { commandRow, firstLine, mark, plural } from "./words.ts";

const WIDEST_CELL = 60;

export function renderTailed(event: TailedEvent, app: string, look: Look): string {
  const { at, trigger, status, outcome, failed, logs, errors, errorId } = event;
  const ending = [status, outcome !== "ok" && outcome].filter(Boolean).join(" ");
  return [
    `${mark(look, failed ? "failed" : "ok")} ${look.paint("quiet", at.slice(11, 19))} ${firstLine(trigger, 300)} ${ending}`,
    ...logs.map(({ level, text }) =>
      hang(look, `    ${look.paint(level === "error" ? "bad" : "quiet", level)} `, text),
    ),
    ...errors.map(({ name, message, stack }) => hang(look, "    ", `${name}: ${message}\n${stack}`.trim(), "bad")),
    ...(errorId ? [commandRow(look, "    To have it mended:", look.command("fix", app, errorId))] : []),
  ].join("\n");
}

export function renderRows(
  { columns, rows, more }: { columns: string[]; rows: Cell[][]; more: boolean },
  look: Look,
): string {
  const shown = (cell: Cell): string =>
    cell === null ? look.paint("quiet", "NULL") : firstLine(String(cell), WIDEST_CELL);
  const header = columns.map((name) => look.paint("strong", shown(name)));
  return blocks(
    table({ ...look, width: Number.POSITIVE_INFINITY }, [header, ...rows.map((row) => row.map(shown))], "").join("\n"),
    look.paint(
      "quiet",
      `${plural(rows.length, "row")}${more ? ". There are more: use --limit, --csv or --json." : ""}`,
    ),
  );
}

/** A spreadsheet would run a visitor's text that starts like a formula, so such a text gets a leading apostrophe. */
function csvCell(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const text = /^[=+\-@\t\r]/.test(cell) ? `'${cell}` : cell;
  return /^$|[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export const csvLine = (cells: readonly Cell[]): string => `${cells.map(csvCell).join()}\r\n`;

export function renderBackup({ app, env, dir, stores, notHeld }: BackupView, look: Look): string {
  const title = dir
    ? `${mark(look, "done")} ${app} in ${env} is backed up to ${shortPath(look.cwd, dir)}`
    : `A backup of ${app} in ${env} would hold this. Nothing was saved`;
  const rows = stores.map(({ kind, name, count }) => [kind, name, amountIn(kind, count)]);
  return blocks(
    look.paint("strong", title),
    table(look, rows.length > 0 ? rows : [["It has no D1, KV or R2."]]).join("\n"),
    section(
      look,
      "Take note",
      bullets(
        look,
        stores.flatMap(({ notes }) => notes),
      ),
    ),
    section(look, "No backup can hold", bullets(look, notHeld)),
  );
}

export function renderBackups(backups: readonly BackupView[], look: Look): string {
  const rows = backups.map(({ name, commit, stores }) => [
    name,
    commit?.slice(0, 7) ?? "",
    stores.map(({ kind, count }) => amountIn(kind, count)).join(", "),
  ]);
  return table(look, rows, "").join("\n") || "There are no backups yet.";
}
