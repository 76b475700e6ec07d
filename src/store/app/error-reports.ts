import { hash } from "node:crypto";
import { mkdirSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { FactoryError } from "../../domain/errors.ts";
import { parseJson } from "../../domain/json.ts";
import { type ErrorReport, errorReportSchema } from "../../domain/live-event.ts";
import type { Settings } from "../../domain/settings.ts";
import { namesIn, readIfPresent, writeWhole, writingTo } from "../files/disk.ts";

const MOST_KEPT = 200;
const savedSchema = errorReportSchema.extend({ format: z.literal(1) });

const reportsDir = ({ home }: Settings, app: string): string => join(home, "errors", basename(app));

function dropOldest(dir: string): void {
  const files = namesIn(dir).flatMap((name) => (name.endsWith(".json") ? join(dir, name) : []));
  if (files.length <= MOST_KEPT) return;
  const changedAt = (file: string): number => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  for (const file of files.sort((a, b) => changedAt(b) - changedAt(a)).slice(MOST_KEPT)) rmSync(file, { force: true });
}

/** Returns the report's id, which is the same each time that the same failure is seen. */
export function saveErrorReport(settings: Settings, app: string, report: Omit<ErrorReport, "errorId">): string {
  const dir = reportsDir(settings, app);
  const errorId = hash("sha256", report.env + report.text).slice(0, 8);
  if (writingTo(dir, () => mkdirSync(dir, { recursive: true }))) writeWhole(join(dir, ".gitignore"), "*\n");
  writeWhole(join(dir, `${errorId}.json`), JSON.stringify({ format: 1, errorId, ...report }), 0o600);
  dropOldest(dir);
  return errorId;
}

export function readErrorReport(settings: Settings, app: string, errorId: string): ErrorReport {
  const text = readIfPresent(join(reportsDir(settings, app), `${errorId}.json`))?.toString();
  const saved = savedSchema.safeParse(parseJson(text ?? ""));
  if (saved.success) return errorReportSchema.parse(saved.data);
  throw new FactoryError("input", {
    code: "error_not_found",
    message: `There is no readable report ${errorId} of ${app}.`,
    hint: "`workerwright tail` shows an id beside each error.",
  });
}
