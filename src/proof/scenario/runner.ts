import type { LoadedApp, WorldOptions } from "../../cloudflare/sandbox/types.ts";
import type { Exchange, ScenarioResult } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { needsBrowser } from "../../rules/scenario/uses.ts";
import { isTransient, ScenarioFailed } from "./failure.ts";
import { openPlayback, type Playback, type PlaybackOptions } from "./playback.ts";
import { describeBody } from "./request.ts";
import type { Traffic } from "./state.ts";

/** Called once a scenario has passed, while its world is still open. */
type Inspect = (playback: Playback) => Promise<void>;

export type RunOptions = Pick<PlaybackOptions, "blueprint" | "seed" | "browser" | "screenshotDir"> & {
  app: LoadedApp;
  /** The earlier version, on which an `upgrade` scenario starts. */
  previous?: LoadedApp;
  world?: Partial<WorldOptions>;
  inspect?: Inspect;
};

const BODY_LENGTH = 1000;
const EXCHANGES_PER_STEP = 5;

function toExchange({ step, request, response }: Traffic): Exchange {
  const { method, path, headers, route } = request;
  const body = describeBody({ kind: "raw", bytes: response.bytes }, BODY_LENGTH);
  return {
    step,
    route,
    request: { method, path, headers, body: describeBody(request.body, BODY_LENGTH) },
    response: { status: response.status, headers: response.headers, body },
  };
}

/** Plays a scenario once, from start to end. */
export async function play(scenario: Scenario, options: PlaybackOptions, inspect?: Inspect): Promise<ScenarioResult> {
  const playback = await openPlayback(scenario, options);
  try {
    const failure = await playback.runUntil().then(
      () => undefined,
      (error) => (error instanceof ScenarioFailed ? error.failure : Promise.reject(error)),
    );
    const exchanges = [...Map.groupBy(playback.traffic, ({ step }) => step).values()]
      .flatMap((traffic) => traffic.slice(-EXCHANGES_PER_STEP))
      .map(toExchange);
    const result = { id: scenario.id, exchanges, screenshots: playback.screenshots };
    if (failure) return { ...result, status: "failed", failure };
    await inspect?.(playback);
    return { ...result, status: "passed" };
  } finally {
    await playback.close();
  }
}

/** Runs a scenario on clean storage. One that got no answer in time is tried again, as the machine may be to blame. */
export async function runScenario(scenario: Scenario, options: RunOptions): Promise<ScenarioResult> {
  const { app, previous, world, inspect, ...rest } = options;
  const first = scenario.kind === "upgrade" ? previous : app;
  if (!first || (needsBrowser(scenario) && !options.browser)) {
    return { id: scenario.id, status: "skipped", exchanges: [], screenshots: [] };
  }
  const attempt = (): Promise<ScenarioResult> =>
    play(scenario, { ...rest, upgradeTo: app, open: (usual) => first.open({ ...usual, ...world }) }, inspect);
  const result = await attempt();
  return result.failure && isTransient(result.failure) ? attempt() : result;
}
