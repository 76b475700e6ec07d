import { hash } from "node:crypto";
import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { ScenarioEvidence } from "../../operations/views/evidence-view.ts";
import type { Report } from "../../operations/views/report.ts";
import { writeWhole, writingTo } from "../../store/files/disk.ts";
import { UI_DIR } from "./assets.ts";

type ReportModule = {
  reportHtml(page: { report: Report; evidence: ScenarioEvidence[]; css: string; policy: string }): string;
};

const STYLESHEETS = ["base.css", "parts.css", "run.css"];

/** One file with no script, drawn by the dashboard's own views. Gives the file's path. */
export async function saveReportPage(
  cwd: string,
  file: string,
  report: Report,
  evidence: ScenarioEvidence[],
): Promise<string> {
  const { reportHtml }: ReportModule = await import(pathToFileURL(join(UI_DIR, "report.js")).href);
  // A browser hashes the text after it has turned CRLF into LF.
  const css = STYLESHEETS.map((name) => readFileSync(join(UI_DIR, "styles", name), "utf8"))
    .join("\n")
    .replaceAll("\r\n", "\n");
  const policy = `default-src 'none'; img-src data:; style-src 'sha256-${hash("sha256", css, "base64")}'`;
  const path = resolve(cwd, file);
  writingTo(path, () => mkdirSync(dirname(path), { recursive: true }));
  writeWhole(path, reportHtml({ report, evidence, css, policy }));
  return path;
}
