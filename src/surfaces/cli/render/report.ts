import { shortPath } from "../../../operations/views/command-line.ts";
import type { Report } from "../../../operations/views/report.ts";
import type { WorkReport } from "../../../operations/views/work-report.ts";
import { renderChange } from "./change.ts";
import { blocks, bullets, hang, type Look, section, table } from "./look.ts";
import { assumptionsSection, changeSection } from "./plan.ts";
import { notesSection, notRunSection, probeSummary, requirementLines } from "./proof.ts";
import { facts, headline, nextStep, whyStopped } from "./run.ts";
import { firstLine, mark, number, plural, stateWord, tally } from "./words.ts";

const INDEPENDENCE: Record<Report["builderWasJudge"], string> = {
  yes: "One relay agent was both builder and judge, so its scores are not independent.",
  unknown: "The relay's agents gave no names, so one may have been both builder and judge.",
  no: "",
};

function rehearsalSummary({ rehearsal }: Report): string {
  if (!rehearsal) return "";
  if (rehearsal.gaps?.length) return `not fully rehearsed. ${rehearsal.gaps.join(" ")}`;
  const earlierCode = rehearsal.oldCodeBreaks.length > 0 ? "fails on" : "still works with";
  return `rehearsed on the earlier version's data; the earlier code ${earlierCode} the new schema`;
}

function overview(report: Report, look: Look): string {
  const { run, sabotage, builderWasJudge } = report;
  const known = defectLines(report, "known").length;
  const { promptChars, inputTokens, outputTokens, cachedTokens, turns } = run.usage;
  const tokens = `${number(inputTokens)} in (${number(cachedTokens)} cached), ${number(outputTokens)} out`;
  const share = sabotage?.total ? Math.floor((100 * sabotage.caught) / sabotage.total) : 0;
  return facts(run, look, [
    ["Tokens", turns > 0 ? `${tokens}; cap ${number(run.caps.maxTokens)}` : ""],
    ["Prompts", turns > 0 ? plural(promptChars, "character") : ""],
    ["Probes", probeSummary(report)],
    ["Sabotage", sabotage?.total ? `${tally(sabotage.total, { caught: sabotage.caught })} (${share}%)` : ""],
    ["Pages", report.pages.summary],
    ["Upgrade", rehearsalSummary(report)],
    ["Defects", known > 0 ? `${known} known, listed below` : ""],
    ["Judge", INDEPENDENCE[builderWasJudge]],
  ]);
}

function workLines(work: WorkReport, look: Look): string[] {
  const { id, role, status, attempts, diff, history, refusals, judgements, note, cause } = work;
  const size = diff ? `, ${plural(diff.files.length, "file")} +${diff.added} -${diff.removed}` : "";
  const detail = (label: string, text: string): string =>
    hang(look, `      ${look.paint("quiet", `${label}:`)} `, text);
  return [
    `  ${mark(look, status)} ${look.paint("strong", id)}  ${role}, ${stateWord(look, status)}, ${plural(attempts, "attempt")}${size}`,
    ...history
      .filter(({ outcome }) => outcome === "rejected")
      .map(({ attempt, findings }) => detail(`Attempt ${attempt}`, firstLine(findings[0]?.message ?? "rejected"))),
    ...refusals.map(({ tool, finding }) => detail(`Refused ${tool}`, firstLine(finding.message))),
    ...judgements.map(({ rubric, score, passed, dimensions }) => {
      const parts = dimensions.map((each) => `${each.id} ${each.score}`).join(", ");
      const total = score === null ? "no usable answer" : `${score.toFixed(1)} of 5`;
      return detail("Judge", `${rubric} ${total}, ${passed ? "passed" : "failed"}${parts && ` (${parts})`}`);
    }),
    ...(cause ? [detail("Stuck", cause.message)] : []),
    ...(note ? [detail("Note", note)] : []),
    ...(diff?.text ? ["", diff.text] : []),
  ];
}

function scenarioChanges({ revealed, changedScenarios, retiredScenarios }: Report, look: Look): string[] {
  const kinds: [string, string[]][] = [
    ["Hidden, then shown to a builder for a repair", revealed],
    ["Changed with their requirements", changedScenarios],
    ["Retired with their requirements", retiredScenarios],
  ];
  return bullets(
    look,
    kinds.filter(([, ids]) => ids.length > 0).map(([label, ids]) => `${label}: ${ids.join(", ")}`),
  );
}

function characterLines({ characters }: Report, look: Look): string[] {
  if (characters.turns === 0) return [];
  const rows = [...characters.byRole, { ...characters, role: "all" }].map(
    ({ role, turns, read, written, cacheShare }) => [
      role,
      number(turns).padStart(5),
      number(read).padStart(9),
      number(written).padStart(9),
      `${Math.floor(100 * cacheShare)}%`.padStart(9),
    ],
  );
  return table(look, [["Role", "Turns", "     Read", "  Written", "Cacheable"], ...rows]);
}

const WALK_WORDS = {
  mended: "Mended",
  repaired: "Repaired, which no step can confirm",
  known: "Still spoils a job",
  polish: "Polish",
  not_reproduced: "Did not happen again when its steps were replayed",
};

function walkLines({ pages: { walk } }: Report, look: Look): string[] {
  if (!walk) return [];
  const findings = walk.findings.map(({ status, sentence, problem, steps, picture, scenario }) =>
    [
      `${WALK_WORDS[status]}${sentence ? ` (${sentence})` : ""}: ${problem}`,
      ...(scenario ? [`It is now the scenario ${scenario}.`] : steps),
      shortPath(look.cwd, picture),
    ].join("\n"),
  );
  return [hang(look, "  ", `${walk.finished ? "" : "Not finished. "}${walk.summary}`), ...bullets(look, findings)];
}

const defectLines = ({ defects }: Report, wanted: "known" | "mended"): string[] =>
  defects
    .filter(({ status }) => status === wanted)
    .map(({ task, by, text, serious }) => `${task}, ${serious ? "serious, " : ""}named by the ${by}: ${text}`);

/** The lists of a report, each under its heading. */
function lists(report: Report): Record<string, string[]> {
  return {
    "Known defects": defectLines(report, "known"),
    "Scenarios whose earlier result stands": report.changeResult?.reused.scenarios.length
      ? [report.changeResult.reused.scenarios.join(", ")]
      : [],
    "Mended defects": defectLines(report, "mended"),
    "This run, or its recording, predates": report.predates.map(({ text }) => text),
    "Data that this change destroys": report.rehearsal?.permittedLoss ?? [],
    "Why the earlier code fails on the new schema": report.rehearsal?.oldCodeBreaks ?? [],
    Amendments: report.amendments.map(
      ({ target, ids, task, reason }) => `${target} ${ids.join(", ")}, for ${task}: ${reason}`,
    ),
    Disputes: report.disputes.map(({ task, kind, reason, ruling }) => {
      const outcome = ruling ? `\nThe ${ruling.by} ruled: ${ruling.text}` : "";
      return `${task} (${kind.replaceAll("_", " ")}): ${reason}${outcome}`;
    }),
    "Failed probes": report.probes.filter(({ passed }) => !passed).map(({ id, detail }) => `${id}: ${detail}`),
    "Sabotage that no scenario noticed": (report.sabotage?.results ?? [])
      .filter(({ caughtBy }) => caughtBy === null)
      .map(({ description, harmless }) => (harmless ? `${description}\nRuled harmless: ${harmless}` : description)),
    "Rulings on sabotage": report.sabotage?.rulings ?? [],
  };
}

export function renderReport(report: Report, look: Look): string {
  const requirementIds = new Set(report.requirements.map(({ id }) => id));
  const areas = report.review
    .filter(({ subject }) => !requirementIds.has(subject))
    .map(({ subject, verdict, reason }) => [`${mark(look, verdict)} ${subject}`, reason]);
  const trajectory = report.trajectory.map(({ id, passed, findings }) => [
    `${mark(look, passed ? "passed" : "failed")} ${id}`,
    findings.map(({ message }) => message).join("\n"),
  ]);
  const work = (all: WorkReport[]): string[] => all.flatMap((each) => workLines(each, look));
  return blocks(
    headline(report.run, look),
    hang(look, "  ", report.summary),
    overview(report, look),
    whyStopped(report.run, look),
    renderChange(report.changeResult, look),
    changeSection(report.change, look),
    section(
      look,
      "Requirements",
      report.requirements.flatMap((each, index) => [...(index > 0 ? [""] : []), ...requirementLines(each, look)]),
    ),
    assumptionsSection(report.assumptions, look),
    section(look, "Scenarios", scenarioChanges(report, look)),
    ...Object.entries(lists(report)).map(([heading, items]) => section(look, heading, bullets(look, items))),
    section(look, "Walk-through", walkLines(report, look)),
    notRunSection(report.probesNotRun, look),
    section(look, "Review", table(look, areas)),
    section(look, "Trajectory checks", table(look, trajectory)),
    notesSection(report.productionNotes, look),
    section(
      look,
      "Screenshots",
      report.screenshots.map(({ file }) => `  ${shortPath(look.cwd, file)}`),
    ),
    section(look, "Tasks", work(report.tasks)),
    section(look, "Other work", work(report.jobs)),
    section(look, "Characters", characterLines(report, look)),
    nextStep(report.run, look),
  );
}
