import { h } from "../lib/h.js";
import { badge, icon, labelOf, toneOf } from "./parts.js";

const WEAKEST_FIRST = [
  "failed",
  "unproven",
  "added",
  "changed",
  "awaited",
  "unchanged",
  "manual",
  "reviewed",
  "proven",
];

/** Until the release gate has run, an unproven requirement is no cause for alarm. A change then says what is new. */
export function requirementState({ id, state }, { proofBlob, change }) {
  if (state !== "unproven" || proofBlob) return state;
  if (!change) return "awaited";
  return ["added", "changed"].find((kind) => change[kind].some((each) => each.id === id)) ?? "unchanged";
}

export const requirementsOf = (sentence, report) =>
  report.requirements.filter(({ id }) => sentence.requirements.includes(id));

/** A sentence is only as proven as the weakest requirement that comes from it. */
export function sentenceState(sentence, report) {
  const states = requirementsOf(sentence, report).map((requirement) => requirementState(requirement, report));
  const isAssumed = report.assumptions.some(({ sentences }) => sentences.includes(sentence.id));
  return (
    WEAKEST_FIRST.find((state) => states.includes(state)) ?? sentence.setAside ?? (isAssumed ? "assumed" : "awaited")
  );
}

/** Visions are Markdown. Of that, only `code` is drawn, and it too stays text. */
export const withCode = (text) => text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

export function legend(report) {
  const states = report.sentences.map((sentence) => sentenceState(sentence, report));
  const present = new Set([...WEAKEST_FIRST.toReversed().filter((state) => states.includes(state)), ...states]);
  const count = (state) => states.filter((each) => each === state).length;
  return h(
    "p.row",
    [...present].map((state) => badge(state, `${labelOf(state)}: ${count(state)}`)),
  );
}

export function visionText(report, links, { chosenId, leftId } = {}) {
  const headingOf = (sentence) => [sentence?.source, sentence?.section].filter(Boolean).join(": ");
  const lines = report.sentences.map((sentence, index) => {
    const state = sentenceState(sentence, report);
    const heading = headingOf(sentence);
    return [
      heading && heading !== headingOf(report.sentences[index - 1]) && h("h3", heading),
      h(
        "a.sentence",
        {
          key: sentence.id,
          class: toneOf(state),
          href: links.sentence(sentence),
          "aria-current": sentence.id === chosenId && "true",
          "data-arrive": sentence.id === leftId,
        },
        h("span.id", sentence.id),
        h("span.prose", withCode(sentence.text)),
        icon(state),
      ),
    ];
  });
  return h("div.vision", lines);
}
