import { DEFAULT_ACTOR, type Json, type StepOf } from "../../../domain/scenario.ts";
import { checkRoute, checkStatus } from "../request-gates.ts";
import { checkValue } from "../value-gates.ts";
import { checkActor, requireKnown, type StepWalk } from "./walk.ts";

export function checkSocket(step: StepOf<"ws">, walk: StepWalk): void {
  const { status, closed, ...message } = step.expect ?? {};
  if (step.open !== undefined) {
    if (!step.route) walk.report("unknown_route", "opening a socket needs its route.", 'Add "route".');
    checkStatus(status ?? 101, step.route ? checkRoute(step.route, "GET", step.open, walk) : undefined, walk);
    checkActor(step.as ?? DEFAULT_ACTOR, walk);
    if ((status ?? 101) === 101) walk.sockets.add(step.ws);
  } else {
    requireKnown("socket", step.ws, walk.sockets, walk);
    if (status !== undefined) walk.report("bad_step", "only opening a socket has a status.", 'Add "open".');
  }
  const does = [step.open, step.send, step.silent, step.drop, closed, ...Object.values(message)];
  if (does.every((part) => part === undefined)) {
    walk.report("no_expectation", "the step does nothing.", "Give it open, send, expect, silent or drop.");
  }
  checkValue([step.send ?? null, step.headers ?? null], walk);
  checkValue(message as Json, walk, "matcher");
  if (step.drop) walk.sockets.delete(step.ws);
}
