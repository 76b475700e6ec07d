import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { call } from "../support/scripted-model.ts";
import { endOf, handIn, openWorkshop, scriptedTeam } from "../support/scripted-team.ts";
import { listStep, pinStep, WALL_VISION } from "../support/wall-app.ts";
import { objectBlueprint, objectFiles } from "../support/wall-object.ts";

const ADD_COLUMN = "ALTER TABLE messages ADD COLUMN stars INTEGER NOT NULL DEFAULT 1;\n";
const STARS = `import { json } from "./factory/http.js";

export const withStars = (Base) =>
  class extends Base {
    stars() {
      return this.ctx.storage.sql.exec("SELECT TOTAL(stars) AS stars FROM messages").one();
    }
  };

/** @type {Handler} */
export const stars = async ({ env }) => json(await env.WALL.getByName("wall").stars());
`;
const starsStep = (stars: number) => ({
  http: "GET /api/stars",
  route: "stars",
  expect: { status: 200, json: { stars } },
});
const [wall] = objectBlueprint.bindings;
const [messages] = objectBlueprint.tables;

const secondVersion = scriptedTeam({
  "plan/1/1": call("submit_plan", {
    requirements: [{ id: "R5", text: "Each message is worth a star.", sentences: ["S5"], proof: "scenario" }],
    tasks: [{ id: "stars", role: "engineer", goal: "Add up the stars.", requirements: ["R5"] }],
  }),
  "blueprint/1/1": call("submit_blueprint", {
    bindings: [{ ...wall, parts: [...wall.parts, "src/stars.js#withStars"] }],
    tables: [{ ...messages, task: "stars", columns: [...messages.columns, "stars INTEGER NOT NULL DEFAULT 1"] }],
    routes: [
      {
        id: "stars",
        method: "GET",
        path: "/api/stars",
        handler: "src/stars.js#stars",
        statuses: [200],
        does: "{stars}",
      },
    ],
    files: [{ path: "src/stars.js", task: "stars", purpose: "Stars" }],
  }),
  "scenarios/1/1": call("submit_scenarios", {
    scenarios: [
      { id: "stars", name: "adds up stars", covers: ["R5"], steps: [pinStep("new"), starsStep(1)] },
      {
        id: "keeps",
        name: "old messages get a star",
        kind: "upgrade",
        covers: ["R5"],
        steps: [pinStep("old"), { upgrade: true }, listStep(["old"]), starsStep(1)],
      },
    ],
  }),
  "stars/1/1": handIn({
    "src/stars.js": STARS,
    "migrations/WALL/0002_stars.sql": `DELETE FROM messages;\n${ADD_COLUMN}`,
  }),
  "stars/1/2": handIn({ "migrations/WALL/0002_stars.sql": ADD_COLUMN }),
});

test("two tasks build one Durable Object, and a change migrates what it holds", async () => {
  const shop = await openWorkshop(
    scriptedTeam({
      "blueprint/1/1": call("submit_blueprint", objectBlueprint),
      "store/1/1": handIn(objectFiles.store),
      "count/1/1": handIn(objectFiles.count),
    }),
  );
  expect(endOf(await shop.build())).toBe("ready");
  expect(shop.asked("engineer/count/1/1")?.prompt).toContain("migrations/WALL/0002_count.sql (new;");

  writeFileSync(join(shop.dir, "wall.md"), `${WALL_VISION}Each message is worth a star.\n`);
  shop.recast(secondVersion);
  expect(endOf(await shop.build())).toBe("ready");
  expect(shop.asked("engineer/stars/1/2")?.results.join()).toMatch(/In an object of WALL: The table messages is gone/);
  expect(shop.read("src/factory/object-migrations.js")).toMatch(/0001_store\.sql.*0002_stars\.sql": `ALTER/s);
});
