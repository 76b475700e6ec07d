import type { LoadedApp } from "../../cloudflare/sandbox/types.ts";
import { allEnded } from "../../domain/all-ended.ts";
import type { SabotageResult, ScenarioResult } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { needsBrowser, scenarioUses } from "../../rules/scenario/uses.ts";
import { readFolder, writeFiles } from "../../store/files/trees.ts";
import { isTransient } from "../scenario/failure.ts";
import { runScenario } from "../scenario/runner.ts";
import { type AppUnderTest, closing, inScratchFolder, type ProofTools } from "../tools.ts";
import type { Subject } from "../types.ts";
import { type Baseline, type Break, breaksOf, watchersOf } from "./breaks.ts";
import { BREAK_VARIABLE, wireBreaks } from "./wiring.ts";

type Options = {
  only?: readonly string[];
  /** The results of `verify` on these very files, which save a run of every scenario. */
  verified?: readonly ScenarioResult[];
};

/** Breaks a copy of the app in each way, and names the first scenario that notices. */
export function sabotage(
  tools: ProofTools,
  { dir, spec, seed }: Subject,
  { only, verified }: Options,
): Promise<SabotageResult[]> {
  const { blueprint } = spec;
  return inScratchFolder(async (copy) => {
    writeFiles(copy, wireBreaks(readFolder(dir), blueprint, breaksOf(blueprint, [])));
    return closing(await tools.sandbox.load(copy), async (app) => {
      const underTest: AppUnderTest = { app, blueprint, seed, browser: tools.browser, queue: tools.queue };
      const baselines = await passing(underTest, spec.scenarios, verified);
      const breaks = breaksOf(blueprint, baselines).filter(({ id }) => !only || only.includes(id));
      const results = await allEnded(
        breaks.map(async (broken) => ({
          ...broken,
          caughtBy: await firstToNotice(underTest, broken, watchersOf(broken, blueprint, baselines)),
        })),
      );
      // With the browser waived, a break that a page's scenario might have noticed is untried, not unnoticed.
      const waived = tools.browser ? [] : spec.scenarios.filter(needsBrowser);
      const routes = waived.flatMap((scenario) => scenarioUses(scenario, blueprint).routes);
      return results.filter(
        ({ kind, target, caughtBy }) => caughtBy !== null || kind !== "blank_answer" || !routes.includes(target),
      );
    });
  });
}

/** A scenario that fails anyway would seem to notice every break. */
async function passing(
  underTest: AppUnderTest,
  scenarios: Scenario[],
  verified: Options["verified"],
): Promise<Baseline[]> {
  const baselines = await allEnded(
    scenarios.map(async (scenario) => ({
      scenario,
      result:
        verified?.find(({ id }) => id === scenario.id) ??
        (await underTest.queue(() => runScenario(scenario, underTest))),
    })),
  );
  return baselines.filter(({ result }) => result.status === "passed");
}

async function firstToNotice(
  underTest: AppUnderTest,
  broken: Break,
  watchers: readonly Scenario[],
): Promise<string | null> {
  const app: LoadedApp = {
    open: (options) =>
      underTest.app.open(
        broken.kind === "drop_writes"
          ? { ...options, dropWrites: broken.target }
          : { ...options, secrets: { ...options.secrets, [BREAK_VARIABLE]: broken.id } },
      ),
    close: () => underTest.app.close(),
  };
  for (const scenario of watchers) {
    const { failure } = await underTest.queue(() => runScenario(scenario, { ...underTest, app }));
    // A missed deadline does not show that the scenario's checks would notice.
    if (failure && !isTransient(failure)) return scenario.id;
  }
  return null;
}
