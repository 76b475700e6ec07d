import { cheapestCover } from "../../rules/probes/steps.ts";
import { failEachJobCall, hasSteadyMocks, occasionsOf } from "./fault-jobs.ts";
import { checkedRefusals, failEachCheck, type Refusal } from "./fault-refusals.ts";
import { failEachCall, type Target } from "./fault-requests.ts";
import { costToRepeat, repeatableStarts } from "./observe.ts";
import type { Outcome, Probe, ProbeContext, ProbedApp, ProbeKind } from "./probe.ts";
import type { Sent } from "./transcript.ts";

/** A route takes other ways through its code for other requests. */
const STARTS_PER_ROUTE = 2;

/** An empty list gives a fault nothing to hide, and a mock that changes its answer blurs what a second try did. */
const isTelling = ({ response, scenario }: Sent): boolean =>
  !/^(\{"\w+":)?\[\]/.test(response.text) && hasSteadyMocks(scenario);

async function failEach(
  underTest: ProbedApp,
  targets: readonly Target[],
  refusals: readonly Refusal[],
): Promise<Outcome> {
  const tried = new Set<string>();
  for (const target of targets) {
    const breaches = await failEachCall(underTest, target, tried);
    if (breaches.length > 0) return { scenario: target.start.scenario, breaches, held: "" };
  }
  for (const refusal of refusals) {
    const breaches = await failEachCheck(underTest, refusal, tried);
    if (breaches.length > 0) return { scenario: refusal.start.scenario, breaches, held: "" };
  }
  if (tried.size === 0) return { inapplicable: "it made no call that can fail" };
  return { breaches: [], held: `It hid no fault and left nothing half done, in any of ${tried.size} call(s).` };
}

function routeProbes(context: ProbeContext): Probe[] {
  const checked = checkedRefusals(context);
  return context.routes.flatMap((route) => {
    const candidates = repeatableStarts(context, route).map((start) => ({
      start,
      goals: (start.activity?.calls ?? []).map(({ label }) => label),
      cost: costToRepeat(start) + (isTelling(start) ? 5 : 100),
    }));
    const targets = cheapestCover(candidates)
      .slice(0, STARTS_PER_ROUTE)
      .map(({ start }) => ({ context, route, start }));
    const refusals = checked.filter(({ start }) => start.request.route === route.id);
    return targets.length + refusals.length > 0
      ? [{ subject: route.id, route: route.id, run: (underTest) => failEach(underTest, targets, refusals) }]
      : [];
  });
}

const jobProbes = (context: ProbeContext): Probe[] =>
  context.blueprint.triggers.flatMap((trigger) => {
    const occasions = occasionsOf(context, trigger);
    const subject = `${trigger.kind}-${trigger.id}`;
    return occasions.length > 0
      ? [{ subject, run: (underTest) => failEachJobCall(underTest, trigger, occasions) }]
      : [];
  });

export const fault: ProbeKind = {
  name: "fault",
  rule: "When a storage, queue or outbound call fails, no success is reported for lost work, no write is left half done, and no check is skipped.",
  remedy:
    "Await the call, check a response's ok, and let the error become a 5xx, or a retry in a job. Put D1 writes that belong together in one batch. Across stores, undo the first write when the second fails, or order them so that a second try completes the work.",
  costly: true,
  derive: (context) => [...routeProbes(context), ...jobProbes(context)],
};
