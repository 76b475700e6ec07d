import type { Picture } from "../../domain/picture.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { partsOf } from "../../models/prompt-parts.ts";
import type { Rubric } from "../../rules/rubric.ts";
import { roleNote } from "./instructions.ts";
import { prompt, section } from "./sections.ts";

export const JUDGE_INSTRUCTIONS = roleNote("judge");

/** What was asked and what was handed in, as the judge reads them. `spec` holds what `context` only outlines. */
export type Exhibit = { context: string; work: string; spec?: AppSpec; pictures?: Picture[] };

export type Piece = Exhibit & { rubric: Rubric };

/** Otherwise the work could close its own tag and go on in the factory's voice. */
const asData = (tag: "asked" | "work", text: string): string =>
  `<${tag}>\n${text.replace(/<(\/?(?:asked|work))>/gi, "&lt;$1>")}\n</${tag}>`;

const anchorsOf = ({ id, anchors }: Rubric["dimensions"][number]): string =>
  `- ${id}. 1: ${anchors[1]} 3: ${anchors[3]} 5: ${anchors[5]}`;

/** The rubric comes first, so that a provider's cache holds it for the next piece of its kind. */
const pieceSections = ({ rubric, context, work }: Piece): string =>
  prompt(
    `# Rubric: ${rubric.name}\n${rubric.about}`,
    section("Gates", rubric.gates.map(({ id, failsWhen }) => `- ${id} fails when: ${failsWhen}`).join("\n") || "None."),
    section("Dimensions", rubric.dimensions.map(anchorsOf).join("\n")),
    asData("asked", context),
    asData("work", work),
  );

/** Exemplars are mostly of one app, so a section that an earlier piece has shown gives way to its heading. */
function withoutRepeats(pieces: readonly Piece[]): Piece[] {
  const shownFor = new Map<string, string>();
  return pieces.map((piece) => {
    const parts = partsOf(piece.context).map((part) => part.trim());
    const told = parts.map((part) =>
      shownFor.has(part) ? `${part.split("\n", 1)}\n(As was asked of the ${shownFor.get(part)} above.)` : part,
    );
    for (const part of parts) shownFor.set(part, shownFor.get(part) ?? piece.rubric.name);
    return { ...piece, context: prompt(...told) };
  });
}

export function judgePrompt(pieces: readonly Piece[]): string {
  const names = pieces.map(({ rubric }) => rubric.name).join(", ");
  const job =
    pieces.length === 1
      ? "Call submit_scores with every gate and every dimension."
      : `Grade each of these ${pieces.length} pieces against the <asked> just before it, and nothing else: any number of them may be sound. Call submit_scores for each, with its rubric's name (${names}), every gate and every dimension.`;
  return prompt(...withoutRepeats(pieces).map(pieceSections), section("Your job", job));
}
