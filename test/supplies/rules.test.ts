import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { instructions } from "../../src/agents/prompts/instructions.ts";
import { suppliesFor } from "../../src/cloudflare/supplies/supplies.ts";
import { type Blueprint, blueprintSchema } from "../../src/domain/blueprint.ts";
import type { Files } from "../../src/domain/spec.ts";
import { staticChecks } from "../../src/proof/static-checks.ts";
import { checkSupplies } from "../../src/rules/blueprint/supply-gates.ts";
import { moduleNameFor, parsePackageRequest } from "../../src/rules/code/packages.ts";
import { checkRelativePath, writeFiles } from "../../src/store/files/trees.ts";
import { MAX_OWNER_FILE_BYTES, readOwnerFiles } from "../../src/store/vision/owner-files.ts";
import { assertInWorkspace } from "../../src/surfaces/mcp/workspace.ts";
import { openProject } from "../support/cli.ts";
import { shedApp } from "../support/proof-subjects.ts";
import { wallBlueprint } from "../support/wall-app.ts";

const wall = (picks: object = {}): Blueprint => blueprintSchema.parse({ ...wallBlueprint, ...picks });
const sessions = (...more: string[]) => ({
  kit: ["sessions"],
  tables: [
    {
      name: "sessions",
      task: "store",
      columns: ["token_hash TEXT PRIMARY KEY", "user_id INTEGER", "expires_at INTEGER", ...more],
    },
  ],
});
const vendorsPage = { files: [{ path: "public/vendor/list.html", task: "page", purpose: "Our vendors" }] };

test.each([
  ["nothing", {}, []],
  ["sessions with a table of its own shape", sessions("device TEXT"), []],
  ["sessions with no table", { kit: ["sessions"] }, ["kit_table_missing"]],
  ["sessions with a column that it cannot fill", sessions("device TEXT NOT NULL"), ["kit_table_missing"]],
  ["charts for the Worker", { libraries: [{ name: "charts", for: "worker" }] }, ["library_side"]],
  ["a new file under vendor/", vendorsPage, ["vendored_file"]],
])("a blueprint that picks %s", (_name, picks, codes) => {
  expect(checkSupplies(wall(picks)).map(({ code }) => code)).toEqual(codes);
});

test("a page under vendor/ that an app has always had stays its own", () => {
  expect(checkSupplies(wall(vendorsPage), wall(vendorsPage))).toEqual([]);
});

describe("what a blueprint no longer picks", () => {
  const picks = wall({ kit: ["passwords"], libraries: [{ name: "qr", for: "worker" }] });
  const after = (changes: Files, blueprint = wall()) =>
    suppliesFor(blueprint, { ...suppliesFor(picks).files, ...changes });

  test("goes, unless code imports it", () => {
    expect(after({}).dropped).toEqual(["src/factory/passwords.js", "src/vendor/qr.js", "src/factory/libraries.json"]);
    expect(after({ "src/a.js": 'import "./vendor/qr.js"; import "./factory/passwords.js";' }).dropped).toEqual([]);
  });

  test("stays if its owner has edited it, and is not written over either", () => {
    const edited = { "src/vendor/qr.js": "// Mine now." };
    expect(after(edited).dropped).toEqual(["src/factory/passwords.js"]);
    expect(after(edited, picks).files).not.toHaveProperty(["src/vendor/qr.js"]);
  });
});

test("a builder is told only of what is picked for its side", () => {
  const picks = wall({ kit: ["pages", "cursors"], libraries: [{ name: "csv", for: "both" }] });
  const taught = (role: "engineer" | "designer", blueprint: Blueprint) =>
    instructions.builder(role, blueprint).match(/[\w./]*(kit|cursors|passwords|csv)\.js"/g);
  expect(taught("engineer", picks)).toEqual(['./factory/cursors.js"', './vendor/csv.js"']);
  expect(taught("designer", picks)).toEqual(['/factory/kit.js"', '/vendor/csv.js"']);
  expect(taught("engineer", wall())).toBeNull();
});

test("a library that a user drops in is not checked, and may define a global", async () => {
  const broken = 'var Purify = require("dom"); missing.name;';
  const { dir, spec } = shedApp({
    files: {
      "public/vendor/purify.js": broken,
      "public/other.min.js": broken,
      "public/third.js": `/*! @license Third */ ${broken}`,
      "public/shed.js": "Purify.clean(); Unknown.clean();",
    },
  });
  const findings = await staticChecks(dir, spec.blueprint, "all");
  expect(findings).toMatchObject([{ file: "public/shed.js", message: expect.stringContaining("'Unknown'") }]);
});

test("no package's name leads out of vendor/", async () => {
  const unit = fc.constantFrom(..."ab@/.-_\\: ");
  await fc.assert(
    fc.property(fc.string({ unit, maxLength: 8 }), (text) => {
      let name: string;
      try {
        ({ name } = parsePackageRequest(text));
      } catch (error) {
        return void expect(error).toMatchObject({ code: "bad_package_name" });
      }
      expect(moduleNameFor(name)).not.toContain("/");
      checkRelativePath(`src/vendor/${moduleNameFor(name)}.js`);
    }),
    { seed: 1, numRuns: 2000 },
  );
});

describe("the owner's files", () => {
  function read(files: Record<string, string | Uint8Array>, given: string[], text = "A shop.") {
    const { dir } = openProject();
    writeFiles(dir, files);
    return readOwnerFiles(dir, given, { path: "shop.md", text });
  }

  test("are those given, and the pictures that the vision links to", () => {
    const files = { "a/Brand Font.WOFF2": "1", "art/mark.png": "2", "unused.png": "3" };
    const placed = read(files, ["a/Brand Font.WOFF2"], "A shop.\n\n![Our mark](art/mark.png)");
    expect(Object.keys(placed)).toEqual(["public/Brand-Font.woff2", "public/mark.png"]);
  });

  test.each([
    ["owner_file_unreadable", { "a.png": "" }],
    ["owner_file_kind", { "a.js": "1" }],
    ["owner_file_kind", { ".env.json": "1" }],
    ["owner_file_clash", { "a/logo.png": "1", "b/Logo.png": "2" }],
    ["owner_file_too_large", { "a.png": new Uint8Array(MAX_OWNER_FILE_BYTES + 1) }],
  ])("are refused as %s", (code, files) => {
    expect(() => read(files, Object.keys(files))).toThrow(expect.objectContaining({ code }));
  });

  test("are looked for before a run is made", async () => {
    const { dir, json } = openProject();
    writeFiles(dir, { "shop.md": "A shop that lists its goods." });
    const { value } = await json("build", "shop.md", "--model", "relay", "--file", "logo.png");
    expect(value).toMatchObject({ error: { code: "owner_file_unreadable" } });
  });

  test("lie inside the workspace when an agent names them", () => {
    const { dir, settings } = openProject();
    expect(() => assertInWorkspace(settings, { files: [join(dir, "..", "logo.png")] })).toThrow(
      /outside the workspace/,
    );
  });
});
