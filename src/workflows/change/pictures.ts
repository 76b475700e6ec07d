import { mkdirSync, renameSync } from "node:fs";
import { basename, join } from "node:path";
import { touchedParts } from "../../rules/change/touched.ts";
import { cheapestCover, scenarioCost } from "../../rules/probes/steps.ts";
import { regressionSuite } from "../../rules/scenario/suite-change.ts";
import { scenarioUses } from "../../rules/scenario/uses.ts";
import { previousSpec, required, specOf } from "../app-state/spec-of.ts";
import { layOut, scratchDir } from "../app-state/trees.ts";
import type { Session } from "../engine/session.ts";
import { changeOf } from "./change-of.ts";

/** Photographs the touched pages as they were, by the fewest scenarios that show them. The release does so afterwards. */
export async function pictureBefore({ journal, prover }: Session): Promise<void> {
  const { run, events } = journal;
  const change = changeOf(journal, specOf(journal));
  if (!change || !run.settings.browser || events.some(({ type }) => type === "change.pictured")) return;
  const spec = required(previousSpec(journal), "earlier version");
  const touched = touchedParts(change).pages.map(({ id }) => id);
  const isShown = (page: string): boolean =>
    touched.includes(page) || (touched.length === 0 && change.sorted.path === "look");
  const candidates = regressionSuite(spec).map((scenario) => ({
    scenario,
    goals: scenarioUses(scenario, spec.blueprint).pages.filter(isShown),
    cost: scenarioCost(scenario.steps),
  }));
  const scenarios = cheapestCover(candidates).map(({ scenario }) => scenario);
  const subject = { dir: layOut(journal, "before", run.folder?.base ?? {}), spec, seed: run.started.seed };
  const results = await prover.play(subject, scenarios, join(scratchDir(journal), "pictures"));

  const folder = join(journal.dir, "screenshots");
  mkdirSync(folder, { recursive: true });
  const before = results.flatMap(({ id, screenshots }) =>
    screenshots.map((screenshot) => {
      const file = join(folder, `before-${basename(screenshot.file)}`);
      renameSync(screenshot.file, file);
      return { ...screenshot, file, scenario: id };
    }),
  );
  journal.append({ type: "change.pictured", before });
}
