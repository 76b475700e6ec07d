import { expect, onTestFinished, test } from "vitest";
import { openProver } from "../../src/proof/prover.ts";
import { checkBlueprint } from "../../src/rules/blueprint/gates.ts";
import { notebookApp } from "../support/proof-subjects.ts";

test("an app that takes the whole kit passes its scenarios and every probe", async () => {
  const prover = openProver({ env: process.env, browser: true });
  onTestFinished(() => prover.close());
  const app = notebookApp();
  expect(checkBlueprint(app.spec.blueprint, app.spec.plan)).toEqual([]);

  const proof = await prover.verify(app);
  expect(proof.findings.map(({ message }) => message)).toEqual([]);
  expect(proof.scenarios.map(({ status }) => status)).toEqual(app.spec.scenarios.map(() => "passed"));
  expect(proof.probes.map(({ kind }) => kind)).toEqual(
    expect.arrayContaining(["bad_input", "cross_site", "guard", "leak", "markup", "outsider", "race", "restart"]),
  );
});
