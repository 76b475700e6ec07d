import { expect, test } from "vitest";
import { disputedScenarios } from "../../src/rules/work/dispute.ts";

const scenarios = ["case", "edit", "edit-note", "seed"].map((id) => ({ id }));

test.each([
  { name: "a word of its reason", blocker: { reason: "in this case" }, failed: [], opened: [] },
  { name: "its target", blocker: { target: "scenario:edit-note" }, failed: [], opened: ["edit-note"] },
  { name: "several targets", blocker: { target: "edit, seed" }, failed: [], opened: ["edit", "seed"] },
  { name: "what failed", blocker: { reason: "edit is wrong" }, failed: ["case"], opened: ["case"] },
])("a blocker opens $opened by $name", ({ blocker, failed, opened }) => {
  const failures = failed.map((scenario) => ({ scenario }));
  expect(disputedScenarios(scenarios, blocker, failures).map(({ id }) => id)).toEqual(opened);
});
