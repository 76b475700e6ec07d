import type { LoadedApp, WorldOptions } from "../../cloudflare/sandbox/types.ts";
import type { ScenarioResult } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { needsBrowser } from "../../rules/scenario/uses.ts";
import { exchangesOf, pageTraffic } from "./exchanges.ts";
import { isTransient, ScenarioFailed } from "./failure.ts";
import { openPlayback, type Playback, type PlaybackOptions } from "./playback.ts";

/** Called once a scenario has passed, while its world is still open. */
type Inspect = (playback: Playback) => Promise<void>;

export type RunOptions = Pick<PlaybackOptions, "blueprint" | "seed" | "browser" | "screenshotDir"> & {
  app: LoadedApp;
  /** The earlier version, on which an `upgrade` scenario starts. */
  previous?: LoadedApp;
  world?: Partial<WorldOptions>;
  inspect?: Inspect;
};

/** Plays a scenario once, from start to end. */
export async function play(scenario: Scenario, options: PlaybackOptions, inspect?: Inspect): Promise<ScenarioResult> {
  const playback = await openPlayback(scenario, options);
  try {
    const failure = await playback.runUntil().then(
      () => undefined,
      (error) => (error instanceof ScenarioFailed ? error.failure : Promise.reject(error)),
    );
    const result = {
      id: scenario.id,
      exchanges: exchangesOf(playback.traffic),
      pageExchanges: exchangesOf(pageTraffic(playback.overheard, options.blueprint)),
      screenshots: playback.screenshots,
    };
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
