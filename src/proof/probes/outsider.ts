import type { Route, Scheme } from "../../domain/blueprint.ts";
import { savesOf } from "../../rules/probes/steps.ts";
import { hasStanding, isNamedByApp, TWIN_MARK } from "../../rules/probes/twin.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import type { ResolvedRequest } from "../scenario/request.ts";
import { describeRequest, nearMiss, paramsOf, queryOf, withParams } from "./alter.ts";
import { admitsStrangers, credentialIn, isRefusal } from "./credentials.ts";
import { admittedTo } from "./guard.ts";
import {
  type Breach,
  breachOf,
  type Outcome,
  type Probe,
  type ProbeContext,
  type ProbeKind,
  schemeOf,
  tryAlterations,
} from "./probe.ts";
import { isAccepted, isRead, type Sent, type Transcript } from "./transcript.ts";
import { acceptedBefore, type Neighbours, recordsIn, withNeighbours } from "./twin-playback.ts";

type Target = { route: Route; scheme: Scheme; start: Sent };
type Param = [name: string, value: string];

/** A search or filter is a query of its own, and can lose its tenant where the plain list does not. */
const QUERY_VARIANTS = 2;

/** The route's successful requests that a record's own user sent, so that a second account can be made beside theirs. */
export function ownersStarts(context: ProbeContext, route: Route): { start: Sent; transcript: Transcript }[] {
  const scheme = schemeOf(context, route);
  const scope = route.scope === "public" ? "user" : route.scope;
  return (scheme ? admittedTo(context, route, scheme) : []).flatMap((start) => {
    const transcript = context.transcripts.find(({ scenario }) => scenario === start.scenario);
    const history = transcript ? acceptedBefore(transcript, start).map(({ spec }) => spec) : [];
    const specs = [...history, start.spec];
    const mailed = start.scenario.steps.flatMap(savesOf).flatMap(({ save = {} }) => Object.keys(save));
    const isOwner = hasStanding(specs, scope, mailed) && !isNamedByApp(specs, context.blueprint);
    return transcript && isOwner ? [{ start, transcript }] : [];
  });
}

function outsiderProbes(context: ProbeContext): Probe[] {
  return context.routes.flatMap((route): Probe[] => {
    const scheme = schemeOf(context, route);
    const { scope } = route;
    if (scope === "public") return [];
    const probe = { subject: route.id, route: route.id };
    // Callers with no credentials of their own have no outsiders.
    if (!scheme || scheme.secret || scheme.credential === "signature" || admitsStrangers(context, scheme)) {
      return [];
    }
    const usable = ownersStarts(context, route);
    // An empty list shows nothing, so a read is best taken from where it has the most to show.
    const first = route.method === "GET" ? (usable.find(({ start }) => !looksEmpty(start)) ?? usable[0]) : usable[0];
    if (!first)
      return [{ ...probe, run: { notRun: "no scenario has the record's own user send it a request that succeeds" } }];
    const searches = usable.filter(({ start }) => route.method === "GET" && queryOf(start.request).size > 0);
    const lastOfEach = [...Map.groupBy(searches, ({ transcript }) => transcript).values()].flatMap((same) =>
      same.slice(-1),
    );
    return [...new Set([first, ...lastOfEach.slice(0, QUERY_VARIANTS)])].map(({ start, transcript }, index) => ({
      ...probe,
      subject: index === 0 ? route.id : `${route.id}-${index + 1}`,
      run: (rig) => withNeighbours(rig, transcript, start, (world) => intrude({ route, scheme, start }, world)),
    }));
  });
}

const looksEmpty = ({ response }: Sent): boolean => /^(\{"\w+":)?\[\]/.test(response.text);

async function intrude(target: Target, world: Neighbours): Promise<Outcome> {
  const { route, scheme } = target;
  const { playback, owners, intruders, twins } = world;
  const own = credentialIn((scheme.credential === "param" ? twins : intruders) ?? owners, route, scheme);
  if (!intruders || !own || own.value === credentialIn(owners, route, scheme)?.value) {
    return { notRun: "repeating the scenario's requests gave an outsider no credentials of their own" };
  }
  const theirs = new Map(twins ? paramsOf(route, twins) : []);
  const isCarrier = (name: string): boolean => scheme.credential === "param" && name === scheme.carrier;
  const foreign = paramsOf(route, owners).filter(([name, value]) => !isCarrier(name) && theirs.get(name) !== value);
  const outright = withParams(
    route,
    intruders,
    [...theirs].filter(([name]) => isCarrier(name)),
  );

  const breaches = await neighboursShown(target, world);
  if (foreign.length > 0) breaches.push(...(await trespass(target, world, outright, foreign, true)));
  for (let kept = 1; twins && kept < foreign.length && breaches.length === 0; kept++) {
    breaches.push(...(await trespass(target, world, twins, foreign.slice(kept), false)));
  }
  if (breaches.length > 0) return { breaches, held: "" };

  // A refusal proves nothing unless the same outsider is let in at home.
  const atHome = twins && (await playback.send(twins));
  if (!twins || !atHome || !isAccepted(atHome) || isRefusal(atHome, scheme)) {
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

/** The owner's own reads must not have come to show the outsider's records. */
function neighboursShown({ route }: Target, { playback, owners, earlierReads }: Neighbours): Promise<Breach[]> {
  const reads = [...earlierReads.filter((request) => request.route === route.id), owners].filter(isRead);
  const distinct = new Map(reads.map((request) => [`${request.actor} ${request.path}`, request]));
  return tryAlterations(
    playback,
    [...distinct.values()].map((request) => ({
      change: `an outsider has records too, with ${TWIN_MARK} in their texts and names`,
      request,
      judge: ({ text }) =>
        text.includes(TWIN_MARK) ? `an answer with none of them, so without ${TWIN_MARK}` : undefined,
    })),
  );
}

/** A record of the owner's that is named by one of these ids, and is no longer as it was. */
async function damage({ playback, ownersRecords }: Neighbours, ids: readonly Param[]): Promise<string | undefined> {
  const now = new Set(await recordsIn(playback));
  const forms = ids.flatMap(([, id]) => [`"${id}"`, `:${id},`, `:${id}}`, `:${id}"`, `/${id}"`]);
  const lost = ownersRecords.find((record) => !now.has(record) && forms.some((form) => record.includes(form)));
  return lost && `this record of the owner's was changed or deleted: ${clip(lost, 240)}`;
}

async function trespass(
  { route, scheme, start }: Target,
  world: Neighbours,
  base: ResolvedRequest,
  ids: readonly Param[],
  outright: boolean,
): Promise<Breach[]> {
  const { playback } = world;
  const request = withParams(route, base, [...ids]);
  const change = outright
    ? "sent by an outsider with valid credentials of their own"
    : `an outsider names the owner's :${ids.map(([name]) => name).join(" and :")} under an address of their own`;
  const response = await playback.send(request);
  const breach = await breachOf(playback, { change, request, response, expected: "a refusal, as for a made-up id" });
  const lost = isRead(request) ? undefined : await damage(world, ids);
  if (lost) return [{ ...breach, actual: `${breach.actual}, and ${lost}` }];
  if (response.status >= 500) return [breach];
  if (isRefusal(response, scheme) || (response.status >= 300 && response.status !== start.response.status)) return [];

  // It was accepted. That is harmless only where any id would be, as with a DELETE that is content to find nothing.
  const refusesIds = [...route.statuses, ...scheme.refusals].some((status) => status === 403 || status === 404);
  const upserts = route.method === "PUT" || route.method === "DELETE";
  if (outright && refusesIds && !upserts) return [breach];
  if (!outright && route.method === "PUT") return [];
  const madeUp = ids.map(([name, id]): Param => [name, /^\d+$/.test(id) ? `${id}90709` : nearMiss(id)]);
  const blind = await playback.send(withParams(route, base, madeUp));
  const showsMore = isRead(request) && Math.abs(response.text.length - blind.text.length) > 12 * ids.length;
  return blind.status !== response.status || showsMore ? [breach] : [];
}

export const outsider: ProbeKind = {
  name: "outsider",
  rule: "A signed-in outsider cannot read or change the records of another user or tenant.",
  remedy: "Check that the caller may use every id in the path, and put the owner or tenant in each query's WHERE.",
  derive: outsiderProbes,
};
