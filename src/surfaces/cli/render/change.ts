import type { ChangeView } from "../../../operations/views/change-view.ts";
import { shortPath } from "../../../operations/views/command-line.ts";
import { blocks, hang, type Look, section, table } from "./look.ts";
import { plural } from "./words.ts";

const MOST_PICTURES = 4;
const TONES = { "+": "good", "-": "bad" } as const;

export const fileRows = (files: ChangeView["files"], look: Look): string[] =>
  table(
    look,
    files.map(({ path, status }) => [look.paint("quiet", status), path]),
  );

export const reuseSummary = ({ reused: { scenarios, probes } }: ChangeView): string =>
  scenarios.length + probes.length === 0
    ? ""
    : `${plural(scenarios.length, "scenario")} and ${plural(probes.length, "probe")}, as nothing that they rest on has changed`;

function visionLines({ visionDiff, visionFile }: ChangeView, look: Look): string[] {
  const lines = visionDiff.split("\n").filter((line) => line.trim() !== "");
  const saved = visionFile?.updated
    ? `${visionFile.path} has been updated.`
    : `${visionFile?.path} was left as it is. The app's own copy, spec/vision.md, has the change, and a later build keeps it.`;
  return [
    ...lines.map((line) => hang(look, "  ", line, line[0] === "+" || line[0] === "-" ? TONES[line[0]] : "quiet")),
    ...(visionFile ? [hang(look, "  ", saved)] : []),
  ];
}

function pictureLines({ pictures }: ChangeView, look: Look): string[] {
  const wide = pictures.filter(({ viewport }) => viewport === "desktop");
  const rows = wide.slice(0, MOST_PICTURES).flatMap((picture) =>
    (["before", "after"] as const).flatMap((when) => {
      const file = picture[when];
      return file ? [[look.paint("quiet", when), shortPath(look.cwd, file)]] : [];
    }),
  );
  const more = pictures.length - Math.min(wide.length, MOST_PICTURES);
  return [
    ...table(look, rows),
    ...(more > 0 ? [look.paint("quiet", `  and ${more} more, which report --json lists`)] : []),
  ];
}

export function renderChange(change: ChangeView | null, look: Look): string {
  if (!change?.path) return "";
  const { path, summary, longerWay, files } = change;
  const facts = [
    ["Sorted as", `a ${path}${longerWay ? `. ${longerWay}` : ""}`],
    ["Renamed", change.renames.map(({ from, to }) => `"${from}" to "${to}"`).join(", ")],
    ["Reused", reuseSummary(change)],
  ];
  return blocks(
    section(
      look,
      summary,
      table(
        look,
        facts.flatMap(([label = "", text]) => (text ? [[look.paint("quiet", label), text]] : [])),
      ),
    ),
    section(look, "The vision", visionLines(change, look)),
    section(look, "Files", fileRows(files, look)),
    section(look, "Pictures", pictureLines(change, look)),
  );
}
