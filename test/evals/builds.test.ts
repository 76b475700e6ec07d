import { expect, test } from "vitest";
import { measureBuilds, recordedBuilds } from "../../src/evals/builds.ts";
import { findProblems } from "../../src/evals/problems.ts";
import { renderEvals } from "../../src/evals/render.ts";
import { exportRecording } from "../../src/models/recording.ts";
import { readRun } from "../../src/store/runs/runs.ts";
import { cribbingJudge, labels, NO_BASELINE, openProject, signal } from "../support/eval-project.ts";
import { SCRIPTED_SPEC } from "../support/scripted-model.ts";
import { scriptedTeam } from "../support/scripted-team.ts";
import { WALL_VISION } from "../support/wall-app.ts";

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
