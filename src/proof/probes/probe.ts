import type { WorldOptions } from "../../cloudflare/sandbox/types.ts";
import type { Blueprint, Route, Scheme } from "../../domain/blueprint.ts";
import type { Proof } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { isTransient, ScenarioFailed } from "../scenario/failure.ts";
import { openPlayback, type Playback } from "../scenario/playback.ts";
import type { FullResponse, ResolvedRequest } from "../scenario/request.ts";
import { type AppUnderTest, closing } from "../tools.ts";
import { describeRequest, describeResponse } from "./alter.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { costToReach, isAccepted, isConcurrent, type Sent, type Transcript } from "./transcript.ts";

/** What probes are derived from. `routes` are the only ones that they may alter requests to. */
export type ProbeContext = {
  spec: AppSpec;
  blueprint: Blueprint;
  dir: string;
  transcripts: Transcript[];
  routes: Route[];
};

/** What a probe runs on. With checkpoints its worlds are forks in a few shared processes; without, each is new. */
export type ProbedApp = AppUnderTest & { checkpoints?: Checkpoints; onAsset?: (path: string) => void };

export type Breach = {
  change: string;
  request?: string;
  expected: string;
  actual: string;
  log?: string[];
  /** The file at fault, when that is a page's. */
  file?: string;
};

export type Outcome =
  | { breaches: Breach[] /** What held, if nothing was breached. */; held: string; scenario?: Scenario }
  /** It applies, but has nothing to start from. The tester is asked for a scenario. */
  | { notRun: string }
  /** It turned out not to apply, and is not listed. */
  | { inapplicable: string };

export type Probe = {
  /** A route's, page's or scheme's name, unique within the kind. */
  subject: string;
  route?: string;
  /** The one start that it replays, if no other scenario bears on it. Its result then stands when others are added. */
  start?: { scenario: Scenario };
  /** Where the outcome is known beforehand, it is given as it is. Anything but a pass is run a second time. */
  run: Outcome | ((underTest: ProbedApp) => Promise<Outcome>);
};

export type ProbeKind = {
  name: string;
  /** What must hold, and how a builder makes it hold. Both stand in the finding. */
  rule: string;
  remedy: string;
  /** A builder's check runs it only once all else passes. */
  costly?: boolean;
  /** Gives nothing for a route to which it cannot apply. */
  derive(context: ProbeContext): Probe[];
};

export type Probed = Required<Pick<Proof, "findings" | "probes" | "probesNotRun">>;

export const NO_START = { notRun: "no scenario sends it a request that succeeds" };

/** The scheme without whose credential the route refuses. */
export const schemeOf = ({ blueprint }: { blueprint: Blueprint }, route: Route): Scheme | undefined =>
  route.signIn === "optional" ? undefined : blueprint.schemes.find(({ name }) => name === route.scheme);

/** The route's successful requests, the cheapest to reach first. */
export function startsOf({ transcripts }: ProbeContext, route: Route): Sent[] {
  return transcripts
    .flatMap(({ sent }) => sent)
    .filter(({ request, response }) => request.route === route.id && isAccepted(response))
    .sort((a, b) => costToReach(a) - costToReach(b));
}

export async function inPlayback<Result>(
  underTest: AppUnderTest,
  scenario: Scenario,
  work: (playback: Playback) => Promise<Result>,
  adapt: (options: WorldOptions) => WorldOptions = (options) => options,
): Promise<Result> {
  return closing(
    await openPlayback(scenario, { ...underTest, open: (options) => underTest.app.open(adapt(options)) }),
    work,
  );
}

/** Sends the earlier requests of the start's own step, and gives its request as it would now be sent. */
async function reach(playback: Playback, { scenario, index, instance }: Sent): Promise<ResolvedRequest> {
  const step = scenario.steps[index];
  const before = step && isConcurrent(step) ? 0 : instance;
  for (let earlier = 0; earlier < before; earlier++) await playback.send(playback.resolve(earlier));
  return playback.resolve(instance);
}

/** A playback that stands before this step. It goes on with `script`, which must begin as the scenario does. */
export async function forkAt<Result>(
  underTest: ProbedApp,
  { scenario, index, script = scenario }: { scenario: Scenario; index: number; script?: Scenario },
  work: (playback: Playback) => Promise<Result>,
): Promise<Result> {
  if (underTest.checkpoints)
    return closing(
      await underTest.checkpoints.open(scenario, index, script, underTest.onAsset, underTest.browser),
      work,
    );
  return inPlayback(underTest, script, async (playback) => {
    await playback.runUntil(index);
    await playback.world.settle();
    return work(playback);
  });
}

/** A world of the probe's own, as it was just before the start, and the start's request. */
export const fork = <Result>(
  underTest: ProbedApp,
  start: Sent,
  work: (playback: Playback, request: ResolvedRequest) => Promise<Result>,
): Promise<Result> => forkAt(underTest, start, async (playback) => work(playback, await reach(playback, start)));

/** A fork whose outcome names the scenario that it started from. */
export async function replay(
  underTest: ProbedApp,
  start: Sent,
  work: (playback: Playback, request: ResolvedRequest) => Promise<Outcome>,
): Promise<Outcome> {
  return { scenario: start.scenario, ...(await fork(underTest, start, work)) };
}

export type Alteration = {
  change: string;
  request: ResolvedRequest;
  /** What should have happened instead, or undefined when the answer is sound. */
  judge(response: FullResponse): string | undefined;
  /** The app may close the connection in place of an answer. */
  mayHangUp?: boolean;
};

/** A finding shows no more than these, so there is no use in looking further. */
export const BREACHES_SHOWN = 3;

export async function tryAlterations(playback: Playback, attempts: readonly Alteration[]): Promise<Breach[]> {
  const breaches: Breach[] = [];
  for (const { change, request, judge, mayHangUp } of attempts) {
    try {
      const response = await playback.send(request);
      const expected = judge(response);
      if (expected) breaches.push(await breachOf(playback, { change, request, response, expected }));
    } catch (error) {
      if (!(error instanceof ScenarioFailed)) throw error;
      const { code, summary, log } = error.failure;
      if (mayHangUp && code !== "deadline_missed") continue;
      return [...breaches, { change, request: describeRequest(request), expected: "an answer", actual: summary, log }];
    }
    if (breaches.length >= BREACHES_SHOWN) break;
  }
  return breaches;
}

type Evidence = { change: string; request: ResolvedRequest; response: FullResponse; expected: string };

export async function breachOf(playback: Playback, { change, request, response, expected }: Evidence): Promise<Breach> {
  const log = response.status >= 500 ? (await playback.world.logs()).slice(-1).map(({ text }) => text) : [];
  return { change, request: describeRequest(request), expected, actual: describeResponse(response), log };
}

/** The next step's request, or undefined when it needs a value that an altered step before it did not bring. */
export function resolveNext(playback: Playback): ResolvedRequest | undefined {
  try {
    return playback.resolve();
  } catch (error) {
    if (error instanceof ScenarioFailed) return undefined;
    throw error;
  }
}

/** A step that hangs is no mere failure: it is thrown on. */
export async function nextStepFails(playback: Playback): Promise<boolean> {
  try {
    await playback.runUntil(playback.position + 1);
    return false;
  } catch (error) {
    if (error instanceof ScenarioFailed && !isTransient(error.failure)) return true;
    throw error;
  }
}
