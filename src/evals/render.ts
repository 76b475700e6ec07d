import { type BuildFigures, type EvalResult, measuredCases, missesOf } from "./result.ts";

type Part = { title: string } & ({ table: string[][] } | { list: string[] });

function scope({ mode, judge, run }: EvalResult): string {
  if (mode === "live") return `Live: ${judge} judged the datasets, in run ${run}.`;
  const answers = judge ? `The judge's answers were recorded from ${judge}.` : "No judge's answers are recorded.";
  return `Offline: this measures our code and recorded answers, not a live judge. ${answers}`;
}

const verdict = ({ passed, problems }: EvalResult): string =>
  passed
    ? "The evals passed."
    : `The evals failed, with ${problems.length} problem${problems.length === 1 ? "" : "s"}.`;

const agreement = (measured: number, misses: number): string =>
  measured === 0 ? "not measured" : `${measured - misses}/${measured}`;

function scorerTable({ scorers, baseline }: EvalResult): string[][] {
  const rows = scorers.map((scorer) => {
    const known = baseline.scorers[scorer.id];
    return [
      scorer.id,
      String(scorer.cases.length),
      String(scorer.cases.filter(({ expected }) => expected === "fail").length),
      agreement(measuredCases(scorer).length, missesOf(scorer).length),
      known ? agreement(known.measured, known.misses.length) : "-",
    ];
  });
  return [["Scorer", "Cases", "Negative", "Agreed", "Baseline"], ...rows];
}

function buildTable({ builds, baseline }: EvalResult): string[][] {
  const cells = ({ source, status, attempts, turns, tokens, costUsd, seconds }: BuildFigures): string[] => [
    source,
    status,
    ...[attempts, turns, tokens].map((count) => count.toLocaleString("en")),
    costUsd === null ? "no price" : `$${costUsd.toFixed(2)}`,
    `${seconds} s`,
  ];
  const rows = builds.flatMap((build) => {
    const known = baseline.builds[build.name];
    return [[build.name, ...cells(build)], ...(known ? [[`${build.name} (baseline)`, ...cells(known)]] : [])];
  });
  return [["Build", "Source", "Status", "Attempts", "Turns", "Tokens", "Cost", "Time"], ...rows];
}

function partsOf(result: EvalResult): Part[] {
  const { scorers, calibrations, problems } = result;
  const exemplars = calibrations.map(({ rubric, good, bad, state }) => [
    rubric,
    String(good ?? "-"),
    String(bad ?? "-"),
    state.replace("_", " "),
  ]);
  const knownMisses = scorers.flatMap((scorer) =>
    missesOf(scorer)
      .filter(({ id }) => !problems.some(({ suite, fixture }) => suite === scorer.id && fixture === id))
      .map(({ id, expected, actual }) => `${scorer.id}/${id}: expected ${expected}, got ${actual}`),
  );
  const parts: Part[] = [
    { title: "Agreement with the datasets' labels", table: scorerTable(result) },
    { title: "Calibration", table: [["Rubric", "Good exemplar", "Bad exemplar", "Result"], ...exemplars] },
    { title: "Builds", table: buildTable(result) },
    { title: "Misses that the baseline has too", list: knownMisses },
    { title: "Problems", list: problems.map(({ message }) => message) },
  ];
  return parts.filter((part) => ("table" in part ? part.table.length > 1 : part.list.length > 0));
}

/** A judge's words stay on their line, and cannot steer a terminal. */
const plain = (text: string): string => text.replace(/[\p{Cc}\s]+/gu, " ");

export function renderEvals(result: EvalResult): string {
  const aligned = (table: string[][]): string[] => {
    const width = (column: number): number => Math.max(...table.map((row) => row[column]?.length ?? 0));
    return table.map((row) => row.map((cell, column) => plain(cell).padEnd(width(column))).join("  "));
  };
  const parts = partsOf(result).map((part) => {
    const lines = "table" in part ? aligned(part.table) : part.list.map((item) => `- ${plain(item)}`);
    return [part.title, ...lines.map((line) => `  ${line.trimEnd()}`)].join("\n");
  });
  const written = `Wrote ${Object.values(result.files).join(", ")}`;
  return [plain(scope(result)), ...parts, `${written}\n${verdict(result)}`].join("\n\n");
}

/** For GitHub's step summary. */
export function renderMarkdown(result: EvalResult): string {
  const escaped = (text: string): string => plain(text).replace(/[\\`*_[\]<>|&~]/g, "\\$&");
  const parts = partsOf(result).map((part) => {
    if ("list" in part) return [`### ${part.title}`, ...part.list.map((item) => `- ${escaped(item)}`)].join("\n");
    const [head = [], ...rows] = part.table.map((row) => row.map(escaped));
    const lines = [head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`);
    return [`### ${part.title}`, ...lines].join("\n");
  });
  return `${[`## ${verdict(result)}`, escaped(scope(result)), ...parts].join("\n\n")}\n`;
}

export function renderJunit({ scorers, calibrations, builds, problems }: EvalResult): string {
  const escaped = (text: string): string =>
    plain(text.toWellFormed()).replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);
  const suites = [
    ...scorers.map(({ id, cases }) => ({
      suite: id,
      tests: cases.map(({ id, agreed, actual }) => ({
        name: id,
        skipped: actual === "not_measured" ? "not measured" : !agreed && "a miss that the baseline has too",
      })),
    })),
    {
      suite: "exemplars",
      tests: calibrations.map(({ rubric, state }) => ({
        name: rubric,
        skipped: state === "not_measured" && "not measured",
      })),
    },
    { suite: "builds", tests: builds.map(({ name }) => ({ name, skipped: false })) },
  ];
  const lines = suites.flatMap(({ suite, tests }) => {
    const own = problems.filter((problem) => problem.suite === suite);
    const names = [...new Set([...tests.map(({ name }) => name), ...own.map(({ fixture }) => fixture)])];
    const outcomes = names.map((name) => {
      const failure = own.flatMap(({ fixture, message }) => (fixture === name ? message : [])).join(" ");
      const skipped = tests.find((test) => test.name === name)?.skipped;
      return { name, tag: failure ? "failure" : skipped && "skipped", message: failure || String(skipped) };
    });
    const count = (wanted: string): number => outcomes.filter(({ tag }) => tag === wanted).length;
    return [
      `  <testsuite name="${suite}" tests="${names.length}" failures="${count("failure")}" skipped="${count("skipped")}">`,
      ...outcomes.map(({ name, tag, message }) => {
        const body = tag ? `<${tag} message="${escaped(message)}"/>` : "";
        return `    <testcase classname="${suite}" name="${escaped(name)}">${body}</testcase>`;
      }),
      "  </testsuite>",
    ];
  });
  return ['<?xml version="1.0" encoding="UTF-8"?>', '<testsuites name="evals">', ...lines, "</testsuites>\n"].join(
    "\n",
  );
}
