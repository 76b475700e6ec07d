import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import type { Finding } from "../../src/domain/finding.ts";
import type { Files } from "../../src/domain/spec.ts";
import { type StaticScope, staticChecks } from "../../src/proof/static-checks.ts";
import type { CommandListener } from "../../src/store/processes/commands.ts";
import { libraryBlueprint, scaffoldOf, tempApp } from "../support/library-blueprint.ts";

const blueprint = libraryBlueprint();
const scaffold = scaffoldOf(blueprint);
const sample = (name: string): string =>
  readFileSync(join(import.meta.dirname, "../cases/untyped", `${name}.txt`), "utf8");

async function check(
  files: Files,
  scope: StaticScope = { files: Object.keys(files) },
  onCommand?: CommandListener,
): Promise<Finding[]> {
  const app = tempApp({ ...scaffold, ...files });
  return staticChecks(app.dir, blueprint, scope, onCommand).finally(app.remove);
}

const codes = (findings: Finding[]): string[] => findings.map(({ code, file }) => `${code} ${file}`);

test("the log says what the compiler complained of in a check that passes", async () => {
  const notes: unknown[] = [];
  const files = { "public/loose.js": "export const twice = (value) => value * 2;" };
  expect(await check(files, undefined, ({ exitCode, note }) => notes.push([exitCode === 0, note]))).toEqual([]);
  expect(notes).toEqual([[false, expect.stringMatching(/^Tolerated.*TS7006 \(Parameter 'value'/)]]);
});

test("a fresh scaffold has no fault but its placeholders", async () => {
  expect(codes(await check({}, "all"))).toEqual(blueprint.files.map(({ path }) => `placeholder_left ${path}`));
});

test("ordinary untyped code passes", async () => {
  const findings = await check({
    "src/books.js": sample("worker"),
    "src/desk.js": sample("object"),
    "public/app.js": sample("browser"),
    "public/api.js": "export const api = (path, options) => fetch(path, options);",
    "public/classic.js": "function sharedHelper() {}",
    "public/index.html":
      '<script type="application/json">{"a": 1}</script><script>const form = sharedHelper();</script>',
  });
  expect(findings.map(({ message }) => message)).toEqual([]);
});

describe("real mistakes", () => {
  const handler = (code: string): string =>
    `/** @type {Handler} */\nexport async function run({ request, env, url, body }) { ${code} }`;
  const cases = [
    ["src", "a missing export", 'import { jsonn } from "./factory/http.js";', "jsonn"],
    ["src", "a missing module", 'import { a } from "./nowhere.js";', "nowhere"],
    ["src", "an import without its ending", 'import { json } from "./factory/http";', ".js"],
    ["src", "a wrong binding", handler('env.DATABASE.prepare("");'), "env has no DATABASE"],
    ["src", "a wrong binding in an untyped helper", "export const f = (env) => env.CASH.get(1);", "env has no CASH"],
    ["src", "a wrong binding in lower case", handler('env.db.prepare("");'), "'db'"],
    ["src", "a mistyped D1 method", handler('await env.DB.prepare("").frist();'), "frist"],
    ["src", "a mistyped RPC method", handler('await env.DESKS.getByName("a").lendd(1);'), "lendd"],
    ["src", "a result taken for its rows", handler('(await env.DB.prepare("").all()).map(String);'), "'map'"],
    ["src", "a key that the context lacks", "/** @type {Handler} */\nexport function run({ query }) {}", "query"],
    ["src", "document in the Worker", handler("document.title;"), "no DOM"],
    ["src", "a missing await", handler('const row = env.DB.prepare("").first(); return row.id;'), "Add await"],
    [
      "src",
      "a missing await on a helper",
      "const f = async () => ({ id: 1 });\nexport const g = () => f().id;",
      "Add await",
    ],
    [
      "src",
      "a promise as a condition",
      "const ok = async () => false;\nexport function g() { if (ok()) return 1; }",
      "Add await",
    ],
    [
      "src",
      "a loop over a promise",
      "const f = async () => [1];\nexport function g() { for (const n of f()) n; }",
      "Add await",
    ],
    ["src", "an undefined name", "export const f = () => missing + 1;", "missing"],
    ["src", "an undefined shorthand", "export const f = () => ({ missing });", "missing"],
    ["src", "assigning to a constant", "export function f() { const a = 1; a = 2; }", "constant"],
    ["src", "calling a value", handler('(await fetch("/")).ok();'), "not a function"],
    ["public", "a mistyped document method", 'document.getElementByID("a");', "getElementByID"],
    ["public", "a missing await in a page", 'fetch("/").json();', "Add await"],
    ["public", "an undefined name in a page", "renderRows();", "renderRows"],
    ["public", "a missing export in a page", 'import { nothing } from "/app.js";', "nothing"],
  ].map(([folder, name, source = "", says], index) => ({ name, source, says, path: `${folder}/case-${index}.js` }));

  let findings: Finding[];
  beforeAll(async () => {
    const files = Object.fromEntries(cases.map(({ path, source }) => [path, source]));
    findings = await check({ ...files, "src/desk.js": sample("object"), "public/app.js": "export const a = 1;" });
  });

  test.each(cases)("catches $name", ({ path, says }) => {
    const own = findings.filter(({ file }) => file === path);
    expect(own.map(({ message, hint }) => `${message} ${hint}`)).toEqual([expect.stringContaining(says ?? "")]);
  });
});

test("a mistake in an inline script is reported at its line in the page", async () => {
  const findings = await check({ "public/index.html": '<main></main>\n<script type="module">\n\nstart();\n</script>' });
  expect(findings).toMatchObject([{ file: "public/index.html", message: expect.stringContaining("index.html:4") }]);
});

test("a syntax error is reported alone, with its place", async () => {
  const findings = await check({
    "src/a.js": "export const a = 1;\nconst = ;",
    "src/b.js": 'import { a } from "./a.js";',
  });
  expect(findings).toMatchObject([
    { code: "compile_error", file: "src/a.js", message: expect.stringContaining("(2:6)") },
  ]);
});

test("missing files and exports are reported on their owners, and other files' faults are left out", async () => {
  const files = { "src/books.js": "export const add = () => new Response();", "src/other.js": "oops();" };
  const findings = await check(files, { files: ["src/books.js", "src/absent.js"] });
  expect(codes(findings)).toEqual(["export_missing src/books.js", "file_missing src/absent.js"]);
  expect(findings[0]?.message).toContain("show, delete, findBook");
});

test("the user's own variables and bindings are in env, and their tsconfig has no say", async () => {
  const findings = await check({
    "wrangler.jsonc": '{ "vars": { "REGION": "eu" }, "analytics_engine_datasets": [{ "binding": "STATS" }] }',
    "tsconfig.json": '{ "compilerOptions": { "checkJs": false } }',
    "src/own.js": "/** @param {Env} env */\nexport const f = (env) => [env.REGION, env.STATS.writeDataPoint(), oops];",
  });
  expect(findings.map(({ message }) => message)).toEqual([expect.stringContaining("Cannot find name 'oops'")]);
});

test("only a side that changed is compiled again", async () => {
  let runs = 0;
  const files = { "src/once.js": "export const a = 1;", "public/once.js": "export const a = 1;" };
  await check(files, "all", () => runs++);
  await check({ ...files, "public/once.js": "export const a = 2;" }, "all", () => runs++);
  expect(runs).toBe(3);
});

test("a link is refused wherever it is", async () => {
  const app = tempApp(scaffold);
  onTestFinished(app.remove);
  symlinkSync(join(app.dir, "src"), join(app.dir, "public", "code"), "junction");
  expect(codes(await staticChecks(app.dir, blueprint, { files: [] }))).toEqual(["file_is_link public/code"]);
});
