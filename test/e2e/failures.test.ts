import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openProject } from "../support/cli.ts";
import { isCalibration, marks } from "../support/scripted-judge.ts";
import { type Script, startScriptedModel } from "../support/scripted-model.ts";
import { scriptedTeam } from "../support/scripted-team.ts";
import { WALL_VISION } from "../support/wall-app.ts";

async function projectWith(script: Script, vision: string | Uint8Array | null = WALL_VISION) {
  const model = await startScriptedModel(script);
  onTestFinished(() => model.close());
  const project = openProject(model.env);
  if (vision !== null) writeFileSync(join(project.dir, "wall.md"), vision);
  return { project, model };
}

test("a model that only talks nonsense ends stuck, with exit 1", async () => {
  const { project, model } = await projectWith(() => ({ text: "Colourless green ideas sleep furiously." }));
  const { code, value } = await project.json("build", "wall.md");

  expect([code, value.status, value.cause.code]).toEqual([1, "stuck", "attempts_spent"]);
  expect(value.next).toContain("resume");
  expect(model.requests.length).toBeLessThan(12);
});

test("a dead provider ends unavailable, with exit 4, spends no attempt, and the run resumes", async () => {
  let dead = true;
  const team = scriptedTeam();
  const { project } = await projectWith((request) =>
    dead ? { status: 503, body: { error: { message: "Down." } } } : team(request),
  );
  const stopped = await project.json("build", "wall.md", "--plan-only");
  expect([stopped.code, stopped.value.status]).toEqual([4, "unavailable"]);

  dead = false;
  const resumed = await project.json("resume");
  expect([resumed.code, resumed.value.status]).toEqual([0, "planned"]);
  expect(resumed.value.jobs).toMatchObject([{ id: "plan", attempts: 1 }]);
});

test("a judge that gives everything top marks is refused before it grades any work", async () => {
  const team = scriptedTeam();
  const { project, model } = await projectWith((request) =>
    request.role === "judge" ? marks(request, 5) : team(request),
  );
  const { code, value } = await project.json("build", "wall.md");

  expect([code, value.cause.code]).toEqual([4, "judge_uncalibrated"]);
  expect(value.cause.message).toContain("plan rubric");
  expect(model.requests.filter(({ role, task }) => role === "judge" && !isCalibration(task))).toEqual([]);
});

test.each([
  { name: "missing", vision: null, cause: /no file|not exist|not found/i },
  { name: "empty", vision: " \n", cause: /empty/i },
  {
    name: "binary",
    vision: Uint8Array.from({ length: 512 }, (_, index) => (index * 7) % 256),
    cause: /not UTF-8 text/,
  },
])("a $name vision exits 2 with its cause, before any spend", async ({ vision, cause }) => {
  const { project, model } = await projectWith(scriptedTeam(), vision);
  const { code, value } = await project.json("build", "wall.md");

  expect(code).toBe(2);
  expect(value.error.message).toMatch(cause);
  expect([model.requests.length, existsSync(project.settings.out)]).toEqual([0, false]);
});

test("with no model set, build says how to set one, names the relay and the demo, and exits 2", async () => {
  const project = openProject();
  writeFileSync(join(project.dir, "wall.md"), WALL_VISION);
  const { code, value } = await project.json("build", "wall.md");

  expect(code).toBe(2);
  for (const word of ["WORKERWRIGHT_MODEL", "relay", "demo"]) expect(value.error.hint).toContain(word);
});
