import { number, plural, words } from "../lib/format.js";
import { h } from "../lib/h.js";
import { reviewRow } from "./evidence.js";
import { bullets, card, checklist, disclosure, facts } from "./parts.js";

const outcome = (passed) => (passed ? "passed" : "failed");

const INDEPENDENCE = {
  yes: "One relay agent was both builder and judge, so its scores are not independent.",
  unknown: "The relay's agents gave no names, so one may have been both builder and judge.",
};

/** What failed is in plain view; what passed is a click away. */
function results(title, lead, items, describe) {
  if (items.length === 0) return undefined;
  const passes = (item) => ["passed", "holds"].includes(describe(item)[0]);
  const [passed, others] = [items.filter(passes), items.filter((item) => !passes(item))];
  return card(
    title,
    h("p.quiet", lead),
    others.length > 0 && checklist(others, describe),
    passed.length > 0 &&
      disclosure(
        `${passed.length} of ${items.length} passed`,
        { open: items.length <= 12 },
        checklist(passed, describe),
      ),
  );
}

export const listCard = (title, texts) => texts.length > 0 && card(title, bullets(texts));

export const notRunLine = ({ id, why }) => [h("code", id), `: ${why}`];

export const assumptionsCard = ({ assumptions }) =>
  listCard(
    "Assumptions",
    assumptions.map(({ text, sentences }) => [text, " ", h("span.id", sentences.join(", "))]),
  );

function changeLines({ change, revealed, changedScenarios, retiredScenarios }) {
  const scenarios = [
    ["Hidden, then shown to a builder for a repair", revealed],
    ["Scenarios changed with their requirements", changedScenarios],
    ["Scenarios retired with their requirements", retiredScenarios],
  ];
  return [
    ...Object.entries(change ?? {}).flatMap(([kind, requirements]) =>
      requirements.map(({ id, text, was }) => `${words(kind)} ${id}: ${text}${was ? ` (was: ${was})` : ""}`),
    ),
    ...scenarios.filter(([, ids]) => ids.length > 0).map(([label, ids]) => `${label}: ${ids.join(", ")}`),
  ];
}

export const amendmentLine = ({ target, ids, task, reason }) =>
  `${words(target)} ${ids.join(", ")}, for ${task}: ${reason}`;

const disputeLine = ({ task, kind, reason, ruling }) =>
  `${task} (${words(kind).toLowerCase()}): ${reason}${ruling ? `\nThe ${ruling.by} ruled: ${ruling.text}` : ""}`;

const defectsCard = ({ defects }) =>
  defects.length > 0 &&
  card(
    "Named defects",
    h("p.quiet", "Faults in work that passed. A known one is still in the app."),
    checklist(defects, ({ task, by, text, serious, status }) => [
      status,
      text,
      `${words(status)}${serious ? ", serious" : ""}. The ${by} named it in ${task}.`,
    ]),
  );

const trafficLine = ({ turns, read, written, cacheShare }) =>
  `Read ${number(read)} (${Math.floor(100 * cacheShare)}% cacheable) and wrote ${number(written)}, in ${plural(turns, "turn")}`;

const charactersCard = ({ characters }) =>
  characters.turns > 0 &&
  card(
    "Characters",
    h("p.quiet", "Cacheable is the share that a provider's prompt cache would hold."),
    facts([...characters.byRole, { ...characters, role: "all" }].map((each) => [words(each.role), trafficLine(each)])),
  );

/** The report's findings beyond its requirements and tasks. */
export function checkCards(report) {
  const { probes, sabotage, trajectory, rehearsal } = report;
  const areas = report.review.filter(({ subject }) => !report.requirements.some(({ id }) => id === subject));
  return [
    listCard("Data that this change destroys", rehearsal?.permittedLoss ?? []),
    listCard("Why the earlier code fails on the new schema", rehearsal?.oldCodeBreaks ?? []),
    defectsCard(report),
    listCard(
      "This run, or its recording, predates",
      report.predates.map(({ text }) => text),
    ),
    listCard("The judge's independence", [INDEPENDENCE[report.builderWasJudge]].filter(Boolean)),
    listCard("Changes", changeLines(report)),
    listCard("Amendments", report.amendments.map(amendmentLine)),
    listCard("Disputes", report.disputes.map(disputeLine)),
    listCard("Probes that did not run", report.probesNotRun.map(notRunLine)),
    results("Probes", "Each probe replays a passing scenario, with one thing altered.", probes, (probe) => [
      outcome(probe.passed),
      [words(probe.kind), " ", h("code.quiet", probe.route ?? probe.id)],
      probe.detail,
    ]),
    results(
      "Sabotage",
      "The app was broken on purpose, to see that the scenarios notice.",
      sabotage?.results ?? [],
      (each) => [
        each.caughtBy ? "passed" : "missing",
        each.description,
        each.caughtBy ? `Caught by ${each.caughtBy}` : "No scenario noticed",
      ],
    ),
    listCard("Rulings on sabotage", sabotage?.rulings ?? []),
    results("Review", "The tester read the code, and quotes it.", areas, (item) =>
      reviewRow(item, words(item.subject)),
    ),
    results("Trajectory", "The log shows whether the build kept to its own rules.", trajectory, (check) => [
      outcome(check.passed),
      words(check.id),
      check.findings.map(({ message }) => message).join("\n"),
    ]),
    listCard("What a local run cannot prove", report.productionNotes),
    charactersCard(report),
  ].filter(Boolean);
}
