import type { Route } from "../../domain/blueprint.ts";
import type { Playback } from "../scenario/playback.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { describeRequest } from "./alter.ts";
import {
  fork,
  NO_START,
  type Outcome,
  type Probe,
  type ProbeContext,
  type ProbedApp,
  type ProbeKind,
  startsOf,
} from "./probe.ts";
import type { Sent } from "./transcript.ts";

export const AT_ONCE = 5;

export const sendTogether = (playback: Playback, request: ResolvedRequest): Promise<FullResponse[]> =>
  playback.world.withSlowStorage(() => Promise.all(Array.from({ length: AT_ONCE }, () => playback.send(request))));

/** "Taken" and "used up". Other answers to a repeat, such as a 404 after a deletion, guard nothing. */
const REPEAT_REFUSALS = [409, 410];
const CREATIONS = [201, 202];

/** The route says that it treats a repeat differently: it refuses it, or answers 200 where it first created. */
const tellsRepeats = ({ method, statuses }: Route): boolean =>
  method !== "DELETE" &&
  (statuses.some((status) => REPEAT_REFUSALS.includes(status)) ||
    (statuses.includes(200) && statuses.some((status) => CREATIONS.includes(status))));

function raceProbes(context: ProbeContext): Probe[] {
  // With KV alone, no code can let exactly one caller win.
  if (!context.blueprint.bindings.some(({ kind }) => kind === "d1" || kind === "durable_object")) return [];
  return context.routes.filter(tellsRepeats).map((route) => {
    const starts = startsOf(context, route).filter(({ response }) => response.status !== 204);
    // The request that the scenario later sees refused is the one that uses something up.
    const start = starts.find((sent) => isLaterRefused(context, sent)) ?? starts[0];
    const run = start ? (underTest: ProbedApp) => sendAtOnce(underTest, start) : NO_START;
    return { subject: route.id, route: route.id, run };
  });
}

const isLaterRefused = ({ transcripts }: ProbeContext, { scenario, index, spec, response }: Sent): boolean =>
  transcripts
    .filter((transcript) => transcript.scenario === scenario)
    .flatMap(({ sent }) => sent)
    .some(
      (later) =>
        later.index >= index &&
        later.spec.http === spec.http &&
        (REPEAT_REFUSALS.includes(later.response.status) ||
          (later.response.status === 200 && CREATIONS.includes(response.status))),
    );

const tally = (statuses: readonly number[]): string =>
  [...Map.groupBy(statuses.toSorted(), (status) => status)]
    .map(([status, { length }]) => `${length} × ${status}`)
    .join(", ");

/** Requests at the same moment must not win more often than the same requests one after another. */
async function sendAtOnce(underTest: ProbedApp, start: Sent): Promise<Outcome> {
  const { scenario, response } = start;
  const wins = (statuses: readonly number[]): number => statuses.filter((status) => status === response.status).length;
  const crashes = (statuses: readonly number[]): boolean => statuses.includes(500);
  const held = { scenario, breaches: [], held: `${AT_ONCE} at once ended as ${AT_ONCE} in turn do.` };

  const together = await fork(underTest, start, async (playback, request) => {
    const answers = await sendTogether(playback, request);
    const statuses = answers.map(({ status }) => status);
    const log = crashes(statuses) ? (await playback.world.logs()).slice(-1).map(({ text }) => text) : [];
    return { request, statuses, log };
  });
  if (wins(together.statuses) <= 1 && !crashes(together.statuses)) return held;

  const inTurn = await fork(underTest, start, async (playback, request) => {
    const statuses: number[] = [];
    while (statuses.length < AT_ONCE) statuses.push((await playback.send(request)).status);
    return statuses;
  });
  const limited = inTurn.some(
    (status) => REPEAT_REFUSALS.includes(status) || (status === 200 && CREATIONS.includes(response.status)),
  );
  if (!crashes(together.statuses) && !(limited && wins(together.statuses) > wins(inTurn))) return held;
  const breach = {
    change: `the same request ${AT_ONCE} times at once, with storage as slow as in production`,
    request: describeRequest(together.request),
    expected: crashes(inTurn) ? "no 500" : `${tally(inTurn)}, as when they come one after another`,
    actual: tally(together.statuses),
    log: together.log,
  };
  return { ...held, breaches: [breach] };
}

export const race: ProbeKind = {
  name: "race",
  rule: "Requests at the same moment end as they would one after another.",
  remedy:
    "Decide in one statement: INSERT … ON CONFLICT DO NOTHING, or UPDATE … WHERE the condition holds, then read meta.changes.",
  derive: raceProbes,
};
