import { globSync, readFileSync } from "node:fs";
import { parse } from "acorn";
import { ancestor } from "acorn-walk";
import { expect, test } from "vitest";
import { CODES } from "../../src/domain/codes/code.ts";
import { packagePath } from "../../src/domain/package-root.ts";

/** The page's own code, for a server that does not answer. */
const KNOWN = new Set([...CODES, "offline"]);

/** What each read of `.code` is compared with. Any other use could not be checked, so it is shown as its source. */
function codesTestedIn(source) {
  const tested = [];
  ancestor(parse(source, { ecmaVersion: "latest", sourceType: "module" }), {
    MemberExpression(node, _state, ancestors) {
      if (node.property.name !== "code") return;
      const parent = ancestors.findLast((outer) => outer !== node && outer.type !== "ChainExpression");
      const compared = parent.type === "BinaryExpression" && parent.right.type === "Literal";
      tested.push(compared ? parent.right.value : source.slice(parent.start, parent.end));
    },
  });
  return tested;
}

test("the dashboard tests only for codes that exist", () => {
  const scripts = globSync(`${packagePath("assets/ui")}/**/*.js`);
  const tested = scripts.flatMap((path) => codesTestedIn(readFileSync(path, "utf8")));
  expect(tested).toContain("cap_reached");
  expect(tested.filter((code) => !KNOWN.has(code))).toEqual([]);
});

test("a code that is looked up, not compared, does not get past that check", () => {
  expect(codesTestedIn("const remedy = fields[cause?.code];")).toEqual(["fields[cause?.code]"]);
});

test("each code is listed once", () => {
  expect(CODES.filter((code, index) => CODES.indexOf(code) !== index)).toEqual([]);
});
