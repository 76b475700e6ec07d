import { afterAll, expect, test } from "vitest";
import { openProver } from "../../src/proof/prover.ts";
import { readAppSpec } from "../../src/store/app/spec.ts";
import { corpusApp } from "../support/corpus.ts";

const prover = openProver({ env: process.env, browser: false });
afterAll(() => prover.close());

test("an app of the first release gains the later probes with the spec that it has", async () => {
  const dir = corpusApp("shortlinks");
  const { findings, probes, probesNotRun } = await prover.verify({ dir, spec: readAppSpec(dir), seed: "corpus" });

  expect(findings).toEqual([]);
  expect(probesNotRun).toContainEqual(expect.objectContaining({ kind: "lost_page" }));
  expect(probes.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(["fault", "refused_write", "long_value", "growth", "caching"]),
  );
});
