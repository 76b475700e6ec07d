import type { LoadedApp, StorageDump } from "../../cloudflare/sandbox/types.ts";
import { allEnded } from "../../domain/all-ended.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Rehearsal, ScenarioResult } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { storageLosses, storedRecords } from "../../rules/storage-loss.ts";
import { readFolder } from "../../store/files/trees.ts";
import { startFinding } from "../report.ts";
import { ScenarioFailed } from "../scenario/failure.ts";
import { openPlayback } from "../scenario/playback.ts";
import { type AppUnderTest, closing, type ProofTools } from "../tools.ts";
import type { EarlierVersion, Subject } from "../types.ts";
import { changedMigrations, migrationsOf } from "./migrations.ts";
import { oldCodeBreaks, withNewSchema } from "./old-code.ts";

type Setup = {
  tools: ProofTools;
  underTest: AppUnderTest;
  subject: Subject;
  previous: EarlierVersion;
  /** In a builder's check, the ids of the scenarios that are due. What a builder cannot mend is then left out. */
  due?: readonly string[];
  /** Runs an upgrade scenario, which starts on the earlier version. */
  run(scenario: Scenario, earlier: LoadedApp): Promise<ScenarioResult>;
};

type Comparison = { findings: Finding[]; notes: string[]; permittedLoss: string[] };

export type Rehearsed = { findings: Finding[]; notes: string[]; scenarios: ScenarioResult[]; rehearsal: Rehearsal };

/** An earlier version that was built with an upgrade scenario is past it, and may lack the routes that it starts on. */
function upgradesAhead(earlier: AppSpec, { scenarios, vision }: AppSpec): Scenario[] {
  const past = earlier.vision.digest === vision.digest ? earlier.scenarios.map(({ id }) => id) : [];
  return scenarios.filter(({ id, kind }) => kind === "upgrade" && !past.includes(id));
}

/** Plays the deploy through: the earlier version's data under the new code, and its code on the new schema. */
export async function rehearse(setup: Setup): Promise<Rehearsed> {
  const { tools, underTest, subject, previous, due } = setup;
  const oldFiles = readFolder(previous.dir);
  const accepted = migrationsOf(oldFiles);
  const proposed = migrationsOf(readFolder(subject.dir));
  const rewritten = due ? [] : changedMigrations(accepted, proposed);
  const added = Object.fromEntries(Object.entries(proposed).filter(([path]) => !(path in accepted)));
  const migrates = Object.keys(added).length > 0;

  let earlier: LoadedApp;
  try {
    earlier = await tools.sandbox.load(previous.dir);
  } catch (error) {
    const message = `The upgrade was not rehearsed, as the earlier version does not start: ${startFinding(error).message}`;
    const hint = "Mend the earlier version by hand, check it with workerwright verify, and build again.";
    return {
      findings: [...rewritten, ...(migrates ? [{ code: "rehearsal_impossible" as const, message, hint }] : [])],
      notes: [message],
      scenarios: [],
      rehearsal: { permittedLoss: [], oldCodeBreaks: [], gaps: [message] },
    };
  }
  return closing(earlier, async () => {
    const oldUnderTest = { ...underTest, app: earlier, blueprint: previous.spec.blueprint };
    const upgrades = upgradesAhead(previous.spec, subject.spec).filter(({ id }) => due?.includes(id) ?? true);
    const [{ findings, notes, permittedLoss }, scenarios, breaks] = await allEnded([
      underTest.queue(() => compareAcrossUpgrade(oldUnderTest, setup)),
      allEnded(upgrades.map((scenario) => setup.run(scenario, earlier))),
      migrates && !due
        ? oldCodeBreaks(tools, oldUnderTest, previous.spec, withNewSchema(previous.spec.blueprint, oldFiles, added))
        : [],
    ]);
    const rehearsal = { permittedLoss, oldCodeBreaks: breaks, gaps: notes };
    return { findings: [...rewritten, ...findings], notes, scenarios, rehearsal };
  });
}

async function compareAcrossUpgrade(old: AppUnderTest, { underTest, subject, previous }: Setup): Promise<Comparison> {
  const seed = previous.spec.scenarios.find(({ kind }) => kind === "seed");
  if (!seed) {
    const notes = ["The earlier version has no seed scenario, so no data was carried through the upgrade."];
    return { findings: [], notes, permittedLoss: [] };
  }
  const playback = await openPlayback(seed, { ...old, open: (options) => old.app.open(options) });
  return closing(playback, async ({ world }) => {
    const notes: string[] = [];
    await playback.runUntil().catch((error: unknown) => {
      if (!(error instanceof ScenarioFailed)) throw error;
      const { step, summary } = error.failure;
      notes.push(`The earlier version's seed stopped at step ${step}, so the rehearsal had less data: ${summary}`);
    });
    await world.settle();
    const before = await world.dump();
    if (storedRecords(before).length === 0 && old.blueprint.bindings.length > 0) {
      notes.push("The earlier version's seed stored nothing, so the rehearsal had no data to compare.");
    }
    let after: StorageDump;
    try {
      await world.upgrade(underTest.app);
      after = await world.dumpMigrated();
    } catch (error) {
      if (!(error instanceof FactoryError)) throw error;
      const finding = startFinding(error);
      const message = `The upgrade works on empty storage, but fails on the earlier version's data. ${finding.message}`;
      return { findings: [{ ...finding, message }], notes, permittedLoss: [] };
    }
    const wanted = subject.spec.plan.dataLoss.map(({ what }) => what);
    const losses = storageLosses(before, after, wanted);
    return {
      findings: losses.flatMap(({ detail, permitted }) => (permitted ? [] : [dataLost(detail)])),
      notes,
      permittedLoss: losses.flatMap(({ what, permitted }) => (permitted ? [what] : [])),
    };
  });
}

const dataLost = (detail: string): Finding => ({
  code: "data_lost",
  message: `The upgrade destroys data that the earlier version stored. ${clip(detail, 600)}`,
  hint: "Keep every row, column and binding: use ALTER TABLE … ADD COLUMN, and do not rebuild a table. Dropping one also deletes the rows that refer to it with ON DELETE CASCADE, whatever the PRAGMAs say.",
});
