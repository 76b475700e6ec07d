import { join } from "node:path";
import type { Scenario, Step } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { openPlayback, type Playback } from "../scenario/playback.ts";
import type { Progress } from "../scenario/state.ts";
import { type AppUnderTest, closing } from "../tools.ts";

/** A scenario's storage, in a folder, all that its steps have learnt, and the static files that they asked for. */
type Checkpoint = { from: string; progress: Progress; assets: Set<string> };

/** Neither an open socket nor a page can be copied. */
export const holdsConnection = (step: Step): boolean => isStep(step, "ws", "browser");

/** The places at which probes start. Each is reached once, from the nearest one before it, and then only copied. */
export class Checkpoints {
  readonly #reached = new Map<Scenario, Map<number, Promise<Checkpoint>>>();
  readonly #underTest: AppUnderTest;
  readonly #dir: string;
  #count = 0;

  constructor(underTest: AppUnderTest, dir: string) {
    this.#underTest = underTest;
    this.#dir = dir;
  }

  /** A playback that stands before this step. It goes on with `script`, which must begin as the scenario does. */
  async open(
    scenario: Scenario,
    index: number,
    script = scenario,
    onAsset?: (path: string) => void,
    browser = this.#underTest.browser,
  ): Promise<Playback> {
    const checkpoint = index > 0 ? await this.#at(scenario, index) : undefined;
    const { app } = this.#underTest;
    const playback = await openPlayback(script, {
      ...this.#underTest,
      open: (options) =>
        app.open({ ...options, onAsset, ...(checkpoint && { now: undefined, from: checkpoint.from }) }),
      browser,
    });
    for (const path of checkpoint?.assets ?? []) onAsset?.(path);
    if (checkpoint) playback.resume(checkpoint.progress);
    return playback;
  }

  #at(scenario: Scenario, index: number): Promise<Checkpoint> {
    const known = this.#reached.get(scenario) ?? new Map<number, Promise<Checkpoint>>();
    this.#reached.set(scenario, known);
    const earlier = [...known.keys()].filter((at) => at < index && !scenario.steps.slice(0, at).some(holdsConnection));
    const checkpoint = known.get(index) ?? this.#reach(scenario, Math.max(0, ...earlier), index);
    known.set(index, checkpoint);
    return checkpoint;
  }

  async #reach(scenario: Scenario, start: number, index: number): Promise<Checkpoint> {
    const from = join(this.#dir, String(this.#count++));
    const assets = new Set<string>();
    return closing(await this.open(scenario, start, scenario, (path) => assets.add(path)), async (playback) => {
      await playback.runUntil(index);
      await playback.world.snapshot(from);
      return { from, progress: playback.progress(), assets };
    });
  }
}
