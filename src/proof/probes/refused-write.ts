import type { Route } from "../../domain/blueprint.ts";
import { isStep } from "../../domain/verbs.ts";
import { describeChange } from "../../rules/probes/changes.ts";
import { doubtfulValues, isRefused, unearnedChanges } from "../../rules/probes/refusals.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import type { Playback } from "../scenario/playback.ts";
import { encodeBody, type FullResponse, type ResolvedRequest } from "../scenario/request.ts";
import { describeRequest, describeResponse } from "./alter.ts";
import { callsIn, didWrite, type Effects, observe, repeatableStarts } from "./observe.ts";
import { type Breach, fork, type Outcome, type ProbeContext, type ProbedApp, type ProbeKind } from "./probe.ts";
import { bodyNodes, bodySlots, withBodySlot } from "./slots.ts";
import { isRead, type Sent } from "./transcript.ts";

type Attempt = { change: string; request: ResolvedRequest };
type Refused = Attempt & Effects & { start: Sent; response: FullResponse };

const SCENARIO_REFUSALS = 6;

/** The scenarios' own refusals that wrote something, one for each status and set of calls. */
function refusalsThatWrote({ transcripts }: ProbeContext, route: Route): Sent[] {
  const all = transcripts
    .flatMap(({ sent }) => sent)
    .filter((sent) => sent.request.route === route.id && isRefused(sent.response.status) && didWrite(sent));
  const alike = Map.groupBy(all, ({ response, activity }) =>
    [response.status, ...(activity?.calls ?? []).map(({ label }) => label)].join(),
  );
  return [...alike.values()].flatMap((same) => same.slice(0, 2)).slice(0, SCENARIO_REFUSALS);
}

/** Every text is new, and those that the scenario left out are there, so that a write of any of them shows. */
function withNewTexts(request: ResolvedRequest, route: Route): ResolvedRequest {
  const slots = bodySlots(request, route);
  const sent = slots.filter(
    ({ field, value }) => field.type === "text" && field.sensitive !== "password" && typeof value === "string",
  );
  const absent = (route.body?.fields ?? []).filter(
    ({ name, type, sensitive }) =>
      type === "text" && sensitive !== "password" && !name.includes("[") && !slots.some((slot) => slot.name === name),
  );
  return [...sent, ...absent].reduce(
    (next, place, index) => withBodySlot(next, place, `Other words ${index}`),
    request,
  );
}

/** For each field, requests that are sound in all the others. */
function spoilt(request: ResolvedRequest, route: Route): Attempt[][] {
  const base = withNewTexts(request, route);
  const room = (route.body?.maxBytes ?? 0) - encodeBody(base.body).length - 200;
  const present = bodyNodes(base, route).filter(({ field }) => field.sensitive !== "password");
  // A list's last item is the one that a loop reaches after it has written the others.
  const places = [...new Map(present.map((slot) => [slot.field.name, slot])).values()];
  const absent = (route.body?.fields ?? []).filter(
    ({ name }) => !name.includes("[") && !bodyNodes(base, route).some((slot) => slot.name === name),
  );
  return [...places, ...absent.map((field) => ({ name: field.name, field }))].map((place) =>
    doubtfulValues(place.field.type, room).map((value) => ({
      change: `${place.name} set to ${clip(JSON.stringify(value), 40)}, beside sound values in the other fields`,
      request: withBodySlot(base, place, value),
    })),
  );
}

async function refusalOf(playback: Playback, start: Sent, attempt: Attempt): Promise<Refused | undefined> {
  const look = await observe(playback.world);
  const response = await playback.send(attempt.request);
  return isRefused(response.status) ? { ...attempt, ...(await look()), start, response } : undefined;
}

/** A request that is accepted after all may use its record up, so the attempts that follow get a new fork. */
async function provoke(underTest: ProbedApp, route: Route, start: Sent): Promise<Refused[]> {
  const refusals: Refused[] = [];
  let [field, value] = [0, 0];
  for (let isDone = false; !isDone; ) {
    isDone = await fork(underTest, start, async (playback, request) => {
      const fields = spoilt(request, route);
      for (; field < fields.length; field++, value = 0) {
        const attempt = fields[field]?.[value++];
        const refusal = attempt && (await refusalOf(playback, start, attempt));
        if (refusal) refusals.push(refusal);
        else if (attempt) return false;
      }
      await playback.send(request);
      const repeat = await refusalOf(playback, start, { change: "the same request a second time", request });
      refusals.push(...(repeat ? [repeat] : []));
      return true;
    });
  }
  return refusals;
}

async function probeRoute(
  underTest: ProbedApp,
  route: Route,
  start: Sent | undefined,
  own: readonly Sent[],
): Promise<Outcome> {
  const refusals = start ? await provoke(underTest, route, start) : [];
  for (const sent of own) {
    const change = `step ${sent.index + 1} of ${sent.scenario.id}, as it stands`;
    const refusal = await fork(underTest, sent, (playback, request) => refusalOf(playback, sent, { change, request }));
    if (refusal) refusals.push(refusal);
  }
  if (refusals.length === 0) return { inapplicable: "it refuses nothing" };
  const busy = refusals.filter(({ activity }) => callsIn(activity).some(({ writes }) => writes));
  const success =
    start && busy.length > 0
      ? await fork(underTest, start, async (playback, request) => {
          const look = await observe(playback.world);
          await playback.send(request);
          return look();
        })
      : undefined;
  const queues = ({ activity }: Effects): string[] =>
    callsIn(activity).flatMap(({ kind, label }) => (kind === "queue" ? label : []));
  const breaches = busy.flatMap((refusal): Breach[] => {
    const { change, request, response, changes, start: from } = refusal;
    const unearned = unearnedChanges({
      path: route.path,
      changes,
      places: success?.changes.map(({ place }) => place),
      limitsRate: route.statuses.includes(429),
      timeHasPassed: from.scenario.steps.slice(0, from.index).some((step) => isStep(step, "advance")),
    }).map(describeChange);
    const queued = queues(refusal).filter((label) => success && queues(success).includes(label));
    const done = [...unearned, ...queued.map((label) => `it called ${label}`)];
    const actual = `${clip(describeResponse(response), 120)}, and ${done.join("; ")}`;
    return done.length > 0
      ? [{ change, request: describeRequest(request), expected: "a refusal that changes nothing", actual }]
      : [];
  });
  return {
    scenario: (start ?? own[0])?.scenario,
    breaches,
    held: `${refusals.length} refused request(s) changed no record.`,
  };
}

export const refusedWrite: ProbeKind = {
  name: "refused_write",
  rule: "A refused request changes no record.",
  remedy:
    "Check every field and every right before the first write, or put the condition in the write's WHERE. Counters of attempts and audit rows may change, in a table or key that is named so.",
  costly: true,
  derive: (context) =>
    context.routes.flatMap((route) => {
      const starts = repeatableStarts(context, route).filter((sent) => !isRead(sent.request) && didWrite(sent));
      const size = ({ request }: Sent): number =>
        new Set(bodySlots(request, route).map(({ field }) => field.name)).size;
      const [start] = starts.slice(0, 8).toSorted((a, b) => size(b) - size(a));
      const own = refusalsThatWrote(context, route);
      if (!start && own.length === 0) return [];
      return [{ subject: route.id, route: route.id, run: (underTest) => probeRoute(underTest, route, start, own) }];
    }),
};
