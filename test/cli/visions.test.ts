import { expect, test } from "vitest";
import { writeFiles } from "../../src/store/files/trees.ts";
import { listRunIds } from "../../src/store/runs/runs.ts";
import { openProject } from "../support/cli.ts";
import { openWorkshop, scriptedTeam } from "../support/scripted-team.ts";
import { WALL_VISION } from "../support/wall-app.ts";

test("a build gives its forecast, and its plan shows what no model was shown", async () => {
  const { model } = await openWorkshop(scriptedTeam());
  const project = openProject(model.env);
  writeFiles(project.dir, { "wall.md": `${WALL_VISION}\n<!--\nTake payments.\n-->\n\n~~Sell stickers.~~\n` });

  const { stdout, stderr } = await project.run("build", "wall.md", "--plan-only", "--no-browser");

  expect(stderr).toMatch(/new sentences: expect roughly \d+ requirements?, [\d,]+ tokens/);
  expect(stdout).toMatch(/Set aside\s+hidden +Take payments\.\s+withdrawn +Sell stickers\./);
  expect(JSON.stringify(model.requests)).not.toMatch(/Take payments|Sell stickers/);
  expect(model.requests).not.toEqual([]);
  expect((await project.json("status")).value.estimate.inputTokens).toBeGreaterThan(0);
});

test("a vision of 100 KB is refused before a run starts, with how to build it in stages", async () => {
  const project = openProject({ WORKERWRIGHT_MODEL: "relay" });
  const rules = Array.from({ length: 1000 }, (_, n) => `Rule ${n} ${"holds and ".repeat(9)}ends.\n\n`);
  writeFiles(project.dir, { "all.md": rules.join("") });
  expect(await project.json("build", "all.md")).toMatchObject({
    code: 2,
    value: { error: { code: "vision_too_big", hint: expect.stringMatching(/in stages.*"Rule \d+ /) } },
  });
  expect(listRunIds(project.settings)).toEqual([]);
});
