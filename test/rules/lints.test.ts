// biome-ignore-all lint/suspicious/noTemplateCurlyInString: the strings hold source code
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { lintSource } from "../../src/rules/code/code-lint.ts";
import { localImports } from "../../src/rules/code/imports.ts";
import { lintMigration } from "../../src/rules/code/migration-lint.ts";

test.each([
  ["src/a/b.js", 'import { DurableObject } from "cloudflare:workers"; import "../c.js"; await import(`./d.js`);', []],
  ["src/a.js", '// import x from "bcrypt"\nconst text = \'require("bcrypt")\';', []],
  ["src/a.js", 'import x from "bcryptjs";', ["package_import"]],
  ["src/a.js", 'export * from "node:fs";', ["package_import"]],
  ["src/a.js", 'await import("hono");', ["package_import"]],
  ["src/a.js", 'require("hono");', ["package_import"]],
  ["src/a.js", 'import x from "hono";\nfunction unfinished( {', ["package_import"]],
  ["src/a.js", 'require("./b.js");', ["require_call"]],
  ["src/a.js", 'await import("./" + name);', ["computed_import"]],
  ["src/a.js", 'import "../public/b.js";', ["import_outside"]],
  ["src/a.js", 'import page from "./page.html";', ["import_not_js"]],
  ["src/a.js", 'derive({ name: "PBKDF2", iterations: 100_000 });', []],
  ["src/a.js", 'derive({ name: "PBKDF2", iterations: 100_001 });', ["pbkdf2_over_cap"]],
  [
    "src/a.js",
    'const N = 600 * 1000; const f = (iterations = N) => derive({ name: "PBKDF2", iterations });',
    ["pbkdf2_over_cap"],
  ],
  ["src/a.js", 'const MODEL = "@cf/meta/llama-3.2-3b-instruct";', ["ai_model_retired"]],
  ["src/a.js", 'env.AI.run("@cf/meta/llama-3.1-8b-instruct-fast"); // Not "@cf/microsoft/phi-2"', []],
  ["src/a.js", "simulate({ iterations: 1e6 });", []],
  ["src/a.js", "db.prepare(`UPDATE a SET at = CURRENT_TIMESTAMP WHERE ${b}`);", ["sql_clock"]],
  ["src/a.js", "db.prepare(\"select * from a where at < datetime('now', '-1 day')\");", ["sql_clock"]],
  ["src/a.js", 'db.prepare("SELECT unixepoch()");', ["sql_clock"]],
  ["src/a.js", "db.prepare(\"SELECT date(? / 1000, 'unixepoch') FROM a WHERE state = 'now'\");", []],
  ["src/a.js", "const page = `<script>new Date(); fetch(u, { method: 'DELETE' })</script>`;", []],
  ["public/a.js", 'import "/b.js"; import "./c.js?v=2";', []],
  ["public/a.js", 'import "../src/b.js";', ["import_outside"]],
  ["public/a.js", 'import "https://cdn.example.com/x.js";', ["remote_asset"]],
  ["public/a.html", '<script type="module">import "react";</script>', ["package_import"]],
  ["public/a.html", "<SCRIPT defer src=//cdn.example.com/x.js></SCRIPT>", ["remote_asset"]],
  ["public/a.html", '<link href="https://fonts.example.com/a" rel="stylesheet">', ["remote_asset"]],
  ["public/a.html", '<link rel="canonical" href="https://example.com"><!-- <script src="//a.test/b"></script> -->', []],
  ["public/a.css", '/* @import "//a.test"; */ @import url("https://fonts.example.com/a");', ["remote_asset"]],
])("%s: %s gives %j", (path, source, codes) => {
  expect(lintSource(path, source).map(({ code }) => code)).toEqual(codes);
});

const trigger = (begin: string): string =>
  `CREATE TRIGGER t AFTER INSERT ON a ${begin} UPDATE a SET n = (CASE WHEN n THEN 1 ELSE 0 end); DELETE FROM b; END;`;
const guard = (statement) => `CREATE TRIGGER t BEFORE INSERT ON a\nBEGIN\n  ${statement};\nEND;`;

test.each([
  ["a plain table", "-- BEGIN; don't use CURRENT_TIMESTAMP\nCREATE TABLE a (begin_at, note DEFAULT '; COMMIT');", []],
  ["a trigger", trigger("BEGIN"), []],
  ["a lower-case trigger", trigger("begin"), ["migration_trigger_case"]],
  ["CRLF", `${trigger("BEGIN")}\r\n`, ["migration_crlf"]],
  ["a transaction", "BEGIN TRANSACTION;\nCREATE TABLE a (id);\nCOMMIT;", ["migration_transaction"]],
  ["a commit after a trigger", `${trigger("BEGIN")} commit;`, ["migration_transaction"]],
  ["only comments", "-- nothing\n/* at all */", ["migration_empty"]],
  ["a clock default", "CREATE TABLE a (at DEFAULT (strftime('%s', 'now')));", ["sql_clock"]],
  [
    "a bare CASE in a trigger",
    guard("SELECT CASE WHEN 1 THEN RAISE(ABORT, 'no') END"),
    ["migration_trigger_bare_case"],
  ],
  [
    "a bare case that sets a column",
    guard("UPDATE a SET n = case when 1 then 2 end WHERE 1"),
    ["migration_trigger_bare_case"],
  ],
  ["a CASE in brackets in a trigger", guard("SELECT (CASE WHEN 1 THEN RAISE(ABORT, 'in this case') END)"), []],
  ["a column called case in a trigger", guard('UPDATE a SET "case" = 1'), []],
  ["a CASE after a trigger", `${guard("SELECT 1")} UPDATE a SET n = CASE WHEN 1 THEN 2 END;`, []],
])("a migration with %s", (_, sql, codes) => {
  expect(lintMigration("migrations/0002.sql", sql).map(({ code }) => code)).toEqual(codes);
});

test("a finding names its file and line", () => {
  expect(lintMigration("migrations/a.sql", "SELECT 'a\nb';\n\nCOMMIT;")[0]?.message).toMatch(/^migrations\/a.sql:4 /);
  expect(lintSource("public/a.html", '<p>\n<script\ntype="module">\nimport "x";</script>')[0]?.message).toMatch(
    /^public\/a.html:4 /,
  );
});

test("localImports gives each of the app's files once", () => {
  const module = 'import "./b.js"; export * from "../c.js"; import("./b.js"); import "cloudflare:workers";';
  expect(localImports("src/a/x.js", module)).toEqual(["src/a/b.js", "src/c.js"]);
  const page =
    '<link rel="stylesheet" href="/a.css"><script src="b.js"></script><script type="module">import "/c.js"</script>';
  expect(localImports("public/x.html", page).sort()).toEqual(["public/a.css", "public/b.js", "public/c.js"]);
});

test("any text can be linted, and every finding belongs to its file", async () => {
  const pieces = [
    "import ",
    "from ",
    '"x"',
    "'",
    "`",
    "(",
    ";",
    "\n",
    "/*",
    "--",
    "<script>",
    "</script>",
    "<link ",
    "BEGIN ",
    "DROP TABLE a",
  ];
  const texts = fc
    .array(fc.oneof(fc.constantFrom(...pieces), fc.string({ maxLength: 3 })))
    .map((parts) => parts.join(""));
  const holds = fc.property(texts, fc.constantFrom("src/a.js", "public/a.html", "public/a.css"), (text, path) =>
    [...lintSource(path, text), ...lintMigration(path, text)].every(({ file }) => file === path),
  );
  await fc.assert(holds, { seed: 1, numRuns: 300 });
});

test.each([
  { method: "save(value) { last = value; }", expected: ["shared_object_state"] },
  { method: "count() { last++; }", expected: ["shared_object_state"] },
  { method: "save(value) { this.last = value; }", expected: [] },
  { method: "key() { last ??= makeKey(); return last; }", expected: [] },
  { method: "sum() { let last = 0; last += 1; }", expected: [] },
])("a Durable Object with $method gives $expected", ({ method, expected }) => {
  const source = `let last;\nexport class Room extends DurableObject { ${method} }`;
  const part = `let last;\nexport const more = (Base) => class extends Base { id = this.ctx.id; ${method} };`;
  for (const text of [source, part]) expect(lintSource("src/room.js", text).map(({ code }) => code)).toEqual(expected);
});
