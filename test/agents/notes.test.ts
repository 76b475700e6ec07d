import { expect, test } from "vitest";
import { linesFor } from "../../src/agents/note-needs.ts";
import { platformNotes } from "../../src/agents/notes.ts";
import { instructions } from "../../src/agents/prompts/instructions.ts";
import { shippedFile } from "../../src/cloudflare/scaffold/scaffold.ts";
import { BINDING_KINDS } from "../../src/domain/binding.ts";
import { type Blueprint, blueprintSchema } from "../../src/domain/blueprint.ts";
import { exportedNames } from "../../src/rules/code/imports.ts";
import { libraryBlueprint } from "../support/library-blueprint.ts";
import { objectBlueprint } from "../support/wall-object.ts";

function everything(): Blueprint {
  const library = libraryBlueprint();
  const { bindings, tables } = blueprintSchema.parse(objectBlueprint);
  const pages = [...library.pages, { id: "rendered", path: "/rendered", labels: [], calls: [], does: "." }];
  return { ...library, pages, bindings: [...library.bindings, ...bindings], tables: [...library.tables, ...tables] };
}

test.each(["engineer", "designer"] as const)("the %s's fixed prompt for an app with everything is bounded", (role) => {
  const [some, all] = [platformNotes(role, everything()), platformNotes(role)];
  expect(some.match(/^#.*/gm)).toEqual(all.match(/^#.*/gm));
  expect(instructions.builder(role, everything()).replace(some, () => all).length).toBeLessThanOrEqual(16_000);
});

test("the architect's fixed prompt is bounded", () => {
  expect(instructions.architect().length).toBeLessThanOrEqual(16_000);
});

test("an engineer reads only of what the blueprint uses", () => {
  const blueprint = blueprintSchema.parse({
    bindings: [{ name: "K", kind: "kv", purpose: "." }],
    files: libraryBlueprint().files,
  });
  expect(platformNotes("engineer", blueprint).match(/^#.*/gm)).toEqual(["# The Worker", "## Probes", "## KV"]);
});

test("a tester is taught the words for what the app has, and no mark is shown", () => {
  const bare = blueprintSchema.parse({ files: libraryBlueprint().files });
  const socket = { ...libraryBlueprint().routes[0], statuses: [101] };
  const taught = (audience) =>
    ["a.socket(", "calls(mock", "upgrade.js", "<!--"].filter((word) => instructions.tester(audience).includes(word));
  expect(taught({ blueprint: bare })).toEqual([]);
  expect(taught({ blueprint: { ...bare, routes: [socket] } })).toEqual(["a.socket("]);
  expect(taught({ blueprint: { ...bare, outbound: ["*"] }, isChange: true })).toEqual(["calls(mock", "upgrade.js"]);
  expect(taught(undefined)).toEqual(["a.socket(", "calls(mock", "upgrade.js"]);
});

test("a misspelt need is a fault, so that no line is dropped in silence", () => {
  expect(() => linesFor("A line. <!-- soket -->")).toThrow("unknown need soket");
});

test("the notes teach every shipped helper", () => {
  const helpers = exportedNames(shippedFile("src/factory/http.js")) ?? [];
  expect(helpers).toContain("json");
  expect(helpers.filter((name) => !new RegExp(`\\b${name}[(\`]`).test(platformNotes("engineer")))).toEqual([]);
});

test("every class and variable that the notes name is in the stylesheet", () => {
  const named = [...platformNotes("designer").matchAll(/`[a-z]*(\.[a-z-]+|--[a-z-]+)`/g)].map(
    (match) => match[1] ?? "",
  );
  const stylesheet = shippedFile("public/base.css");
  expect(named).toContain(".card");
  expect(
    named.filter((name) => ![".ok", ".pathname", ".clipboard"].includes(name) && !stylesheet.includes(name)),
  ).toEqual([]);
});

test.each(BINDING_KINDS)("the architect and the engineer are told of %s", (kind) => {
  const blueprint = blueprintSchema.parse({ files: libraryBlueprint().files });
  const bound = { ...blueprint, bindings: [{ name: "B", kind, purpose: "." }] };
  expect(platformNotes("architect")).toContain(`\n- \`${kind}\``);
  expect(platformNotes("engineer", bound).replace(platformNotes("engineer", blueprint), "")).toMatch(/^\s+## /);
});
