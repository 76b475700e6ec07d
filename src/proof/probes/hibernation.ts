import type { Scenario } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { scenarioCost } from "../../rules/probes/steps.ts";
import { needsBrowser } from "../../rules/scenario/uses.ts";
import { ScenarioFailed } from "../scenario/failure.ts";
import { inPlayback, type Outcome, type Probe, type ProbeContext, type ProbedApp, type ProbeKind } from "./probe.ts";

/** The step at which a scenario opens a socket on this route, if it later waits for a message on that socket. */
function listensFrom({ steps }: Scenario, route: string): number | undefined {
  const opens = steps.findIndex((step) => isStep(step, "ws") && step.route === route);
  const opening = steps[opens];
  if (!opening || !isStep(opening, "ws")) return undefined;
  const hears = steps
    .slice(opens + 1)
    .some((step) => isStep(step, "ws") && step.ws === opening.ws && !step.open && step.expect);
  return hears ? opens : undefined;
}

function hibernationProbes({ blueprint, routes, transcripts }: ProbeContext): Probe[] {
  if (!blueprint.bindings.some(({ kind }) => kind === "durable_object")) return [];
  const scenarios = transcripts
    .map(({ scenario }) => scenario)
    .filter((scenario) => !needsBrowser(scenario))
    .sort((a, b) => scenarioCost(a.steps) - scenarioCost(b.steps));
  return routes
    .filter(({ statuses }) => statuses.includes(101))
    .map(({ id }) => {
      const scenario = scenarios.find((candidate) => listensFrom(candidate, id) !== undefined);
      const run = scenario
        ? (underTest: ProbedApp) => withNaps(underTest, scenario, listensFrom(scenario, id) ?? 0)
        : { notRun: "no scenario without a browser waits for a later message on its socket" };
      return { subject: id, route: id, run };
    });
}

/** Production puts an idle object to sleep after some seconds, which no scenario is long enough to see. */
function withNaps(underTest: ProbedApp, scenario: Scenario, opens: number): Promise<Outcome> {
  return inPlayback(underTest, scenario, async (playback) => {
    await playback.runUntil(opens + 1);
    while (playback.position < scenario.steps.length) {
      if (!(await playback.world.hibernate())) return { inapplicable: "its objects stay awake while a socket is open" };
      try {
        await playback.runUntil(playback.position + 1);
      } catch (error) {
        if (!(error instanceof ScenarioFailed)) throw error;
        const { step, request, expected = "the same as when awake", actual, summary, log } = error.failure;
        const breach = {
          change: `the objects slept before step ${step}`,
          request,
          expected,
          actual: actual ?? summary,
          log,
        };
        return { scenario, breaches: [breach], held: "" };
      }
    }
    return { scenario, breaches: [], held: "The scenario still passed with the objects asleep between its steps." };
  });
}

export const hibernation: ProbeKind = {
  name: "hibernation",
  rule: "Open sockets go on working after their Durable Object has slept.",
  remedy:
    "Find sockets with ctx.getWebSockets(), and keep what belongs to one with serializeAttachment. Fields do not last.",
  derive: hibernationProbes,
};
