import type { Route } from "../../domain/blueprint.ts";
import { DEFAULT_ACTOR, type RequestSpec, type Scenario, type Step } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { savesOf } from "../../rules/probes/steps.ts";
import { signsInBySecret, TWIN_MARK, twinOf } from "../../rules/probes/twin.ts";
import { storedRecords } from "../../rules/storage-loss.ts";
import type { Playback } from "../scenario/playback.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { nearMiss } from "./alter.ts";
import { forkAt, nextStepFails, type Outcome, type ProbedApp, resolveNext } from "./probe.ts";
import { bodySlots, slotsOf, withBodySlot, withSlot } from "./slots.ts";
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
  /** The reads that succeeded before the outsider came, less the app's owner's, who may see everyone's. */
  earlierReads: ResolvedRequest[];
  /** The records from before the outsider, less those that its own set-up changed. */
  ownersRecords: string[];
};

/** How an app says that a name is taken. */
const TAKEN = [400, 409, 422];

export const acceptedBefore = (transcript: Transcript, { index }: Sent): Sent[] =>
  transcript.scenario.steps.slice(0, index).flatMap((_, earlier) => acceptedIn(transcript, earlier));

export const recordsIn = async ({ world }: Playback): Promise<string[]> =>
  storedRecords(await world.dump()).map(({ text }) => text);

/** Makes the outsider's requests, under other names wherever the app says that the owner's are taken. */
class Newcomer {
  readonly #renamed = new Map<unknown, string>();
  readonly #playback: Playback;
  readonly #routes: readonly Route[];

  constructor(playback: Playback, routes: readonly Route[]) {
    this.#playback = playback;
    this.#routes = routes;
  }

  /** The request with the names that the outsider has had to take so far. */
  renamed(request: ResolvedRequest): ResolvedRequest {
    const route = this.#routeOf(request);
    if (!route) return request;
    return slotsOf(request, route).reduce((changed, slot) => {
      const name = this.#renamed.get(slot.value);
      return name ? withSlot(changed, route, slot, name) : changed;
    }, request);
  }

  async send(written: ResolvedRequest): Promise<FullResponse> {
    const request = this.renamed(written);
    const strings = bodySlots(request, this.#routeOf(request)).filter(
      ({ field, value }) => typeof value === "string" && field.sensitive !== "password",
    );
    const texts = strings.filter(({ field }) => field.type === "text");
    const marked = texts.reduce((changed, slot) => withBodySlot(changed, slot, slot.value + TWIN_MARK), request);
    let response = await this.#playback.send(marked);
    // The mark may have made a text too long.
    if (texts.length > 0 && !isAccepted(response)) response = await this.#playback.send(request);
    for (const slot of TAKEN.includes(response.status) ? strings : []) {
      const other = nearMiss(String(slot.value));
      const answer = await this.#playback.send(withBodySlot(request, slot, other));
      if (!isAccepted(answer)) continue;
      this.#renamed.set(slot.value, other);
      return answer;
    }
    return response;
  }

  #routeOf(request: ResolvedRequest): Route | undefined {
    return this.#routes.find(({ id }) => id === request.route);
  }
}

export function withNeighbours(
  underTest: ProbedApp,
  transcript: Transcript,
  start: Sent,
  work: (neighbours: Neighbours) => Promise<Outcome>,
): Promise<Outcome> {
  const { scenario, index, spec } = start;
  const history = acceptedBefore(transcript, start).map((sent) => sent.spec);
  const twin = twinOf(scenario, [...history, spec], underTest.blueprint);
  // An owner's account has no twin. Where that is refused, the owner makes the outsider's account as it did the first.
  const isOwners = (sent: RequestSpec): boolean => sent.as !== spec.as && signsInBySecret(sent, underTest.blueprint);
  const fallbacks = new Set<Step>();
  const twinSteps = ({ spec: sent }: Sent): Step[] => {
    const fallback = isOwners(sent) ? [plainStep(twin.same(sent))] : [];
    for (const step of fallback) fallbacks.add(step);
    return [plainStep(twin.own(sent)), ...fallback];
  };
  const setUp = scenario.steps
    .slice(0, index)
    .flatMap((step, at) => [...acceptedIn(transcript, at).flatMap(twinSteps), ...savesOf(step).map(twin.saving)]);
  const ownerActors = history.filter(isOwners).map(({ as = DEFAULT_ACTOR }) => as);
  const requests = [spec, twin.intruding(spec), twin.own(spec)];
  const extended: Scenario = {
    ...scenario,
    actors: twin.actors,
    steps: [...scenario.steps.slice(0, index), ...setUp, ...requests.map(plainStep)],
  };
  return forkAt(underTest, { scenario, index, script: extended }, async (playback) => {
    const earlierReads = playback.traffic
      .filter(({ request, response }) => request.method === "GET" && isAccepted(response))
      .map(({ request }) => request)
      .filter(({ actor }) => !ownerActors.includes(actor));
    const before = await recordsIn(playback);
    const newcomer = new Newcomer(playback, underTest.blueprint.routes);
    let wasRefused = false;
    for (const step of setUp) {
      if (!isStep(step, "http")) {
        if (await nextStepFails(playback)) playback.accept();
        continue;
      }
      const request: ResolvedRequest | undefined =
        fallbacks.has(step) && !wasRefused ? undefined : resolveNext(playback);
      const response: FullResponse | undefined = request && (await newcomer.send(request));
      wasRefused = response !== undefined && !isAccepted(response);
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
    return {
      scenario,
      ...(await work({
        playback,
        owners,
        intruders,
        twins: twins && newcomer.renamed(twins),
        earlierReads,
        ownersRecords,
      })),
    };
  });
}
