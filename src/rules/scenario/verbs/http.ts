import { DEFAULT_ACTOR, type StepOf } from "../../../domain/scenario.ts";
import { isStep } from "../../../domain/verbs.ts";
import { checkRequest, checkResponse } from "../request-gates.ts";
import { requestsOf } from "../steps.ts";
import { checkActor, type StepWalk } from "./walk.ts";

export function checkRequests(step: StepOf<"http" | "parallel">, walk: StepWalk): void {
  const requests = requestsOf(step);
  const tally = step.expect?.tally;
  const refuse = (message: string, hint: string): void => walk.report("bad_step", message, hint);
  const isSingle = isStep(step, "http");
  if (isSingle && [step.each, step.times, step.together].filter(Boolean).length > 1) {
    refuse(
      "it has more than one of each, times and together.",
      "Keep one. For different requests at once use parallel.",
    );
  }
  if (isSingle && step.within && (requests.length > 1 || tally)) {
    refuse("within polls a single request.", "Move the polling into a step of its own.");
  }
  const routes = requests.map((request) => {
    const actor = request.as ?? DEFAULT_ACTOR;
    if (isSingle && /\{\{\s*i\s*\}\}/.test(step.as ?? "")) walk.actors.add(actor);
    checkActor(actor, walk);
    if (!tally && Object.keys(request.expect ?? {}).length === 0) {
      walk.report("no_expectation", "a request expects nothing.", "Expect at least its status.");
    }
    return checkRequest(request, walk);
  });
  for (const { count, ...expect } of tally ?? []) {
    checkResponse(expect, count > 0 && new Set(routes).size === 1 ? routes[0] : undefined, walk);
  }
  const counted = tally?.reduce((sum, entry) => sum + entry.count, 0) ?? requests.length;
  if (counted !== requests.length) {
    refuse(`the tally counts ${counted} answers to ${requests.length} requests.`, "Make the counts add up.");
  }
}
