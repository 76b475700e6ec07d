import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fileBlock } from "../../src/domain/prompt.ts";
import { openSuite } from "../../src/proof/suite/drafts.ts";
import { readAppSpec } from "../../src/store/app/spec.ts";
import { call } from "../support/scripted-model.ts";
import { endOf, eventsOf, handIn, openWorkshop, scriptedTeam, writes } from "../support/scripted-team.ts";
import { WALL_VISION, wallFiles } from "../support/wall-app.ts";
import { asFiles, wallSources } from "../support/wall-suite.ts";

const edit = (path: string, old: string, text: string) => ({ path, old, new: text });

test("a suite in JavaScript stays in step with its data through findings, a dispute and a change", async () => {
  const flawed = wallSources["helpers.js"].replace("WALL_KEY", "WAL_KEY").replace("{ count });", "{ total: count });");
  const search = (text: string) => ({ name: "search_files", input: { text } });
  const shop = await openWorkshop(
    scriptedTeam({
      "scenarios/1/1": call("submit_scenarios", { files: asFiles({ ...wallSources, "helpers.js": flawed }) }),
      "scenarios/1/2": call("submit_scenarios", { edits: [edit("helpers.js", "WAL_KEY", "WALL_KEY")] }),
      "count/1/1": { toolCalls: [search("aardvark"), search("zebra"), ...writes(wallFiles.count)] },
      "count/1/2": call("report_blocker", { kind: "scenario_wrong", target: "counts", reason: "There is no total." }),
      "count.ruling-1/1/1": call("submit_scenarios", { edits: [edit("helpers.js", "total: count", "count")] }),
      "count/2/1": handIn(wallFiles.count),
    }),
  );
  const first = await shop.build();
  expect(endOf(first)).toBe("ready");
  expect(
    shop.asked("tester/scenarios/1/2")?.results[0]?.match(/helpers.js:2 < messages.js:\d+.*WAL_KEY/g),
  ).toHaveLength(1);
  expect(shop.asked("judge/scenarios/1/1")?.prompt).toContain("export const pin");
  expect(shop.asked("tester/count.ruling-1/1/1")?.prompt).toContain("total: count");

  const [hidden, shown] =
    first.run.frozen?.hidden[0] === "newest-first" ? ["aardvark", "zebra"] : ["zebra", "aardvark"];
  const seen = shop.model.requests
    .filter(({ role }) => role === "engineer")
    .flatMap((turn) => [turn.prompt, ...turn.results])
    .join();
  expect(first.run.frozen?.hidden).toHaveLength(1);
  expect(seen).toContain(`["${shown}", "second"]`);
  expect(seen).not.toContain(`"${hidden}"`);
  expect(readAppSpec(shop.appDir).sources).toEqual(wallSources);
  expect((await openSuite(readAppSpec(shop.appDir))).origins.size).toBe(7);

  writeFileSync(join(shop.dir, "wall.md"), `${WALL_VISION}A pinned message is answered with its length.\n`);
  const added = `import { list, pin } from "./helpers.js";\nscenario("keeps", "keeps", "R5", () => { upgrade(); list([pin("a").save("json.text")]); });`;
  const messages = wallFiles.store["src/messages.js"].replace("body.text }", "body.text, length: body.text.length }");
  shop.recast(
    scriptedTeam({
      "plan/1/1": call("submit_plan", {
        requirements: [{ id: "R5", text: "A pin tells its length.", sentences: ["S5"], proof: "scenario" }],
        tasks: [{ id: "length", role: "engineer", goal: "Tell the length.", requirements: ["R5"] }],
      }),
      "blueprint/1/1": call("submit_blueprint", {
        files: [{ path: "src/messages.js", task: "length", purpose: "Messages" }],
      }),
      "scenarios/1/1": call("submit_scenarios", {
        files: asFiles({ "upgrade.js": added }),
        edits: [
          edit("helpers.js", "(201, { text })", "(201, { text, length: text.length })"),
          edit("messages.js", "(401)", "(401, {})"),
        ],
      }),
      "scenarios/1/2": call("submit_scenarios", { edits: [edit("messages.js", "(401, {})", "(401)")] }),
      "length/1/1": handIn({ "src/messages.js": messages }),
    }),
  );
  const second = await shop.build();
  expect(endOf(second)).toBe("ready");
  expect(shop.asked("tester/scenarios/1/1")?.prompt).toContain(fileBlock("helpers.js", wallSources["helpers.js"]));
  expect(eventsOf(second, "gate.ran").flatMap(({ findings }) => findings)).toMatchObject([
    { code: "scenario_frozen", scenario: "needs-key" },
  ]);
  expect(second.run.frozen?.changed).toEqual(["newest-first", "newest-again", "counts", "seed"]);
  expect((await openSuite(readAppSpec(shop.appDir))).origins.size).toBe(8);
});
