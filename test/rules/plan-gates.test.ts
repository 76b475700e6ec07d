import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { Plan, Question, Requirement, Task } from "../../src/domain/plan.ts";
import { checkPlan } from "../../src/rules/plan/gates.ts";
import { ancestorsOf, taskCycles, taskOrder } from "../../src/rules/plan/task-graph.ts";

const task = (id: string, dependsOn: string[] = [], requirements = ["R1", "R2"]): Task => ({
  id,
  role: "engineer",
  goal: "Build.",
  requirements,
  dependsOn,
});
const sentences = ["S1", "S2"].map((id) => ({ id, text: "A sentence." }));
const saving: Requirement = { id: "R1", text: "Recipes are saved.", sentences: ["S1"], proof: "scenario" };
const printing: Requirement = { id: "R2", text: "A menu can be printed.", sentences: ["S2"], proof: "scenario" };
const question: Question = {
  id: "Q1",
  text: "Which?",
  options: ["A", "B"],
  sentences: ["S2"],
  blocks: ["R2"],
  whyNoDefault: "Both do harm.",
};
const plan: Plan = {
  summary: "Recipes.",
  requirements: [saving, printing],
  setAside: [],
  assumptions: [],
  questions: [],
  tasks: [task("api")],
  dataLoss: [],
};

test.each<[string, Partial<Plan>, string[]]>([
  ["a sound plan", {}, []],
  ["two tasks with one id", { tasks: [task("api"), task("api")] }, ["duplicate_id"]],
  ["an unknown requirement", { tasks: [task("api", [], ["R1", "R2", "R9"])] }, ["unknown_requirement"]],
  ["an unknown dependency", { tasks: [task("api", ["base"])] }, ["unknown_dependency"]],
  ["a task that waits for itself", { tasks: [task("api", ["api"])] }, ["dependency_cycle"]],
  ["twelve tasks", { tasks: Array.from({ length: 12 }, (_, n) => task(`t${n}`)) }, []],
  ["thirteen tasks", { tasks: Array.from({ length: 13 }, (_, n) => task(`t${n}`)) }, ["too_many_tasks"]],
  [
    "reserved ids",
    { tasks: [task("plan"), task("exemplar-a"), task("planner")] },
    ["reserved_task_id", "reserved_task_id"],
  ],
  ["groundwork that others build on", { tasks: [task("base", [], []), task("api", ["base"])] }, []],
  ["a task that serves nothing", { tasks: [task("api"), task("tests", ["api"], [])] }, ["task_without_purpose"]],
  [
    "nothing to build",
    { requirements: [saving, printing].map((each) => ({ ...each, proof: "manual" })), tasks: [] },
    ["no_tasks"],
  ],
  ["a blocked requirement with no task yet", { questions: [question], tasks: [task("api", [], ["R1"])] }, []],
  ["one option given twice", { questions: [{ ...question, options: ["A", "a"] }] }, ["question_not_blocking"]],
  ["a question with no reason", { questions: [{ ...question, whyNoDefault: " " }] }, ["question_not_blocking"]],
  ["data loss in a new app", { dataLoss: [{ what: "menus", sentences: ["S2"] }] }, ["data_loss_in_new_app"]],
])("a first plan with %s", (_, changes, expected) => {
  expect(checkPlan({ ...plan, ...changes }, sentences).map(({ code }) => code)).toEqual(expected);
});

describe("a change in which S2 gave way to S3", () => {
  const edited = ["S1", "S3"].map((id) => ({ id, text: "A sentence." }));
  const now = (id: string, text: string): Requirement => ({ id, text, sentences: ["S3"], proof: "scenario" });
  const only = (id: string): Task[] => [task("change", [], [id])];

  test.each<[string, Partial<Plan>, string[]]>([
    ["only the citation follows", { requirements: [saving, now("R2", printing.text)], tasks: [] }, []],
    [
      "a reworded requirement keeps its id",
      { requirements: [saving, now("R2", "Printing shows prices.")], tasks: only("R2") },
      [],
    ],
    ["a new one takes a new id", { requirements: [saving, now("R3", "Cooks sign in.")], tasks: only("R3") }, []],
    [
      "a task only removes",
      {
        requirements: [saving],
        setAside: [{ sentences: ["S3"], reason: "asks_nothing" }],
        tasks: [task("drop", [], [])],
      },
      [],
    ],
    [
      "a new one has no task",
      { requirements: [saving, now("R3", "Cooks sign in.")], tasks: [] },
      ["requirement_without_task"],
    ],
    [
      "a new one takes the old id",
      { requirements: [saving, now("R2", "Cooks sign in.")], tasks: only("R2") },
      ["requirement_id_reused"],
    ],
    [
      "a kept one is renumbered",
      { requirements: [{ ...saving, id: "R4" }, now("R2", printing.text)], tasks: only("R4") },
      ["requirement_renumbered"],
    ],
    ["the gone sentence is still cited", { tasks: [] }, ["unknown_sentence", "sentence_unaccounted"]],
  ])("%s", (_, changes, expected) => {
    expect(checkPlan({ ...plan, ...changes }, edited, plan).map(({ code }) => code)).toEqual(expected);
  });
});

test("a cycle is named in the order of its waiting, without the tasks outside it", () => {
  const tasks = [task("page", ["a"]), task("a", ["c"]), task("b", ["a"]), task("c", ["b"])];
  expect(checkPlan({ ...plan, tasks }, sentences)).toMatchObject([
    { message: expect.stringContaining(": a -> c -> b -> a.") },
  ]);
});

test("tasks keep the plan's order where their dependencies allow", () => {
  const tasks = [task("page", ["api"]), task("mail"), task("api", ["base"]), task("base")];
  expect(taskOrder({ tasks }).map(({ id }) => id)).toEqual(["mail", "base", "api", "page"]);
  expect(ancestorsOf({ tasks }, "page")).toEqual(["base", "api"]);
  expect(ancestorsOf({ tasks }, "repair-1-engineer")).toEqual([]);
});

test("any graph has either a real cycle or an order that respects every dependency", async () => {
  const ids = ["a", "b", "c", "d", "e"];
  const graphs = fc.array(fc.subarray(ids, { maxLength: 1 }), { minLength: 10, maxLength: 10 });
  await fc.assert(
    fc.property(graphs, (edges) => {
      const tasks = ids.map((id, index) => task(id, edges.slice(index * 2, index * 2 + 2).flat()));
      const [cycle] = taskCycles({ tasks });
      const waits = (from?: string, to = "") => tasks.find(({ id }) => id === from)?.dependsOn.includes(to);
      if (cycle) return cycle[0] === cycle.at(-1) && cycle.slice(1).every((id, index) => waits(cycle[index], id));
      const order = taskOrder({ tasks }).map(({ id }) => id);
      return tasks.every(({ id, dependsOn }) => dependsOn.every((other) => order.indexOf(other) < order.indexOf(id)));
    }),
    { seed: 3, numRuns: 300 },
  );
});
