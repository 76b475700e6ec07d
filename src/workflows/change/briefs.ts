import { codeReaders } from "../../agents/code-readers.ts";
import { lookUpTool } from "../../agents/look-up.ts";
import {
  blueprintDifference,
  DIFFERENCE_ONLY,
  designChangeAsked,
  designChangePrompt,
  planChangePrompt,
  planChangeSections,
  planDifference,
} from "../../agents/prompts/change.ts";
import { suiteDifference, testerChangeSections } from "../../agents/prompts/change-tester.ts";
import { readyMadeSection } from "../../agents/prompts/design.ts";
import { fileOutline, prompt, section } from "../../agents/prompts/sections.ts";
import { suiteExhibit } from "../../agents/prompts/tester.ts";
import { SUBMISSIONS } from "../../agents/submissions.ts";
import type { AgentTool } from "../../agents/types.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import type { Plan, Untestable } from "../../domain/plan.ts";
import type { AppSpec, Files } from "../../domain/spec.ts";
import type { WrittenSuite } from "../../domain/suite.ts";
import { draftOf } from "../../proof/suite/drafts.ts";
import { recited } from "../../rules/change/carry-plan.ts";
import type { Change } from "../../rules/change/touched.ts";
import type { Commission } from "../engine/author.ts";

/** What a stage's commission has in place of the usual on a sorted change: the touched part, and a way to read the rest. */
type Brief<Value, Part extends keyof Commission<Value>> = Required<
  Pick<Commission<Value>, Part | "readers" | "rubric" | "draftInPrompt">
>;

const specSoFar = ({ previous, vision, plan, blueprint }: Change): AppSpec => ({
  ...previous,
  vision,
  plan,
  blueprint,
});

export function planChangeBrief(given: Change, besides: string): Brief<Plan, "prompt" | "draft" | "submission"> {
  const stands = (id: string): boolean => given.vision.sentences.some((sentence) => sentence.id === id);
  const change = { ...given, plan: recited(given.plan, (ids) => ids.filter(stands)) };
  const spec = specSoFar(change);
  const earlier = recited({ ...change.previous.plan, tasks: [] }, (ids) => ids.filter(stands));
  return {
    prompt: prompt(planChangePrompt(change), besides),
    draft: change.plan,
    draftInPrompt: true,
    submission: SUBMISSIONS.planChange,
    readers: [lookUpTool(spec)],
    rubric: {
      name: "plan",
      context: prompt(planChangeSections(change), besides, DIFFERENCE_ONLY),
      work: (plan) => planDifference(earlier, plan),
      spec,
    },
  };
}

export function designChangeBrief(change: Change, code: Files, supplied: string): Brief<Blueprint, "prompt"> {
  const spec = specSoFar(change);
  return {
    prompt: prompt(
      designChangePrompt(change),
      supplied,
      section("The app's code, which read_file gives", fileOutline(code)),
    ),
    draftInPrompt: true,
    readers: [...codeReaders(code), lookUpTool(spec)],
    rubric: {
      name: "blueprint",
      context: prompt(designChangeAsked(change), supplied, DIFFERENCE_ONLY),
      work: (blueprint) => prompt(blueprintDifference(change.blueprint, blueprint), readyMadeSection(blueprint)),
      spec,
    },
  };
}

/** The tester reads its own files and the spec, and never the app's code. */
export const suiteReaders = (change: Change, { sources }: WrittenSuite): AgentTool[] => [
  ...(Object.keys(sources).length > 0 ? codeReaders(sources) : []),
  lookUpTool(specSoFar(change)),
];

export const suiteChangeBrief = (
  change: Change,
  before: WrittenSuite,
): Brief<WrittenSuite & { untestable: Untestable[] }, "shownDraft"> => ({
  draftInPrompt: true,
  shownDraft: draftOf(before),
  readers: suiteReaders(change, before),
  rubric: {
    name: "scenarios",
    context: prompt(testerChangeSections(change), DIFFERENCE_ONLY),
    work: (after) => suiteExhibit(after, suiteDifference(before, after)),
    spec: specSoFar(change),
  },
});
