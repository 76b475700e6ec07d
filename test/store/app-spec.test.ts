import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { planSchema } from "../../src/domain/plan.ts";
import { scenarioSchema } from "../../src/domain/scenario.ts";
import type { AppSpec } from "../../src/domain/spec.ts";
import { readAppSpec, specFiles } from "../../src/store/app/spec.ts";
import { writeFiles } from "../../src/store/files/trees.ts";
import { failsWith, scratch } from "./support.ts";

const steps = [{ http: "GET /", route: "home", expect: { status: 200, text: "e\u0301" } }];
const spec: AppSpec = {
  app: "recipes",
  vision: {
    path: "v.md",
    text: "Hi.\n",
    specs: [],
    policy: "",
    digest: "d",
    sentences: [{ id: "S1", text: "Hi." }],
    lastSentence: 1,
  },
  plan: planSchema.parse({
    summary: "Greets",
    requirements: [{ id: "R1", text: "Hi", sentences: ["S1"], proof: "scenario" }],
    tasks: [],
  }),
  blueprint: blueprintSchema.parse({ files: [{ path: "src/a.js", task: "api", purpose: "Greets" }] }),
  scenarios: ["zulu", "alpha"].map((id) => scenarioSchema.parse({ id, name: id, steps })),
  amendments: [],
  review: [{ subject: "R1", verdict: "holds", reason: "It greets", evidence: [] }],
  classMigrations: [{ tag: "v1", new_sqlite_classes: ["Room"] }],
};

test("a spec is read back as it was written, and a missing part is noticed", () => {
  const dir = scratch();
  expect(() => readAppSpec(dir)).toThrow(failsWith("app_not_found"));
  writeFiles(dir, specFiles(spec));
  expect(readAppSpec(dir)).toEqual(spec);
  rmSync(join(dir, "spec/scenarios/zulu.json"));
  expect(() => readAppSpec(dir)).toThrow(failsWith("spec_damaged"));
});

test.each([
  ["spec/plan.json", "{", "spec_damaged"],
  ["spec/blueprint.json", "{}", "spec_damaged"],
  ["spec/app.json", '{"format": 3}', "spec_too_new"],
])("%s holding %s is refused", (path, content, code) => {
  const dir = scratch();
  writeFiles(dir, { ...specFiles(spec), [path]: content });
  expect(() => readAppSpec(dir)).toThrow(failsWith(code));
});
