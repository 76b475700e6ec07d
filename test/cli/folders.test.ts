import { execFile } from "node:child_process";
import { readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { packagePath } from "../../src/domain/package-root.ts";
import { staticChecks } from "../../src/proof/static-checks.ts";
import { readAppSpec } from "../../src/store/app/spec.ts";
import { writeFiles } from "../../src/store/files/trees.ts";
import { openProject } from "../support/cli.ts";
import { startLoopbackServer } from "../support/loopback-server.ts";
import { commitAll, copyReleasedWall, editFile, gitAsOwner } from "../support/owner.ts";
import { WALL_VISION } from "../support/wall-app.ts";

test("a released app verifies in a clone with CRLF line ends, behind a proxy that exempts nothing", async () => {
  const { dir, env } = openProject();
  copyReleasedWall(join(dir, "origin"));
  commitAll(join(dir, "origin"));
  gitAsOwner(dir, "-c", "core.autocrlf=true", "clone", "-q", "origin", "wall");
  expect(readFileSync(join(dir, "wall/src/index.js"), "utf8")).toContain("\r\n");
  const proxy = await startLoopbackServer(() => ({ status: 502 }));
  onTestFinished(proxy.close);

  // Node reads its proxy settings as it starts, so this needs a process of its own.
  const bare = Object.fromEntries(Object.entries(env).filter(([name]) => !/_proxy$/i.test(name)));
  const { stdout } = await promisify(execFile)(
    process.execPath,
    [packagePath("bin", "workerwright.js"), "verify", "wall", "--no-browser", "--json"],
    { cwd: dir, env: { ...bare, HTTP_PROXY: proxy.url, NODE_USE_ENV_PROXY: "1" } },
  );
  expect(JSON.parse(stdout)).toMatchObject({ passed: true, findings: [] });
  expect(proxy.received).toEqual([]);
});

test("a renamed source file is told what to update, and passes once that is done", async () => {
  const { dir } = openProject();
  copyReleasedWall(dir);
  renameSync(join(dir, "src/count.js"), join(dir, "src/tally.js"));
  editFile(dir, "src/index.js", "./count.js", "./tally.js");
  const check = () => staticChecks(dir, readAppSpec(dir).blueprint, "all");

  expect(await check()).toMatchObject([
    {
      code: "file_missing",
      message: expect.stringContaining("renamed to src/tally.js"),
      hint: expect.stringContaining("spec/blueprint.json"),
    },
  ]);
  editFile(dir, "spec/blueprint.json", /src\/count\.js/g, "src/tally.js");
  expect(await check()).toEqual([]);
});

test.each([
  ["wrangler.jsonc", '{ "name": "shop", "main": "src/index.ts", "compatibility_date": "2025-01-01" }'],
  ["wrangler.toml", 'name = "shop"\nmain = "src/index.ts"\n'],
])("a Worker that we did not build, with a %s, is told so by every command", async (name, config) => {
  const project = openProject({ WORKERWRIGHT_MODEL: "relay" });
  const worker = { [name]: config, "src/index.ts": 'import { Hono } from "hono";\nexport default new Hono<{}>();\n' };
  writeFiles(join(project.settings.out, "shop"), worker);
  writeFiles(join(project.dir, "api"), worker);
  writeFiles(project.dir, { "shop.md": WALL_VISION });

  const commands = [
    ["verify", "api"],
    ["preview", "api"],
    ["deploy", "shop", "--env", "staging"],
    ["build", "shop.md"],
  ];
  for (const command of commands) {
    expect(await project.json(...command)).toMatchObject({
      code: 2,
      value: { error: { message: expect.stringContaining("a Worker that Workerwright did not build") } },
    });
  }
});
