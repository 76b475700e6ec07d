import type { Finding } from "../../../domain/finding.ts";
import type { ProbeResult } from "../../../domain/proof.ts";
import type { Verification } from "../../../operations/apps/operations.ts";
import type { ProbesNotRun, RequirementView } from "../../../operations/views/proof-view.ts";
import { countStates } from "../../../operations/views/requirement-states.ts";
import { blocks, bullets, hang, type Look, padTo, section, table } from "./look.ts";
import { butNotRun, faultLines, mark, stateWord, tally } from "./words.ts";

const UNDER = "       ";

function proofLines({ scenarios, review, proof }: RequirementView, look: Look): string[] {
  const ran = scenarios.map(({ id, status }) => (status === "passed" ? id : `${id} (${status.replace("_", " ")})`));
  const quoted = review?.evidence.map(({ file }) => file) ?? [];
  const where = quoted.length > 0 ? ` (${[...new Set(quoted)].join(", ")})` : "";
  return [
    ...(ran.length > 0 ? [hang(look, `${UNDER}Scenarios: `, ran.join(", "))] : []),
    ...(review ? [hang(look, `${UNDER}Review: `, review.reason + where)] : []),
    ...(proof === "manual" ? [`${UNDER}No test can prove this. Check it yourself.`] : []),
  ];
}

function requirementTitle({ id, state, text }: RequirementView, look: Look): string {
  const lead = `  ${mark(look, state)} ${padTo(look.paint("strong", id), 3)} ${padTo(stateWord(look, state), 8)}  `;
  return hang(look, lead, text);
}

export const requirementLines = (requirement: RequirementView, look: Look): string[] => [
  requirementTitle(requirement, look),
  ...requirement.sentences.map(({ id, text }) => hang(look, UNDER + look.paint("quiet", `${id}: `), text, "quiet")),
  ...proofLines(requirement, look),
  ...requirement.failures.map(({ message }) => hang(look, `${UNDER}${mark(look, "failed")} `, message)),
];

type Probed = { probes: readonly ProbeResult[]; probesNotRun: ProbesNotRun };

export function probeSummary({ probes, probesNotRun }: Probed): string {
  const passed = probes.filter((probe) => probe.passed).length;
  const total = probes.length + probesNotRun.length;
  return total === 0 ? "" : tally(total, { passed, failed: probes.length - passed, "not run": probesNotRun.length });
}

export const notRunSection = (probes: ProbesNotRun, look: Look): string =>
  section(
    look,
    "Probes that did not run",
    bullets(
      look,
      probes.map(({ id, why }) => `${id}: ${why}`),
    ),
  );

export const notesSection = (notes: readonly string[], look: Look): string =>
  section(look, "What a local run cannot prove", bullets(look, notes));

export function renderVerification(verification: Verification, look: Look): string {
  const { app, passed, requirements, scenarios, probesNotRun, findings, productionNotes, seed } = verification;
  const { total, ...states } = countStates(requirements.map(({ state }) => state));
  const having = (wanted: string): number => scenarios.filter(({ status }) => status === wanted).length;
  const known = new Set(requirements.map(({ id }) => id));
  const isUnplaced = (finding: Finding): boolean => !finding.requirements?.some((id) => known.has(id));
  const failing = requirements.filter(({ state }) => state === "failed").map(({ id }) => id);
  const verdict = passed
    ? `passes${butNotRun(probesNotRun.length)}`
    : `fails${failing.length > 0 ? `: ${failing.join(", ")}` : ""}`;
  const rows = [
    ["Requirements", tally(total, states)],
    [
      "Scenarios",
      tally(scenarios.length, { passed: having("passed"), failed: having("failed"), skipped: having("skipped") }),
    ],
    ["Probes", probeSummary(verification)],
    ["Reviews", states.reviewed > 0 ? "made when the app was built, and not repeated here" : ""],
    ["Seed", passed ? "" : `${seed} (--seed draws the same test values again)`],
  ];
  return blocks(
    section(
      look,
      "Requirements",
      requirements.flatMap((each) =>
        each.failures.length > 0 || each.state === "failed"
          ? requirementLines(each, look)
          : requirementTitle(each, look),
      ),
    ),
    section(
      look,
      "Problems",
      findings.filter(isUnplaced).flatMap((finding) => faultLines(look, "  ", finding)),
    ),
    notRunSection(probesNotRun, look),
    notesSection(productionNotes, look),
    `${mark(look, passed ? "passed" : "failed")} ${look.paint("strong", `${app} ${verdict}`)}`,
    table(
      look,
      rows.flatMap(([label = "", value]) => (value ? [[look.paint("quiet", label), value]] : [])),
    ).join("\n"),
  );
}
