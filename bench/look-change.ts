import { join } from "node:path";
import { openProver } from "../src/proof/prover.ts";
import type { Prover, Subject } from "../src/proof/types.ts";
import { withRenames } from "../src/rules/change/rename.ts";
import { readAppSpec } from "../src/store/app/spec.ts";
import { writeFiles } from "../src/store/files/trees.ts";
import { openProofMemory } from "../src/store/proofs/memory.ts";
import { corpusFiles } from "./corpus.ts";
import type { Row } from "./rows.ts";
import { timed } from "./timing.ts";
import type { Workspace } from "./workspace.ts";

const GREEN_HEADER =
  "body > header { background: #14532d; color: #fff; }\nbody > header :is(#sign-in, .muted) { color: #fff; }\n";

const RENAMES = [{ from: "Vote", to: "Upvote" }];

/** The checks of a look on `wishboard`: the designer's, and the release gate with its rehearsal. */
export async function lookChangeRows({ dir: folder, settings }: Workspace): Promise<Row[]> {
  const files = corpusFiles("wishboard");
  const textOf = (path: string): string => Buffer.from(files[path] ?? "").toString();
  const edits = {
    "public/app.css": textOf("public/app.css") + GREEN_HEADER,
    "public/js/common.js": textOf("public/js/common.js").replace(/(?<=["`])Vote\b/g, "Upvote"),
  };
  const [before, dir, screenshotDir] = [
    join(folder, "look-before"),
    join(folder, "look-after"),
    join(folder, "look-pictures"),
  ];
  writeFiles(before, files);
  writeFiles(dir, { ...files, ...edits });
  const earlier: Subject = { dir: before, spec: readAppSpec(before), seed: "bench" };
  const later: Subject = { ...earlier, dir, spec: withRenames(earlier.spec, RENAMES) };
  const { scenarios, blueprint } = later.spec;

  async function timeRun(run: string, work: (prover: Prover) => Promise<unknown>): Promise<number> {
    const remembering = { memory: openProofMemory(settings, dir), run, trusts: () => true, renames: () => RENAMES };
    const prover = openProver({ env: process.env, browser: true, remembering });
    return timed(() => work(prover).finally(() => prover.close()));
  }
  const baseline = await timeRun("build", (prover) => prover.verify(earlier, { screenshotDir }));
  const value = await timeRun("change", async (prover) => {
    const { findings } = await prover.check(later, {
      scenarios: scenarios.map(({ id }) => id),
      files: Object.keys(edits),
      tables: blueprint.tables.map(({ name }) => name),
      routes: blueprint.routes.map(({ id }) => id),
      pagesOnly: true,
      screenshotDir,
    });
    // A check that fails leaves out its costly probes, and would seem quick.
    if (findings[0]) throw new Error(findings[0].message);
    await prover.verify(later, { screenshotDir, previous: earlier });
  });
  return [{ work: "A look's checks on wishboard", value, against: "its verify", baseline, unit: "ms", limit: 0.33 }];
}
