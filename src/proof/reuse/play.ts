import type { ScenarioResult } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { type Transcript, transcribe } from "../probes/transcript.ts";
import { runScenario } from "../scenario/runner.ts";
import type { AppUnderTest } from "../tools.ts";
import { type OnAsset, type Reuse, watchingAssets } from "./reuse.ts";

type Options = { screenshotDir?: string | undefined; reuse?: Reuse | undefined };

/** A scenario's result, and its transcript if it passed: from the memory where they stand, or else from a run. */
export function playOrRecall(underTest: AppUnderTest, scenario: Scenario, { screenshotDir, reuse }: Options) {
  const play = (onAsset?: OnAsset): Promise<{ result: ScenarioResult; transcript?: Transcript }> =>
    underTest.queue(async () => {
      let transcript: Transcript | undefined;
      const result = await runScenario(scenario, {
        ...underTest,
        app: watchingAssets(underTest.app, onAsset),
        screenshotDir,
        async inspect(playback) {
          transcript = await transcribe(scenario, playback);
        },
      });
      return { result, transcript };
    });
  return reuse ? reuse.scenario(scenario, screenshotDir, play) : play();
}
