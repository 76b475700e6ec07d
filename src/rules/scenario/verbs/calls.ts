import type { StepOf } from "../../../domain/scenario.ts";
import { checkSaves } from "../request-gates.ts";
import { roundsOf } from "../steps.ts";
import { isRecord } from "../templates.ts";
import { checkValue } from "../value-gates.ts";
import { requireKnown, type StepWalk } from "./walk.ts";

function checkRound({ calls, where, expect, save }: StepOf<"calls">, walk: StepWalk): void {
  requireKnown("mock", calls, Object.keys(walk.scenario.mocks ?? {}), walk);
  checkValue(where, walk, "matcher");
  checkSaves(save, "call", walk);
  checkValue(expect, walk, "matcher");
  if (expect === undefined) {
    if (Object.keys(save ?? {}).length === 0) walk.report("no_expectation", "it does nothing.", "Add expect or save.");
  } else if (!Array.isArray(expect) && !(isRecord(expect) && Object.keys(expect)[0]?.startsWith("$"))) {
    walk.report("bad_step", "calls is a list.", 'Expect a list with one item per call, or {"$len": 2}.');
  }
}

export function checkCalls(step: StepOf<"calls">, walk: StepWalk): void {
  for (const round of roundsOf(step)) checkRound(round, walk);
}
