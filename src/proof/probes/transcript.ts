import type { Activity } from "../../domain/activity.ts";
import type { Json } from "../../domain/json.ts";
import type { RequestSpec, Scenario, Step } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { scenarioCost } from "../../rules/probes/steps.ts";
import { requestsOf } from "../../rules/scenario/steps.ts";
import type { Scope } from "../../rules/scenario/templates.ts";
import { type StoredRecord, storedRecords } from "../../rules/storage-loss.ts";
import type { Playback } from "../scenario/playback.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import type { Overheard, View } from "../scenario/state.ts";

/** A request of a passing scenario. */
export type Sent = {
  scenario: Scenario;
  /** The step's index. */
  index: number;
  /** The row, repeat or member within the step. */
  instance: number;
  spec: RequestSpec;
  request: ResolvedRequest;
  response: FullResponse;
  /** What it asked of the platform. Unknown for a request from before a restart. */
  activity?: Activity;
};

/** All that a passing scenario showed. Probes are derived from it. */
export type Transcript = {
  scenario: Scenario;
  sent: Sent[];
  logs: string[];
  activity: Activity[];
  records: StoredRecord[];
  secrets: Readonly<Record<string, string>>;
  /** What its pages sent, and the values that it had saved by its end. */
  overheard: Overheard[];
  views: View[];
  scope: Scope;
  /** Only for a flattened scenario: what was said on each socket, by the index of its handshake. */
  messages?: ReadonlyMap<number, Json[]>;
};

/** Repeats beyond these show a probe nothing new. */
const REPEATS_KEPT = 3;

export const isConcurrent = (step: Step): boolean => "together" in step || isStep(step, "parallel");

export async function transcribe(scenario: Scenario, playback: Playback): Promise<Transcript> {
  const activity = await playback.world.activity();
  const unclaimed = [...activity];
  // From the end, since a restart forgets the start.
  const activityOf = new Map(
    playback.traffic.toReversed().map((entry) => {
      const { request, response } = entry;
      const place = unclaimed.findLastIndex(
        ({ method, path, status }) => method === request.method && path === request.path && status === response.status,
      );
      return [entry, place < 0 ? undefined : unclaimed.splice(place, 1)[0]];
    }),
  );
  const sent = scenario.steps.flatMap((step, index) => {
    const specs = requestsOf(step);
    // A step that polls counts by its last round.
    const round = playback.traffic.filter((entry) => entry.step === index + 1).slice(-specs.length);
    // Who wins a race is chance, so the best answer goes to the first request, which would win on its own.
    if (isConcurrent(step)) round.sort((a, b) => a.response.status - b.response.status);
    return specs.flatMap((spec, instance) => {
      const place = round.findIndex(({ request }) => request.route === spec.route);
      const [entry] = place < 0 ? [] : round.splice(place, 1);
      return entry
        ? [
            {
              scenario,
              index,
              instance,
              spec,
              request: entry.request,
              response: entry.response,
              activity: activityOf.get(entry),
            },
          ]
        : [];
    });
  });
  const [logs, dump] = await Promise.all([playback.world.logs(), playback.world.dump()]);
  return {
    scenario,
    sent,
    activity,
    logs: logs.map(({ text }) => text),
    records: storedRecords(dump),
    secrets: playback.secrets,
    overheard: playback.overheard,
    views: playback.views,
    scope: playback.scope(),
  };
}

export const isAccepted = (response: FullResponse): boolean => response.status < 400;

export const isRead = ({ method }: ResolvedRequest): boolean => ["GET", "HEAD", "OPTIONS"].includes(method);

export const costToReach = ({ scenario, index, instance }: Sent): number =>
  scenarioCost(scenario.steps.slice(0, index)) + instance;

/** One request alone, with nothing expected of it. */
export const plainStep = (spec: RequestSpec): Step => ({ ...spec, expect: {} });

/** The accepted requests of one step that are worth making again. */
export function acceptedIn({ scenario, sent }: Transcript, index: number): Sent[] {
  const step = scenario.steps[index];
  const repeats = step !== undefined && ("times" in step || "together" in step);
  return sent.filter(
    (entry) =>
      entry.index === index &&
      isAccepted(entry.response) &&
      (!repeats || entry.spec.save !== undefined || entry.instance < REPEATS_KEPT),
  );
}
