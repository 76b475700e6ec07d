import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { packagePath } from "../../src/domain/package-root.ts";
import { writeFiles } from "../../src/store/files/trees.ts";
import { scratch, startProcess } from "../store/support.ts";

const MAIN = `export async function main(argv) {
  process.on("SIGTERM", () => process.exit(7));
  console.log(JSON.stringify({ argv, version: process.version, offline: process.env.MASTRA_OFFLINE }));
  if (argv[0] === "wait") await new Promise(() => setInterval(() => {}, 1000));
  return 3;
}`;

const lockfile = (version: string): string => JSON.stringify({ packages: { "node_modules/dep": { version } } });

/** The real launcher around a stand-in command line. `old.cjs` makes the first process take itself for Node 20. */
function copyOfLauncher(files: Record<string, string> = {}) {
  const root = scratch();
  cpSync(packagePath("bin"), join(root, "bin"), { recursive: true });
  writeFiles(root, {
    "package.json": '{"type": "module"}',
    "package-lock.json": lockfile("1.0.0"),
    "node_modules/.package-lock.json": lockfile("1.0.0"),
    "src/surfaces/cli/main.ts": MAIN,
    "old.cjs": 'Object.defineProperty(process, "version", { value: "v20.0.0" }); delete process.execve;',
    ...files,
  });
  const env = { HOME: root, PATH: join(root, "path") };
  const asOldNode = (...args: string[]) => ["-r", join(root, "old.cjs"), join(root, "bin/workerwright.js"), ...args];
  const linkNode = (path: string) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    symlinkSync(process.execPath, join(root, path));
  };
  const run = (args: string[]) => spawnSync(process.execPath, args, { env, encoding: "utf8" });
  return { root, env, asOldNode, linkNode, run };
}

describe.skipIf(process.platform === "win32")("the launcher", () => {
  test("makes `npm start` the demo, and installs nothing when node_modules satisfies the lockfile", () => {
    const { root, run } = copyOfLauncher();
    const { status, stdout, stderr } = run([join(root, "bin/task.js"), "start"]);
    expect([status, JSON.parse(stdout)]).toMatchObject([3, { argv: ["demo"], offline: "1" }]);
    expect(stderr).not.toContain("npm ci");
  });

  test.each(["path/node", ".nvm/versions/node/v24.1.0/bin/node", ".volta/tools/image/node/24.1.0/bin/node"])(
    "hands over from an old Node to %s",
    (path) => {
      const { asOldNode, linkNode, run } = copyOfLauncher();
      linkNode(path);
      const { status, stdout } = run(asOldNode("a b", "--x"));
      expect([status, JSON.parse(stdout)]).toMatchObject([3, { argv: ["a b", "--x"], version: process.version }]);
    },
  );

  test.each([
    ["SIGTERM", 7],
    ["SIGKILL", null],
  ] as const)("leaves no child after %s", async (signal, exitCode) => {
    const { env, asOldNode, linkNode } = copyOfLauncher();
    linkNode("path/node");
    const { child, nextLine } = startProcess(process.execPath, asOldNode("wait"), env);
    await nextLine();
    child.kill(signal);
    // "close" comes only once the grandchild, which shares the pipe, is gone too.
    expect((await once(child, "close"))[0]).toBe(exitCode);
  });

  test("runs `npm ci` once for a changed lockfile, off stdout, and exits 4 while it fails", () => {
    const { root } = copyOfLauncher({
      "package-lock.json": lockfile("2.0.0"),
      "fake-npm.cjs": `const cp = require("node:child_process"), real = cp.spawnSync;
        cp.spawnSync = (_npm, args, options) => real("/bin/sh", [__dirname + "/npm.sh", ...args], options);
        require("node:module").syncBuiltinESMExports();`,
      "npm.sh": 'echo "$1" >> calls; echo installing; exit "$NPM_EXIT"',
    });
    const args = ["-r", join(root, "fake-npm.cjs"), join(root, "bin/workerwright.js")];
    const run = (NPM_EXIT: string) => spawnSync(process.execPath, args, { env: { NPM_EXIT }, encoding: "utf8" });
    const runs = [run("1"), run("0"), run("0")];
    expect(runs.map(({ status }) => status)).toEqual([4, 3, 3]);
    expect(runs.map(({ stdout }) => stdout).join()).not.toContain("installing");
    expect(readFileSync(join(root, "calls"), "utf8")).toBe("ci\nci\n");
  });
});
