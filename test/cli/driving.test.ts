import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { openProject, PATIENTLY } from "../support/cli.ts";
import { call, startScriptedModel } from "../support/scripted-model.ts";
import { scriptedTeam } from "../support/scripted-team.ts";
import { WALL_VISION, wallPlan } from "../support/wall-app.ts";

function projectWithVision(env?: NodeJS.ProcessEnv) {
  const project = openProject(env);
  writeFileSync(join(project.dir, "wall.md"), WALL_VISION);
  return project;
}

const question = (id: string) => ({
  id,
  text: `Who may read the wall (${id})?`,
  options: ["Anyone", "Members"],
  sentences: ["S2"],
  blocks: ["R2"],
  whyNoDefault: "Private messages could be shown.",
});

/** A scripted planner that asks its questions, and plans once they are answered. */
async function projectWithQuestions(...ids: string[]) {
  const team = scriptedTeam();
  const model = await startScriptedModel((request) => {
    if (request.role !== "planner") return team(request);
    if (request.attempt === 1) return call("submit_plan", { ...wallPlan, questions: ids.map(question) });
    const sentences = ids.map((_, index) => `A${index + 1}`);
    return call("submit_plan", { ...wallPlan, questions: [], setAside: [{ sentences, reason: "asks_nothing" }] });
  });
  onTestFinished(() => model.close());
  return projectWithVision(model.env);
}

test.each([[[]], [["--detach"]]])("build %j with no model exits 2 and leaves no run", async (flags) => {
  const { json } = projectWithVision();
  expect(await json("build", "wall.md", ...flags)).toMatchObject({
    code: 2,
    value: { error: { code: "model_not_set" } },
  });
  expect((await json("runs")).value).toEqual([]);
});

test("a detached run is locked from the start, takes relay answers, and is cancelled from here", async () => {
  const { json, start, settings } = projectWithVision();
  const { code, value: run } = await json("build", "wall.md", "--model", "relay", "--detach");
  try {
    expect([code, run.status, run.next]).toEqual([0, "running", `workerwright turn next ${run.id}`]);
    expect((await json("resume")).value.error.code).toBe("run_busy");
    expect((await json("build", "wall.md", "--model", "relay")).value.error.code).toBe("app_busy");
    expect(readdirSync(join(settings.home, "runs", run.id)).join()).toMatch(/driver-\d+\.log/);

    await vi.waitFor(
      async () => expect((await json("turn", "next", "--role", "planner")).value.turn?.key).toBe("planner/plan/1/1"),
      PATIENTLY,
    );
    const stdin = JSON.stringify(call("submit_plan", wallPlan));
    await start(["turn", "answer", run.id, "planner/plan/1/1", "--file", "-", "--agent", "ada"], { stdin }).finished;
    await vi.waitFor(
      async () => expect((await json("log", "--type", "turn.answered")).value.agent).toBe("ada"),
      PATIENTLY,
    );
  } finally {
    expect(await json("cancel")).toMatchObject({ code: 0, value: { status: "cancelled" } });
  }
  expect((await json("record", run.id, "--out", "kept/wall.jsonl")).value.turns).toBe(1);
});

test("Ctrl-C leaves a run interrupted", async () => {
  const { json, start } = projectWithVision();
  const building = start(["build", "wall.md", "--model", "relay"]);
  await vi.waitFor(() => expect(building.stderr()).toContain("waiting for the relay: planner/plan/1/1"), PATIENTLY);
  building.pressCtrlC();
  expect(await building.finished).toMatchObject({ code: 130, stdout: expect.stringContaining("workerwright resume") });
  expect((await json("status")).value.status).toBe("interrupted");
});

test("a run waits for every answer, and the last one drives it on", async () => {
  const { json, run } = await projectWithQuestions("Q1", "Q2");
  const { code, value } = await json("build", "wall.md", "--plan-only");
  expect([code, value.next]).toEqual([3, `workerwright answer ${value.id} Q1 "your answer"`]);
  expect((await json("resume")).code).toBe(3);
  expect((await json("answer", value.id, "Q7", "what")).code).toBe(2);
  expect(await json("answer", value.id, "Q1", "1")).toMatchObject({ code: 3, value: { questions: [{ id: "Q2" }] } });
  const planned = await run("answer", value.id, "Q2", "only", "members");
  expect(planned.code).toBe(0);
  expect(planned.stdout).toMatch(/Requirements.*R1.*Assumptions.*kept for ever.*Tasks.*store/s);
});

test("at a terminal, a build asks its question there and goes on", async () => {
  const { json, start } = await projectWithQuestions("Q1");
  const building = start(["build", "wall.md", "--plan-only"], { terminal: true });
  await vi.waitFor(() => expect(building.stderr()).toContain("Type a number"), PATIENTLY);
  building.stdin.write("2\n");
  expect(await building.finished).toMatchObject({ code: 0, stdout: expect.stringContaining("wall is planned") });
  expect((await json("log", "--type", "question.answered")).value.text).toBe("Members");
});
