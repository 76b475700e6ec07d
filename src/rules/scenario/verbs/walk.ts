import type { Scenario } from "../../../domain/scenario.ts";
import type { Walk } from "../request-gates.ts";
import { checkValue, listOf } from "../value-gates.ts";

export type StepWalk = Walk & { scenario: Scenario; actors: Set<string>; sockets: Set<string> };

type Named = "actor" | "binding" | "mock" | "page" | "schedule" | "secret" | "socket" | "table";

export function requireKnown(kind: Named, name: string, known: Iterable<string>, walk: Walk): void {
  if ([...known].includes(name)) return;
  walk.report(`unknown_${kind}`, `there is no ${kind} "${name}".`, `Use one of: ${listOf(known)}.`);
}

export function checkActor(name: string, walk: StepWalk): void {
  if (!walk.actors.has(name)) {
    walk.report("unknown_actor", `there is no actor "${name}".`, `Add "${name}": {} to the scenario's actors.`);
  }
  checkValue(walk.scenario.actors?.[name]?.headers, walk);
}
