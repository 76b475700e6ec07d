import type { Route } from "../../domain/blueprint.ts";
import { doubledIn } from "../../rules/probes/counts.ts";
import { giversIn, kindsInPaths } from "../../rules/probes/givers.ts";
import { savesOf } from "../../rules/probes/steps.ts";
import { byPerson, hasStanding, isNamedByApp, TWIN_MARK } from "../../rules/probes/twin.ts";
import type { FullResponse } from "../scenario/request.ts";
import { describeRequest, queryOf } from "./alter.ts";
import { admitsStrangers, credentialIn, isRefusal } from "./credentials.ts";
import { admittedTo } from "./guard.ts";
import {
  type Breach,
  type Outcome,
  type Probe,
  type ProbeContext,
  type ProbeKind,
  schemeOf,
  tryAlterations,
} from "./probe.ts";
import { idsOf, isSamePlace, type Place, slotsOf, variablesAt } from "./slots.ts";
import { isAccepted, isRead, type Sent, type Transcript } from "./transcript.ts";
import { damage, type Target, type Trespass, textOf, trespass } from "./trespass.ts";
import { acceptedBefore, type Neighbours, withNeighbours } from "./twin-playback.ts";

type OwnersStart = { start: Sent; transcript: Transcript };

/** A search or filter is a query of its own, and can lose its tenant where the plain list does not. */
const QUERY_VARIANTS = 2;
/** One scenario's requests may not be repeatable under other names, where another's are. */
const SCENARIOS_TRIED = 3;

const historyOf = ({ start, transcript }: OwnersStart) =>
  [...acceptedBefore(transcript, start), start].map(({ spec }) => spec);

/** The route's successful requests that a record's own user sent, so that a second account can be made beside theirs. */
export function ownersStarts(context: ProbeContext, route: Route): OwnersStart[] {
  const { blueprint, transcripts } = context;
  const scheme = schemeOf(context, route);
  const scope = route.scope === "public" ? "user" : route.scope;
  return (scheme ? admittedTo(context, route, scheme) : []).flatMap((start) => {
    const transcript = transcripts.find(({ scenario }) => scenario === start.scenario);
    const credential = scheme && credentialIn(start.request, route, scheme)?.value;
    // A scheme may admit the owner's key beside people's own tokens. Whoever holds that key has no twin.
    if (!transcript || Object.values(transcript.secrets).some((secret) => secret === credential)) return [];
    const specs = byPerson(historyOf({ start, transcript }), start.scenario, blueprint);
    const mailed = start.scenario.steps.flatMap(savesOf).flatMap(({ save = {} }) => Object.keys(save));
    return hasStanding(specs, scope, mailed) && !isNamedByApp(specs, blueprint) ? [{ start, transcript }] : [];
  });
}

/**
 * The places in a query or body that name a private record: one that a guarded write made, and that the scenarios
 * never put in a public route's path. A person's own id, a cursor and a public record's id may come from anyone.
 */
function privateIdsOf({ blueprint, transcripts }: ProbeContext, route: Route): (owners: OwnersStart) => Place[] {
  const accepted = transcripts.map(({ sent }) =>
    sent.filter(({ response }) => isAccepted(response)).map(({ spec }) => spec),
  );
  const inPaths = kindsInPaths(accepted, blueprint);
  return (owners) => {
    const specs = byPerson(historyOf(owners), owners.start.scenario, blueprint);
    const givers = giversIn(specs);
    const isPrivate = (name: string): boolean => {
      const giver = givers.get(name);
      const maker = blueprint.routes.find(({ id }) => id === giver?.spec.route);
      if (!giver || !maker?.scheme || maker.method === "GET" || inPaths.public.has(giver.kind)) return false;
      const isOwn = giver.spec.as === specs.at(-1)?.as;
      return route.scope === "public"
        ? isOwn && inPaths.private.has(giver.kind)
        : isOwn || inPaths.private.has(giver.kind);
    };
    const { spec } = owners.start;
    return idsOf(owners.start, route).filter((slot) => slot.in !== "path" && variablesAt(spec, slot).some(isPrivate));
  };
}

const looksEmpty = ({ response }: Sent): boolean => /^(\{"\w+":)?\[\]/.test(response.text);

/** The starts to go from, in order of preference, for each probe of the route. */
function chosen(route: Route, usable: OwnersStart[], idsIn: (owners: OwnersStart) => Place[]): OwnersStart[][] {
  const named = Map.groupBy(usable, (owners) =>
    idsIn(owners)
      .map(({ name }) => name)
      .join(),
  );
  const withIds = [...named].flatMap(([names, same]) => (names ? [same] : []));
  if (route.scope === "public") return withIds;
  // An empty list shows nothing, so a read is best taken from where it has the most to show.
  const fullFirst = usable.toSorted((a, b) => Number(looksEmpty(a.start)) - Number(looksEmpty(b.start)));
  const searches = usable.filter(({ start }) => route.method === "GET" && queryOf(start.request).size > 0);
  const lastOfEach = [...Map.groupBy(searches, ({ transcript }) => transcript).values()].map((same) => same.slice(-1));
  const all = [route.method === "GET" ? fullFirst : usable, ...withIds, ...lastOfEach.slice(0, QUERY_VARIANTS)];
  return all.filter(([first], index) => all.findIndex(([other]) => other === first) === index);
}

function probesOf(context: ProbeContext, route: Route): Probe[] {
  const scheme = schemeOf(context, route);
  // Callers with no credentials of their own have no outsiders.
  if (!scheme || scheme.secret || scheme.credential === "signature" || admitsStrangers(context, scheme)) return [];
  const idsIn = privateIdsOf(context, route);
  return chosen(route, ownersStarts(context, route), idsIn).map((choices, index) => ({
    subject: index === 0 ? route.id : `${route.id}-${index + 1}`,
    route: route.id,
    async run(underTest) {
      let outcome: Outcome = { notRun: "no scenario has the record's own user send it a request that succeeds" };
      const firstOfEach = [...Map.groupBy(choices, ({ transcript }) => transcript).values()].flatMap((same) =>
        same.slice(0, 1),
      );
      for (const owners of firstOfEach.slice(0, SCENARIOS_TRIED)) {
        const { start, transcript } = owners;
        outcome = await withNeighbours(underTest, transcript, start, (world) =>
          intrude({ route, scheme, start }, world, idsIn(owners)),
        );
        if (!("notRun" in outcome)) break;
      }
      return outcome;
    },
  }));
}

async function intrude(target: Target, world: Neighbours, named: readonly Place[]): Promise<Outcome> {
  const { route, scheme } = target;
  const { playback, owners, intruders, twins } = world;
  const owned = credentialIn(owners, route, scheme)?.value;
  const own = [twins, intruders].map((request) => request && credentialIn(request, route, scheme)?.value).find(Boolean);
  if (!intruders || !own || own === owned) {
    return { notRun: "repeating the scenario's requests gave an outsider no credentials of their own" };
  }
  // A credential in the address or the body is still the owner's.
  const carried = credentialIn(intruders, route, scheme);
  const intruding = carried && carried.value === owned ? carried.replace(own) : intruders;
  const theirs = twins ? slotsOf(twins, route) : [];
  const foreign = slotsOf(owners, route).filter(
    (slot) =>
      (slot.in === "path" ? route.scope !== "public" : named.some((place) => isSamePlace(place, slot))) &&
      textOf(slot) !== owned &&
      !theirs.some((other) => isSamePlace(other, slot) && other.value === slot.value),
  );
  const inPath = foreign.filter((slot) => slot.in === "path");
  const tails = inPath.slice(1).map((_, kept) => inPath.slice(kept + 1));
  const mixed = [...tails, ...foreign.filter((slot) => slot.in !== "path").map((slot) => [slot])];
  const attempts: Trespass[] = [
    ...(inPath.length > 0 ? [{ base: intruding, ids: inPath, outright: true }] : []),
    ...(twins ? mixed.map((ids) => ({ base: twins, ids })) : []),
  ];

  const breaches = route.scope === "public" ? [] : await neighboursShown(target, world);
  const sent = playback.traffic.length;
  for (const attempt of attempts)
    if (breaches.length === 0 || attempt.outright) breaches.push(...(await trespass(target, world, attempt)));
  if (breaches.length > 0) return { breaches, held: "" };

  // A refusal proves nothing unless the same outsider is let in at home. One that was let in may have used that up.
  const isLetIn = (response: FullResponse): boolean => isAccepted(response) && !isRefusal(response, scheme);
  const wasLetIn = playback.traffic.slice(sent).some(({ response }) => isLetIn(response));
  if (!twins || !(isLetIn(await playback.send(twins)) || wasLetIn)) {
    return { notRun: "the outsider could not make the same request about records of their own" };
  }
  const lost = isRead(twins) ? undefined : await damage(world, foreign);
  if (!lost)
    return { breaches, held: "An outsider with an account and records of their own reached none of the owner's." };
  const change = "an outsider changes a record of their own";
  return {
    breaches: [{ change, request: describeRequest(twins), expected: "no change to anyone else's", actual: lost }],
    held: "",
  };
}

/** The owner's own reads must not have come to show, or to count, the outsider's records. */
function neighboursShown({ route, start }: Target, { playback, owners, earlierReads }: Neighbours): Promise<Breach[]> {
  const reads = [...earlierReads.filter((request) => request.route === route.id), owners].filter(isRead);
  const distinct = new Map(reads.map((request) => [`${request.actor} ${request.path}`, request]));
  return tryAlterations(
    playback,
    [...distinct.values()].map((request) => ({
      change: `an outsider has records too, with ${TWIN_MARK} in their texts and names`,
      request,
      judge({ text, json }) {
        if (text.includes(TWIN_MARK)) return `an answer with none of them, so without ${TWIN_MARK}`;
        // A user's answer may rightly count others, as a rank does.
        const doubled = request === owners && route.scope === "tenant" && doubledIn(start.response.json, json);
        return doubled ? `an answer that counts none of them, so with ${doubled}` : undefined;
      },
    })),
  );
}

export const outsider: ProbeKind = {
  name: "outsider",
  rule: "A signed-in outsider cannot read or change the records of another user or tenant.",
  remedy:
    "Check that the caller may use every id in the path, query and body, and put the owner or tenant in each query's WHERE.",
  derive: (context) => context.routes.flatMap((route) => (route.scope === "public" ? [] : probesOf(context, route))),
};

/** The same for a route that is open to all who are signed in, where the traffic shows that it is given a private id. */
export const foreignId: ProbeKind = {
  name: "foreign_id",
  rule: "A private record's id in a query or body works only for those who may reach that record.",
  remedy: "Look the record up together with its owner or tenant, and refuse as for an id that does not exist.",
  derive: (context) => context.routes.flatMap((route) => (route.scope === "public" ? probesOf(context, route) : [])),
};
