import type { Route } from "../../domain/blueprint.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { savesOf } from "../../rules/probes/steps.ts";
import { TWIN_MARK, twinOf } from "../../rules/probes/twin.ts";
import { storedRecords } from "../../rules/storage-loss.ts";
import type { Playback } from "../scenario/playback.ts";
import type { ResolvedRequest } from "../scenario/request.ts";
import { fieldsOf, withFields } from "./alter.ts";
import { forkAt, nextStepFails, type Outcome, type Rig, resolveNext } from "./probe.ts";
import { acceptedIn, isAccepted, plainStep, type Sent, type Transcript } from "./transcript.ts";

/** A world in which the start's actor and an outsider each have the same kind of records. */
export type Neighbours = {
  playback: Playback;
  /** The start's request. */
  owners: ResolvedRequest;
  /** The same, with the outsider's credentials. Absent when the outsider got none. */
  intruders?: ResolvedRequest;
  /** What the outsider would send about its own records. Absent when it could not make them. */
  twins?: ResolvedRequest;
  /** The reads that succeeded before the outsider came. */
  earlierReads: ResolvedRequest[];
  /** The records from before the outsider, less those that its own set-up changed. */
  ownersRecords: string[];
};

export const acceptedBefore = (transcript: Transcript, { index }: Sent): Sent[] =>
  transcript.scenario.steps.slice(0, index).flatMap((_, earlier) => acceptedIn(transcript, earlier));

export const recordsIn = async ({ world }: Playback): Promise<string[]> =>
  storedRecords(await world.dump()).map(({ text }) => text);

function marked(request: ResolvedRequest, route: Route | undefined): ResolvedRequest {
  const texts = route?.body?.fields.filter(({ type, sensitive }) => type === "text" && sensitive !== "password") ?? [];
  const fields = fieldsOf(request);
  const isText = (name: string): boolean => texts.some((field) => field.name === name);
  if (!fields.some(([name]) => isText(name))) return request;
  return withFields(
    request,
    fields.map(([name, value]) => [name, isText(name) && typeof value === "string" ? value + TWIN_MARK : value]),
  );
}

export function withNeighbours(
  rig: Rig,
  transcript: Transcript,
  start: Sent,
  work: (neighbours: Neighbours) => Promise<Outcome>,
): Promise<Outcome> {
  const { scenario, index, spec } = start;
  const history = acceptedBefore(transcript, start).map((sent) => sent.spec);
  const twin = twinOf(scenario, [...history, spec], rig.blueprint);
  const setUp = scenario.steps
    .slice(0, index)
    .flatMap((step, at) => [
      ...acceptedIn(transcript, at).map((sent) => plainStep(twin.own(sent.spec))),
      ...savesOf(step).map(twin.saving),
    ]);
  const requests = [spec, twin.intruding(spec), twin.own(spec)];
  const extended: Scenario = {
    ...scenario,
    actors: twin.actors,
    steps: [...scenario.steps.slice(0, index), ...setUp, ...requests.map(plainStep)],
  };
  return forkAt(rig, { scenario, index, script: extended }, async (playback) => {
    const earlierReads = playback.traffic
      .filter(({ request, response }) => request.method === "GET" && isAccepted(response))
      .map(({ request }) => request);
    const before = await recordsIn(playback);
    for (const step of setUp) {
      if (!("http" in step)) {
        if (await nextStepFails(playback)) playback.accept();
        continue;
      }
      const request = resolveNext(playback);
      const declared = rig.blueprint.routes.find(({ id }) => id === step.route);
      const tagged = request && marked(request, declared);
      let response = tagged && (await playback.send(tagged));
      // The mark may have made a text too long.
      if (request && tagged !== request && response && !isAccepted(response)) response = await playback.send(request);
      playback.accept(response);
    }
    await playback.world.settle();
    const after = new Set(await recordsIn(playback));
    const [owners, intruders, twins] = requests.map(() => {
      const request = resolveNext(playback);
      playback.accept();
      return request;
    });
    if (!owners) return { notRun: "its request could not be made again" };
    const ownersRecords = before.filter((record) => after.has(record));
    return { scenario, ...(await work({ playback, owners, intruders, twins, earlierReads, ownersRecords })) };
  });
}
