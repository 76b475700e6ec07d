import type { Route } from "../../domain/blueprint.ts";
import type { Scenario, Step } from "../../domain/scenario.ts";
import { scenarioCost } from "../../rules/probes/steps.ts";
import { isTransient } from "../scenario/failure.ts";
import { runScenario } from "../scenario/runner.ts";
import { holdsConnection } from "./checkpoints.ts";
import { type Outcome, type Probe, type ProbeContext, type ProbedApp, type ProbeKind, startsOf } from "./probe.ts";
import { isAccepted, isRead, type Sent } from "./transcript.ts";

const STORES = ["d1", "kv", "r2", "durable_object"];

/** A write, and the index of the last step that is to run after it. */
type Candidate = { write: Sent; until: number; readsBack: boolean };

function candidatesFor(context: ProbeContext, route: Route): Candidate[] {
  // What a rate limiter has counted is not promised to last.
  const limits = context.blueprint.bindings.some(({ kind }) => kind === "rate_limit");
  return startsOf(context, route).flatMap((write) => {
    const { steps } = write.scenario;
    // A restart ends sockets, and a page may be holding one.
    const connects = steps.findIndex(holdsConnection);
    const later = (context.transcripts.find(({ scenario }) => scenario === write.scenario)?.sent ?? []).filter(
      ({ index }) => index > write.index && (connects < 0 || index < connects),
    );
    const read = later.find(({ request, response }) => isRead(request) && isAccepted(response));
    const last = read ?? later[0];
    if (!last || (limits && later.some(({ response }) => response.status === 429))) return [];
    return [{ write, until: later.at(-1)?.index ?? last.index, readsBack: read !== undefined }];
  });
}

const costOf = ({ write, until }: Candidate): number => scenarioCost(write.scenario.steps.slice(0, until + 1));

function restartProbes(context: ProbeContext): Probe[] {
  if (!context.blueprint.bindings.some(({ kind }) => STORES.includes(kind))) return [];
  return context.routes
    .filter(({ method }) => method !== "GET" && method !== "OPTIONS")
    .map((route) => {
      const [best] = candidatesFor(context, route)
        .filter(({ write }) => !isRead(write.request))
        .sort((a, b) => Number(b.readsBack) - Number(a.readsBack) || costOf(a) - costOf(b));
      const run = best
        ? (underTest: ProbedApp) => restartAfter(underTest, best)
        : { notRun: "no scenario makes a request after it" };
      return { subject: route.id, route: route.id, run };
    });
}

async function restartAfter(underTest: ProbedApp, { write, until }: Candidate): Promise<Outcome> {
  const { scenario, index } = write;
  const withPause = (...pause: Step[]): Scenario => ({
    ...scenario,
    steps: scenario.steps.slice(0, until + 1).toSpliced(index + 1, 0, ...pause),
  });
  const { failure } = await runScenario(withPause({ settle: true }, { restart: true }), underTest);
  if (!failure) return { scenario, breaches: [], held: "The scenario still passed with a restart after it." };
  if (!isTransient(failure) && (await runScenario(withPause({ settle: true }), underTest)).failure) {
    return { notRun: `${scenario.id} depends on work that is still pending` };
  }
  const breach = {
    change: `the Worker restarted after step ${index + 1} (${write.spec.http})`,
    request: failure.request,
    expected: failure.expected ?? "the same as without a restart",
    actual: failure.actual ?? failure.summary,
    log: failure.log,
  };
  return { scenario, breaches: [breach], held: "" };
}

export const restart: ProbeKind = {
  name: "restart",
  rule: "What was written is still there after a restart.",
  remedy: "Write it to storage, and await that. Module variables and an object's fields do not last.",
  derive: restartProbes,
};
