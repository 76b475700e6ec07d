import type { Route } from "../../domain/blueprint.ts";
import type { Json } from "../../domain/json.ts";
import { hasLimit, keysOf, pastLimits } from "../../rules/probes/fields.ts";
import type { ResolvedRequest } from "../scenario/request.ts";
import { tryApart } from "./apart.ts";
import { type Alteration, NO_START, type Probe, type ProbedApp, type ProbeKind, replay } from "./probe.ts";
import { bodyNodes, fullestStart, withBodySlot } from "./slots.ts";

function attemptsOn(route: Route, request: ResolvedRequest, success: number): Alteration[] {
  const nodes = bodyNodes(request, route);
  // A form may answer a mistake by showing itself again, with a status other than its usual one.
  const isTaken = (status: number): boolean => (request.body.kind === "json" ? status < 400 : status === success);
  return (route.body?.fields ?? []).flatMap((field) => {
    const node = nodes.find((candidate) => candidate.field === field);
    const place = node ?? { name: field.name, keys: keysOf(field.name) };
    return pastLimits(field, node?.value as Json | undefined).map(({ change, value }) => ({
      change: `${field.name} ${change}`,
      request: withBodySlot(request, place, value),
      judge: ({ status }) => (isTaken(status) || status >= 500 ? "a refusal" : undefined),
    }));
  });
}

export const limit: ProbeKind = {
  name: "limit",
  rule: "A value just past a limit that the blueprint gives its field is refused.",
  remedy: "Check each field against its limits in the handler, and refuse it with a 4xx. Do not cut it to size.",
  derive: (context) =>
    context.routes
      .filter(({ body }) => body?.fields.some(hasLimit))
      .flatMap((route): Probe[] => {
        const start = fullestStart(context, route);
        // Such a form answers alike whether it takes a value or shows itself again.
        if (start?.response.status === 200 && route.body?.kind !== "json" && !route.statuses.some((s) => s >= 400))
          return [];
        const run = (underTest: ProbedApp, from: NonNullable<typeof start>) =>
          replay(underTest, from, async (playback, request) => {
            const attempts = attemptsOn(route, request, from.response.status);
            return { breaches: await tryApart(playback, attempts), held: `It held ${attempts.length} limit(s).` };
          });
        return [{ subject: route.id, route: route.id, run: start ? (underTest) => run(underTest, start) : NO_START }];
      }),
};
