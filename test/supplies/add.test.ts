import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { readFolder, writeFiles } from "../../src/store/files/trees.ts";
import { gitIn } from "../../src/store/git/git.ts";
import { openProject } from "../support/cli.ts";
import { publishWall } from "../support/cloudflare-stand-in/shipyard.ts";
import { startRegistry } from "../support/npm-registry.ts";

const registry = await startRegistry({
  "@made/doubler": {
    code: 'import two from "two"; export const double = (n) => n * two;',
    dependencies: { two: "^1" },
    // Were it run, the install would fail.
    scripts: { postinstall: "exit 1" },
  },
  two: { code: "module.exports = 2;", license: undefined },
  "needs-node": { code: 'export { spawn } from "node:child_process";' },
  "needs-page": { code: "export const title = document.title;" },
  "reaches-out": { code: 'export { default } from "../../package.json";' },
  hasher: { code: 'export { hash } from "bcryptjs";', dependencies: { bcryptjs: "1" } },
  bcryptjs: { code: "export const hash = (text) => text + 1;" },
});
afterAll(registry.close);

async function openWall() {
  const project = openProject(registry.env);
  const appDir = join(project.settings.out, "wall");
  await publishWall(appDir);
  return { ...project, appDir };
}

test("a package is bundled with its licences and committed, and the app's code can import it", async () => {
  const { appDir, json, run } = await openWall();
  const count = readFileSync(join(appDir, "src/count.js"), "utf8");
  const importing = (name: string) => ({
    "src/count.js": `import { ${name} } from "./vendor/made-doubler.js";\nif (${name}(2) !== 4) throw new Error();\n${count}`,
  });
  writeFiles(appDir, importing("double"));

  expect(await json("add", "wall", "@made/doubler@1")).toMatchObject({
    code: 0,
    value: {
      version: "1.2.3",
      files: ["src", "public"].map((folder) => ({ path: `${folder}/vendor/made-doubler.js`, exports: ["double"] })),
      warnings: [expect.stringContaining("two states no licence")],
    },
  });
  expect(readFileSync(join(appDir, "src/vendor/made-doubler.js"), "utf8")).toContain("Terms of two");
  expect(await gitIn(appDir).text(["status", "--porcelain"])).toBe(" M src/count.js\n");
  expect(await json("verify", "wall", "--no-browser")).toMatchObject({ code: 0 });

  writeFiles(appDir, { ...importing("triple"), "public/vendor/made-doubler.js": "// Mine now.\n" });
  expect((await run("verify", "wall", "--no-browser")).stdout).toContain("triple");
  expect((await run("add", "wall", "@made/doubler")).stderr).toContain("is there already");
});

test("a package for pages need not start in a Worker", async () => {
  const { appDir, run } = await openWall();
  expect((await run("add", "wall", "needs-page", "--for", "pages")).stdout).toContain("Added needs-page 1.2.3 to wall");
  expect(["public", "src"].map((side) => existsSync(join(appDir, side, "vendor/needs-page.js")))).toEqual([
    true,
    false,
  ]);
});

test.each([
  ["bcrypt", "package_banned", "CPU time"],
  ["hasher", "package_banned", "holds bcryptjs"],
  ["needs-node", "package_cannot_run", "node:child_process"],
  ["needs-page", "package_cannot_run", "document"],
  ["reaches-out", "package_cannot_run", "outside its own packages"],
  ["unheard-of", "package_not_found", "unheard-of"],
  ["../a-folder", "bad_package_name", "a-folder"],
])("%s is refused as %s, and the app is untouched", async (wanted, code, reason) => {
  const { appDir, json } = await openWall();
  const before = readFolder(appDir);
  expect((await json("add", "wall", wanted)).value).toMatchObject({
    error: { code, message: expect.stringContaining(reason) },
  });
  expect(readFolder(appDir)).toEqual(before);
});
