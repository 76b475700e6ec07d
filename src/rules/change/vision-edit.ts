import type { Sorting } from "../../domain/change.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Sentence, Vision } from "../../domain/vision.ts";

const WITHDRAWN_KEPT = 50;

type Cut = Pick<Vision, "sentences">;

const missingFrom = (other: Cut, { sentences }: Cut): Sentence[] =>
  sentences.filter(({ id }) => !other.sentences.some((sentence) => sentence.id === id));

/** A reworded sentence is gone, and added under a new id. */
export const sentenceChanges = (before: Cut, after: Cut): { added: Sentence[]; gone: Sentence[] } => ({
  added: missingFrom(before, after),
  gone: missingFrom(after, before),
});

export function applyEdits(vision: string, edits: Sorting["edits"]): { text: string; findings: Finding[] } {
  const findings: Finding[] = [];
  let text = vision;
  for (const [index, edit] of edits.entries()) {
    const pieces = edit.old === "" ? [`${text.trimEnd()}\n\n`, "\n"] : text.split(edit.old);
    if (pieces.length === 2) text = pieces.join(edit.new);
    else {
      findings.push({
        code: "bad_vision_edit",
        message: `The old text of edit ${index + 1} occurs ${pieces.length - 1} times in the vision, not once.`,
        hint: "Copy a few words exactly, line breaks included, and send all the edits again.",
      });
    }
  }
  return { text, findings };
}

/** `after`, remembering what requests have put in and taken out. `byRequest`: this edit is one of them. */
export function withRequests(before: Vision, after: Vision, byRequest: boolean): Vision {
  const { added, gone } = byRequest ? sentenceChanges(before, after) : { added: [], gone: [] };
  const requested = [...(before.requested ?? []), ...added.map(({ id }) => id)].filter((id) =>
    after.sentences.some((sentence) => sentence.id === id),
  );
  const withdrawn = [...(before.withdrawn ?? []), ...gone.map(({ text }) => text)]
    .filter((text) => !after.sentences.some((sentence) => sentence.text === text))
    .slice(-WITHDRAWN_KEPT);
  return { ...after, ...(requested.length + withdrawn.length > 0 && { requested, withdrawn }) };
}

/** The sentences by which `after` takes back what a request did: lost ones first, then those that have returned. */
export function requestsUndone(before: Vision, after: Vision): { lost: Sentence[]; back: Sentence[] } {
  const { added, gone } = sentenceChanges(before, after);
  return {
    lost: gone.filter(({ id }) => before.requested?.includes(id)),
    back: added.filter(({ text }) => before.withdrawn?.includes(text)),
  };
}
