import type { Picture } from "../../domain/picture.ts";
import type { AppSpec } from "../../domain/spec.ts";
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
  `- ${id}\n  1: ${anchors[1]}\n  3: ${anchors[3]}\n  5: ${anchors[5]}`;

/** What was asked comes before the rubric, since every stage of a build opens with the same sections. */
const pieceSections = ({ rubric, context, work }: Piece): string =>
  prompt(
    asData("asked", context),
    `# Rubric: ${rubric.name}\n${rubric.about}`,
    section("Gates", rubric.gates.map(({ id, failsWhen }) => `- ${id} fails when: ${failsWhen}`).join("\n") || "None."),
    section("Dimensions", rubric.dimensions.map(anchorsOf).join("\n")),
    asData("work", work),
  );

export function judgePrompt(pieces: readonly Piece[]): string {
  const names = pieces.map(({ rubric }) => rubric.name).join(", ");
  const job =
    pieces.length === 1
      ? "Call submit_scores with every gate and every dimension."
      : `Grade each of these ${pieces.length} pieces against the <asked> just before it, and nothing else: any number of them may be sound. Call submit_scores for each, with its rubric's name (${names}), every gate and every dimension.`;
  return prompt(...pieces.map(pieceSections), section("Your job", job));
}
