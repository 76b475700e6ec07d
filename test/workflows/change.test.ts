import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readFolder } from "../../src/store/files/trees.ts";
import { readRun } from "../../src/store/runs/runs.ts";
import { startRewind } from "../../src/workflows/engine/start.ts";
import { call } from "../support/scripted-model.ts";
import { endOf, eventsOf, handIn, openWorkshop, scriptedTeam, writes } from "../support/scripted-team.ts";
import { SECOND_VISION, secondPlan, secondVersion, withLatest } from "../support/second-wall.ts";
import { wallFiles } from "../support/wall-app.ts";

type Shop = Awaited<ReturnType<typeof openWorkshop>>;

const edit = (shop: Shop, path: string, from: string, to: string) =>
  writeFileSync(join(shop.appDir, path), shop.read(path).replace(from, to));
const git = (shop: Shop, ...args: string[]) =>
  execFileSync("git", ["-c", "user.name=Owner", "-c", "user.email=owner@example.com", ...args], {
    cwd: shop.appDir,
    encoding: "utf8",
  });

const HAND_LINE = "// Mine: the wall is for kind words.\n";

test("a change keeps old scenarios, hand edits and untouched files, on a clone with no run history", async () => {
  const shop = await openWorkshop(scriptedTeam());
  expect(endOf(await shop.build())).toBe("ready");
  rmSync(shop.settings.home, { recursive: true });

  const asked = shop.model.requests.length;
  const head = git(shop, "rev-parse", "HEAD");
  expect(endOf(await shop.build())).toBe("ready");
  expect([shop.model.requests.length, git(shop, "rev-parse", "HEAD")]).toEqual([asked, head]);

  edit(shop, "public/index.html", "</h1>", "</h1><p>Be kind.</p>");
  git(shop, "commit", "-qam", "Ask for kindness");
  edit(shop, "src/messages.js", "export async function pin", `${HAND_LINE}export async function pin`);
  edit(shop, "wrangler.jsonc", '"main"', '"logpush": true,\n  "main"');
  edit(shop, ".gitignore", "\n", "\nbackup.sql\n");
  writeFileSync(join(shop.appDir, "backup.sql"), "-- Not for git.\n");
  const mine = shop.read("src/messages.js");
  const before = readFolder(shop.appDir);

  writeFileSync(join(shop.dir, "other.md"), SECOND_VISION);
  expect(() => shop.build({ vision: "other.md", name: "Wall" })).toThrow(/cannot name an app/);
  shop.recast(secondVersion({ "plan/1/1": call("submit_plan", { ...secondPlan, summary: "Another plan." }) }));
  const abandoned = await shop.build({ vision: "other.md", name: "wall", planOnly: true });
  shop.recast(secondVersion({ "latest/2": { text: "I give up." }, "latest/3": { text: "I give up." } }));
  const failed = await shop.build({ vision: "other.md", name: "wall" });
  expect(endOf(failed)).toMatch(/^stuck: no_progress/);
  expect(readFolder(shop.appDir)).toEqual(before);
  const architect = shop.asked("architect/blueprint/1/1");
  expect(architect?.prompt).toMatch(/src\/messages\.js \(\d+ lines; exports pin list/);
  expect(architect?.tools.map(({ name }) => name)).toContain("read_file");
  expect(shop.asked("tester/scenarios/1/2")?.results[0]).toMatch(/scenario_frozen.*needs-key/);

  edit(shop, "public/index.html", "Be kind.", "Be very kind.");
  shop.recast(
    secondVersion({
      "latest/4/1": { toolCalls: writes({ "src/messages.js": withLatest(wallFiles.store["src/messages.js"]) }) },
      "latest/4/2": handIn({ "src/messages.js": withLatest(mine) }),
    }),
  );
  const record = await shop.resume(failed.id);
  expect(endOf(record)).toBe("ready");

  expect(eventsOf(record, "action.refused")[0]?.finding.message).toContain(HAND_LINE.trim());
  expect(shop.read("src/messages.js")).toBe(withLatest(mine));
  expect(shop.read("public/index.html")).toContain("Be very kind.");
  expect(shop.read("wrangler.jsonc")).toMatch(/"logpush": true.*"CACHE"/s);
  const after = readFolder(shop.appDir);
  expect(after["src/auth.js"]).toEqual(before["src/auth.js"]);
  expect(Object.keys(after)).not.toContain("src/count.js");
  expect(Object.keys(after)).not.toContain("spec/scenarios/counts.json");
  expect(record.run.frozen).toMatchObject({ changed: ["smoke"], retired: ["counts"] });
  expect(record.run.releases.at(-1)?.scenarios).toContainEqual({ id: "keeps", status: "passed" });
  expect(eventsOf(record, "check.ran").at(-1)?.scenarios).toContainEqual({ id: "keeps", status: "passed" });
  expect(git(shop, "log", "--format=%s")).toContain("Ask for kindness");
  expect(git(shop, "status", "--porcelain")).toBe("");
  expect([shop.read("backup.sql"), git(shop, "log", "--all", "--", "backup.sql")]).toEqual(["-- Not for git.\n", ""]);

  const overtaken = await shop.drive(startRewind(shop.settings, abandoned.id, "latest"));
  expect(endOf(overtaken)).toMatch(/^stuck: app_moved_on/);
  expect(readFolder(shop.appDir)).toEqual(after);
});

test("a rewind redoes a task and its dependents, keeps a hand edit and leaves the first run whole", async () => {
  const shop = await openWorkshop(scriptedTeam());
  const first = await shop.build();
  edit(shop, "public/index.html", "<h1>The wall</h1>", "<h1>The wall, ours</h1>");
  const recount = wallFiles.count["src/count.js"].replace("COUNT(*)", "COUNT(id)");
  shop.recast(scriptedTeam({ "count/1/1": handIn({ "src/count.js": recount }) }));
  const asked = shop.model.requests.length;

  expect(() => startRewind(shop.settings, first.id, "nothing")).toThrow(/has no task nothing/);
  const second = await shop.drive(startRewind(shop.settings, first.id, "count"));

  expect(endOf(second)).toBe("ready");
  expect(shop.model.requests.slice(asked).map(({ key }) => key)).toEqual([
    "engineer/count/1/1",
    "judge/count/1/1",
    "tester/review-1/1/1",
  ]);
  expect(shop.read("src/count.js")).toBe(recount);
  expect(shop.read("public/index.html")).toContain("The wall, ours");
  expect(readRun(shop.settings, first.id).events).toEqual(first.events);
});

test("a hand edit to the very lines that a task changed is reported, and the folder is left alone", async () => {
  const shop = await openWorkshop(scriptedTeam());
  await shop.build();
  const line = "  return json({ text: body.text }, 201);";
  writeFileSync(join(shop.dir, "wall.md"), SECOND_VISION);
  shop.recast(
    secondVersion({
      "latest/2/1": () => {
        edit(shop, "src/messages.js", line, `${line} // mine`);
        return handIn({
          "src/messages.js": withLatest(wallFiles.store["src/messages.js"]).replace(line, `${line} // theirs`),
        });
      },
    }),
  );
  expect(endOf(await shop.build())).toMatch(/^stuck: hand_edit_clash: .*src\/messages\.js/);
  expect(shop.read("src/messages.js")).toBe(wallFiles.store["src/messages.js"].replace(line, `${line} // mine`));
});

test("an unchanged vision whose app was broken by hand asks no model, and its repair is held to the scenarios", async () => {
  const shop = await openWorkshop(scriptedTeam());
  await shop.build();
  edit(shop, "src/count.js", "COUNT(*)", "COUNT(*) + 1");
  const asked = shop.model.requests.length;
  const stuck = await shop.build();
  expect([endOf(stuck), shop.model.requests.length]).toEqual([expect.stringMatching(/^stuck: app_fails/), asked]);

  const mended = shop
    .read("src/count.js")
    .replace(
      "export async function count({ env }) {",
      "export async function count({ env }) {\n  return json(await env.DB.prepare('SELECT COUNT(id) AS count FROM messages').first());",
    );
  shop.recast(
    scriptedTeam({
      "repair-1-engineer/1/1": call("check"),
      "repair-1-engineer/1/2": handIn({ "src/count.js": mended }),
    }),
  );
  expect(endOf(await shop.resume(stuck.id))).toBe("ready");
  expect(shop.asked("engineer/repair-1-engineer/1/2")?.results[0]).toMatch(/check failed.*counts/s);
});

test("a repair under an unchanged vision cannot destroy data with a migration", async () => {
  const shop = await openWorkshop(scriptedTeam());
  await shop.build();
  edit(shop, "src/count.js", "COUNT(*)", "COUNT(*) + 1");
  const stuck = await shop.build();

  const migration = "migrations/0002_repair_1_engineer.sql";
  const mended = `${wallFiles.count["src/count.js"]}\n${shop
    .read("src/count.js")
    .replace(/^import.*/, "")
    .replace("function count", "function plusOne")}`;
  shop.recast(
    scriptedTeam({
      "repair-1-engineer/1/1": handIn({ "src/count.js": mended, [migration]: "DELETE FROM messages;\n" }),
      "repair-1-engineer/1/2": handIn({ [migration]: "CREATE INDEX by_text ON messages (text);\n" }),
    }),
  );
  const record = await shop.resume(stuck.id);
  expect(endOf(record)).toBe("ready");
  expect(shop.asked("engineer/repair-1-engineer/1/2")?.results.join()).toContain("[data_lost]");
  expect(shop.read(migration)).not.toContain("DELETE");
});
