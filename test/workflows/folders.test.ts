import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createSandbox } from "../../src/cloudflare/sandbox/sandbox.ts";
import { readFolder, writeFiles } from "../../src/store/files/trees.ts";
import { openProject } from "../support/cli.ts";
import { commitAll, copyReleasedWall, editFile, gitAsOwner } from "../support/owner.ts";
import { endOf, eventsOf, handIn, openWorkshop, scriptedTeam, writes } from "../support/scripted-team.ts";
import { SECOND_VISION, secondVersion, withLatest } from "../support/second-wall.ts";
import { WALL_VISION, wallFiles } from "../support/wall-app.ts";

const HAND_LINE = "// Mine: the wall is for kind words.\n";
const PING = '{ method: "GET", path: "/ping", handler: () => new Response("pong") }';

test("an app in a larger repository is changed as a plain folder, and only the owner's lines are guarded", async () => {
  const shop = await openWorkshop(scriptedTeam());
  copyReleasedWall(shop.appDir);
  commitAll(shop.dir);
  expect(endOf(await shop.build())).toBe("ready");

  // As in a fresh clone: nothing is left but what the owner committed.
  editFile(shop.appDir, "src/messages.js", "export async function pin", `${HAND_LINE}export async function pin`);
  commitAll(shop.dir);
  gitAsOwner(shop.dir, "clean", "-fdxq");
  const mine = shop.read("src/messages.js");
  writeFileSync(join(shop.dir, "wall.md"), SECOND_VISION);
  gitAsOwner(shop.dir, "add", "wall.md");
  const outer = () => [readFileSync(join(shop.dir, ".git/index")), gitAsOwner(shop.dir, "for-each-ref")];
  const before = outer();

  const reworded = (source: string) => withLatest(source).replace("body.text }, 201", 'body["text"] }, 201');
  shop.recast(
    secondVersion({
      "latest/2/1": { toolCalls: writes({ "src/messages.js": reworded(wallFiles.store["src/messages.js"]) }) },
      "latest/2/2": handIn({ "src/messages.js": reworded(mine) }),
    }),
  );
  const record = await shop.build();

  expect(endOf(record)).toBe("ready");
  expect(record.run.folder?.handLines).toEqual({ "src/messages.js": [HAND_LINE.trim()] });
  expect(eventsOf(record, "action.refused").map(({ finding }) => finding.code)).toEqual(["hand_edit_dropped"]);
  expect(shop.read("src/messages.js")).toBe(reworded(mine));
  expect(existsSync(join(shop.appDir, ".git"))).toBe(false);
  expect(outer()).toEqual(before);
  expect(gitAsOwner(shop.dir, "status", "--porcelain", "-uall")).not.toMatch(/\.workerwright|\.lock/);
});

test("a route added to the generated entry stops the build, and is served from the owner's own file", async () => {
  const shop = await openWorkshop(scriptedTeam());
  copyReleasedWall(shop.appDir);
  editFile(shop.appDir, "src/index.js", "routes: [\n", `routes: [\n      ${PING},\n`);
  commitAll(shop.appDir);
  const before = readFolder(shop.appDir);
  writeFileSync(join(shop.dir, "wall.md"), SECOND_VISION);

  const stopped = await shop.build();
  expect(endOf(stopped)).toMatch(/^stuck: generated_file_edited: src\/index\.js .*"\/ping"/);
  expect(stopped.run.cause?.hint).toContain("src/own-routes.js");
  expect([shop.model.requests, readFolder(shop.appDir)]).toEqual([[], before]);

  rmSync(join(shop.appDir, "src/index.js"));
  writeFiles(shop.appDir, { "src/own-routes.js": `export default [${PING}];\n` });
  writeFileSync(join(shop.dir, "wall.md"), WALL_VISION);
  expect(endOf(await shop.build())).toBe("ready");
  const sandbox = createSandbox();
  onTestFinished(() => sandbox.close());
  const world = await (await sandbox.load(shop.appDir)).open({ secrets: {} });
  expect([await (await fetch(`${world.url}/ping`)).text(), shop.model.requests]).toEqual(["pong", []]);
});

test("a first build follows its project to a new folder, and its app is restored from the log when deleted", async () => {
  const shop = await openWorkshop(scriptedTeam());
  const first = openProject(shop.model.env);
  writeFileSync(join(first.dir, "wall.md"), WALL_VISION);
  expect((await first.json("build", "wall.md", "--plan-only", "--no-browser")).value.status).toBe("planned");
  const moved = openProject(shop.model.env);
  rmSync(moved.dir, { recursive: true });
  renameSync(first.dir, moved.dir);
  const appDir = join(moved.settings.out, "wall");

  shop.recast(
    scriptedTeam({
      "count/1/1": () => {
        rmSync(appDir, { recursive: true });
        return handIn(wallFiles.count);
      },
    }),
  );
  expect((await moved.json("resume", "wall")).value).toMatchObject({
    status: "unavailable",
    cause: { code: "folder_missing" },
    appDir,
  });
  expect((await moved.json("resume")).value).toMatchObject({ status: "ready", cause: null });
  const keys = shop.model.requests.map(({ key }) => key);
  expect(keys).toEqual([...new Set(keys)]);
  expect(existsSync(first.dir)).toBe(false);

  const built = readFolder(appDir);
  rmSync(appDir, { recursive: true });
  expect((await moved.json("status", "wall")).value).toMatchObject({
    cause: { code: "folder_missing" },
    next: expect.stringContaining("resume"),
  });
  expect((await moved.json("resume")).value).toMatchObject({ cause: null, next: expect.stringContaining("preview") });
  expect(readFolder(appDir)).toEqual(built);
});

test.each([
  {
    what: "the app is deleted",
    meddle: (dir: string) => rmSync(dir, { recursive: true }),
    end: /^unavailable: folder_missing/,
  },
  {
    what: "the blueprint is edited",
    meddle: (dir: string) => editFile(dir, "spec/blueprint.json", "2000", "3000"),
    end: /^stuck: hand_edit_clash: spec\/blueprint\.json/,
  },
])("a change that resumes after $what says so before any turn", async ({ meddle, end }) => {
  const shop = await openWorkshop(secondVersion({}));
  copyReleasedWall(shop.appDir);
  writeFileSync(join(shop.dir, "wall.md"), SECOND_VISION);
  const planned = await shop.build({ planOnly: true });
  const asked = shop.model.requests.length;
  meddle(shop.appDir);
  expect(endOf(await shop.resume(planned.id))).toMatch(end);
  expect(shop.model.requests).toHaveLength(asked);
});
