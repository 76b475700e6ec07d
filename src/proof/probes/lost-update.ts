import { countsIn, lostCount } from "../../rules/probes/counts.ts";
import type { Playback } from "../scenario/playback.ts";
import { describeRequest } from "./alter.ts";
import { fork, type Outcome, type Probe, type ProbedApp, type ProbeKind, startsOf } from "./probe.ts";
import { AT_ONCE, sendTogether } from "./race.ts";
import { isAccepted, type Sent } from "./transcript.ts";

async function countsOf({ world }: Playback): Promise<Map<string, number>> {
  await world.settle();
  return countsIn(await world.dump());
}

/** The requests are all the same, so whatever their order, storage must end as it does when they come in turn. */
async function compare(underTest: ProbedApp, start: Sent): Promise<Outcome> {
  const held = {
    scenario: start.scenario,
    breaches: [],
    held: `${AT_ONCE} at once stored what ${AT_ONCE} in turn do.`,
  };
  const inTurn = await fork(underTest, start, async (playback, request) => {
    const before = await countsOf(playback);
    await playback.send(request);
    const once = await countsOf(playback);
    if ([...once].every(([name, count]) => before.get(name) === count)) return undefined;
    for (let sent = 1; sent < AT_ONCE; sent++) await playback.send(request);
    return { before, once, all: await countsOf(playback) };
  });
  if (!inTurn) return held;
  return fork(underTest, start, async (playback, request) => {
    const accepted = (await sendTogether(playback, request)).filter(isAccepted).length;
    const lost = lostCount({ ...inTurn, together: await countsOf(playback) }, AT_ONCE, accepted);
    const change = `the same request ${AT_ONCE} times at once, with storage as slow as in production`;
    return lost ? { ...held, breaches: [{ change, request: describeRequest(request), ...lost }] } : held;
  });
}

export const lostUpdate: ProbeKind = {
  name: "lost_update",
  rule: "Requests at the same moment lose no count, and store no second copy of what is kept once.",
  remedy: "Count in the statement (SET n = n + 1), and keep a thing single with a UNIQUE index and ON CONFLICT.",
  costly: true,
  derive(context) {
    if (!context.blueprint.bindings.some(({ kind }) => kind === "d1" || kind === "durable_object")) return [];
    // Of reads, only one that names a record is likely to count its visits.
    const mayCount = context.routes.filter(
      ({ method, path, scheme }) => method !== "GET" || (path.includes("/:") && !scheme),
    );
    return mayCount.flatMap((route): Probe[] => {
      const [start] = startsOf(context, route).filter(({ response }) => response.status !== 101);
      return start ? [{ subject: route.id, route: route.id, run: (underTest) => compare(underTest, start) }] : [];
    });
  },
};
