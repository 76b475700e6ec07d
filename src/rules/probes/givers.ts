import type { Blueprint } from "../../domain/blueprint.ts";
import type { RequestSpec } from "../../domain/scenario.ts";
import { splitRequestLine } from "../scenario/steps.ts";
import { TEMPLATE } from "../scenario/templates.ts";
import { mapStrings, variablesIn } from "./steps.ts";

/** `kind` is the same in every scenario for values from the same place in the same route's answer. */
export type Giver = { kind: string; spec: RequestSpec };

/** The request that each variable was saved from. */
export const giversIn = (specs: readonly RequestSpec[]): Map<string, Giver> =>
  new Map(
    specs.flatMap((spec) =>
      Object.entries(spec.save ?? {}).map(([name, from]) => [name, { kind: JSON.stringify([spec.route, from]), spec }]),
    ),
  );

/** A request of one scenario in the variables of another. Undefined when that one has no value of some kind. */
export function respelled<Value>(value: Value, from: Map<string, Giver>, to: Map<string, Giver>): Value | undefined {
  const counterpart = (name: string): string | undefined =>
    [name, ...to.keys()].find((other) => from.has(name) && to.get(other)?.kind === from.get(name)?.kind);
  if (!variablesIn(value).every(counterpart)) return undefined;
  return mapStrings(value, (text) =>
    text.replace(TEMPLATE, (whole) =>
      variablesIn(whole).reduce((_, name) => whole.replace(name, counterpart(name) ?? name), whole),
    ),
  );
}

/** The kinds of id that the scenarios put in the paths of private routes, and in those of public ones. */
export function kindsInPaths(scenarios: readonly (readonly RequestSpec[])[], { routes }: Blueprint) {
  const kinds = { private: new Set<string>(), public: new Set<string>() };
  for (const specs of scenarios) {
    const givers = giversIn(specs);
    for (const { http, route } of specs) {
      const scope = routes.find(({ id }) => id === route)?.scope;
      for (const name of variablesIn(splitRequestLine(http).target.split("?")[0])) {
        const kind = givers.get(name)?.kind;
        if (kind && scope) kinds[scope === "public" ? "public" : "private"].add(kind);
      }
    }
  }
  return kinds;
}
