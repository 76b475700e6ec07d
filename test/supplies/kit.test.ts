import { expect, onTestFinished, test } from "vitest";
import { openProver } from "../../src/proof/prover.ts";
import { checkBlueprint } from "../../src/rules/blueprint/gates.ts";
import { diaryApp, notebookApp } from "../support/proof-subjects.ts";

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

test("the second half of a double click in a dialog does not reach the page behind it", async () => {
  const prover = openProver({ env: process.env, browser: true });
  onTestFinished(() => prover.close());
  const listener = 'document.addEventListener("click", ({ detail }) => detail > 1 && form.append("Clicked through"));';
  const app = diaryApp({
    edits: [['onClick(document.querySelector("#burn")', `${listener}\nonClick(document.querySelector("#burn")`]],
  });
  const [{ steps, ...scenario }] = app.spec.scenarios;
  const browser = [
    { goto: "/entries/1" },
    { click: "Burn" },
    { see: { role: "dialog", name: "Burn this entry?" } },
    { see: { role: "dialog", text: "Cancel" } },
    { click: "Cancel", double: true },
    { notSee: "Clicked through" },
  ];
  const [result] = await prover.play(app, [
    { ...scenario, steps: [...steps.slice(0, -1), { browser, pages: ["edit"] }] },
  ]);
  expect([result.status, result.failure]).toEqual(["passed", undefined]);
});
