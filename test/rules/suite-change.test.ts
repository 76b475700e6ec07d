import { expect, test } from "vitest";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import { checkFrozen, openToChange, overruled } from "../../src/rules/scenario/suite-change.ts";
import { wallBlueprint, wallPlan, wallScenarios } from "../support/wall-app.ts";

const previous = {
  plan: wallPlan,
  blueprint: blueprintSchema.parse(wallBlueprint),
  scenarios: wallScenarios.map((one) => scenarioSchema.parse(one)),
};
const [r1, r2, r3, r4] = wallPlan.requirements;
const plan = {
  ...wallPlan,
  requirements: [
    r1,
    r2,
    { ...r3, text: "The count is private." },
    r4,
    { ...r2, id: "R5", text: "Messages show their time." },
  ],
};

test.each([
  { name: "changes with its own requirement", id: "counts", covers: ["R3"], refused: false },
  { name: "goes with its own requirement", id: "counts", covers: null, refused: false },
  { name: "changes by naming the new requirement", id: "newest-first", covers: ["R2", "R5"], refused: false },
  { name: "changes for no requirement", id: "newest-first", covers: ["R2"], refused: true },
  { name: "trades its requirement for the new one", id: "newest-first", covers: ["R5"], refused: true },
  { name: "goes while its requirement stays", id: "newest-first", covers: null, refused: true },
])("an old scenario that $name is refused: $refused", ({ id, covers, refused }) => {
  const scenarios = previous.scenarios.flatMap((old) =>
    old.id !== id ? [old] : covers ? [{ ...old, name: "changed", covers }] : [],
  );
  const next = { ...previous, plan, scenarios };
  const findings = checkFrozen({ ...previous, origins: new Map() }, scenarios, [
    ...openToChange(previous, next),
    ...overruled(previous, next),
  ]);
  expect(findings.map(({ scenario }) => scenario)).toEqual(refused ? [id] : []);
});
