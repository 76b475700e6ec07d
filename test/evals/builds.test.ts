import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { measureBuilds, recordedBuilds } from "../../src/evals/builds.ts";
import { findProblems } from "../../src/evals/problems.ts";
import { renderEvals } from "../../src/evals/render.ts";
import { exportRecording } from "../../src/models/recording.ts";
import { openJournal, readRun } from "../../src/store/runs/runs.ts";
import { answerQuestion } from "../../src/workflows/engine/steer.ts";
import { openProject as openCli } from "../support/cli.ts";
import { cribbingJudge, labels, NO_BASELINE, openProject, signal } from "../support/eval-project.ts";
import { call, SCRIPTED_SPEC } from "../support/scripted-model.ts";
import { openWorkshop, scriptedTeam } from "../support/scripted-team.ts";
import { WALL_VISION, wallPlan } from "../support/wall-app.ts";

test("a vision is built live, and its recording replays to the same figures", async () => {
  const team = scriptedTeam();
  const { evaluate, settings, write } = await openProject((request) =>
    labels.has(request.task) ? cribbingJudge(request) : team(request),
  );
  write("vision-docs/wall.md", WALL_VISION);
  const live = await evaluate({ model: SCRIPTED_SPEC, visions: ["vision-docs/wall.md"] });
  expect(live.builds).toMatchObject([{ name: "wall", status: "ready", source: "provider", cause: undefined }]);

  const wall = exportRecording(settings, readRun(settings, live.builds[0]?.run));
  write("evals/recordings/wall.jsonl", wall);
  write("evals/recordings/wall-v2.jsonl", wall);
  write("evals/recordings/judge.jsonl", "");
  write("vision-docs/wall-v2.md", `${WALL_VISION}\nA message can be taken down.\n`);
  const builds = await measureBuilds(settings, recordedBuilds(settings.cwd), {}, signal);
  const { attempts, turns } = live.builds[0] ?? {};
  expect(builds).toMatchObject([
    { name: "wall", status: "ready", source: "replay", attempts, turns },
    { name: "wall-v2" },
  ]);
  expect(findProblems({ scorers: [], calibrations: [], builds }, NO_BASELINE, true)).toMatchObject([
    { code: "build_not_ready", fixture: "wall-v2", message: expect.stringContaining("another vision") },
  ]);

  const baseline = { ...NO_BASELINE, builds: Object.fromEntries(builds.map((build) => [build.name, build])) };
  expect(renderEvals({ ...live, baseline })).toMatch(/wall +provider +ready .*\n +wall \(baseline\) +replay +ready/);
});

test("a replay goes on from the answer that its owner gave, and from no other", async () => {
  const question = { id: "Q1", text: "Who may read?", options: ["Anyone", "Only I"], sentences: ["S1", "S2"] };
  const shop = await openWorkshop(
    scriptedTeam({
      "plan/1/1": call("submit_plan", {
        ...wallPlan,
        questions: [{ ...question, blocks: ["R2"], whyNoDefault: "Privacy." }],
      }),
      "plan/2/1": call("submit_plan", { requirements: [{ ...wallPlan.requirements[1], sentences: ["S2", "A1"] }] }),
    }),
  );
  const { id } = await shop.build({ planOnly: true });
  const journal = openJournal(shop.settings, id);
  answerQuestion(journal, "Q1", "1");
  journal.close();
  await shop.resume(id);

  const project = openCli();
  writeFileSync(join(project.dir, "wall.md"), WALL_VISION);
  const recording = join(project.dir, "wall.jsonl");
  writeFileSync(recording, exportRecording(shop.settings, readRun(shop.settings, id)));
  const order = { vision: "wall.md", model: `replay:${recording}` };
  const [replayed] = await measureBuilds(project.settings, [order], {}, signal);
  // The recording ends with the plan.
  expect(replayed?.cause).toContain("no answer for turn architect/blueprint/1/1");

  const waiting = await project.json("build", "wall.md", "--name", "other", "--model", order.model);
  const overruled = await project.json("answer", waiting.value.id, "Q1", "2");
  expect(overruled.value.cause).toMatchObject({
    code: "replay_diverged",
    message: expect.stringContaining("Q1: Anyone"),
  });
});
