import { FactoryError } from "../../domain/errors.ts";
import type { Sentence, Size, Vision } from "../../domain/vision.ts";

// Rough rates, from the recorded builds. docs/visions.md gives the method.
const CHARACTERS_PER_REQUIREMENT = 100;
const INPUT_TOKENS = { perRequirement: 6000, perSpecCharacter: 2 };
const OUTPUT_TOKENS_PER_REQUIREMENT = 1000;

/** A suite holds 200 scenarios, and no recorded build proved much more than two requirements with each. */
const MOST_REQUIREMENTS = 400;

const lengthOf = (sentences: Sentence[]): number => sentences.reduce((sum, { text }) => sum + text.length, 0);

/** Spec files are not counted: most of a provider's API is reference, and asks for nothing. */
function requirementsIn(sentences: Sentence[]): number {
  const own = sentences.filter(({ source }) => source === undefined);
  return Math.min(own.length, Math.ceil(lengthOf(own) / CHARACTERS_PER_REQUIREMENT));
}

function newSentences(vision: Vision, previous?: Vision): Sentence[] {
  const known = new Set(previous?.sentences.map(({ id }) => id));
  return vision.sentences.filter(({ id }) => !known.has(id));
}

/** What building `vision` over `previous` should take. Roles read all of an app, and write only what is new. */
export function sizeOf(vision: Vision, previous?: Vision): Size {
  const fresh = newSentences(vision, previous);
  const requirements = Math.max(1, requirementsIn(fresh));
  const specs = lengthOf(vision.sentences.filter(({ source }) => source !== undefined));
  return {
    sentences: fresh.length,
    requirements,
    inputTokens: requirementsIn(vision.sentences) * INPUT_TOKENS.perRequirement + specs * INPUT_TOKENS.perSpecCharacter,
    outputTokens: requirements * OUTPUT_TOKENS_PER_REQUIREMENT,
  };
}

/** Refuses a vision that asks for more than one build can prove, and says where a first stage could end. */
export function assertFitsOneBuild(vision: Vision, previous?: Vision): void {
  const fresh = newSentences(vision, previous);
  const asked = requirementsIn(fresh);
  if (asked <= MOST_REQUIREMENTS) return;
  const last = fresh.find((_, index) => requirementsIn(fresh.slice(0, index)) >= MOST_REQUIREMENTS / 4);
  throw new FactoryError("input", {
    code: "vision_too_big",
    message:
      `${vision.path} asks for roughly ${asked}${previous ? " new" : ""} requirements, and one build can prove about ` +
      `${MOST_REQUIREMENTS} at most. Nothing was spent.`,
    hint:
      "Build it in stages. Keep the core and put the rest between <!-- and -->; a good first stage would end near " +
      `"${last?.text.slice(0, 60)}". Then uncover one part at a time and build again. Move background and reference ` +
      "into a --spec file. An app has at most 200 scenarios in all, so make separate apps of parts that stand alone.",
  });
}
