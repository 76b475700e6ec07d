import * as fc from "fast-check";
import { expect, test } from "vitest";
import { differsOnlyInLook } from "../../src/proof/reuse/cosmetic.ts";
import { withoutStyling } from "../../src/proof/reuse/styling.ts";
import { contentKey } from "../../src/proof/tools.ts";
import { withRenames } from "../../src/rules/change/rename.ts";
import { diarySpec } from "../support/diary-spec.ts";

const STYLING = [
  "color: red",
  "background: #14532d",
  "--surface: oklch(0.3 0.07 150)",
  "--hue: 150",
  "border-radius: 0",
  "width: 4rem",
  'font-family: "Gill Sans"',
];
const TELLING = [
  "display: none",
  "--shown: none",
  "position: fixed",
  "pointer-events: none",
  'content: "color:red"',
  "z-index: 2",
];

test("two stylesheets are alike without their styling exactly when all else in them is", async () => {
  const sheetOf = (rules: string[][]) =>
    rules.map((rule, at) => `@media (min-width: 9em) { .r${at}:hover { ${rule.join("; ")} } }`).join("\n");
  const rules = fc.array(fc.subarray([...STYLING, ...TELLING]), { minLength: 2, maxLength: 2 });
  const telling = (sheet: string[][]) => sheet.map((rule) => rule.filter((each) => TELLING.includes(each)));
  const holds = fc.property(rules, rules, (one, other) => {
    expect(withoutStyling(sheetOf(one))).toBe(withoutStyling(sheetOf(telling(one))));
    expect(withoutStyling(sheetOf(one)) === withoutStyling(sheetOf(other))).toBe(
      JSON.stringify(telling(one)) === JSON.stringify(telling(other)),
    );
  });
  await fc.assert(holds, { seed: 18, numRuns: 60 });
});

const pages = { "public/app.css": "a { color: red }", "public/app.js": '// Publish it.\nshow("Publish");\nsend();' };
const renames = [{ from: "Publish", to: "Post" }];

test.each([
  ["a colour", { "public/app.css": "a { color: green }\nb { color: blue }" }, true],
  ["a label, and not the comment on it", { "public/app.js": '// Publish it.\nshow("Post");\nsend();' }, true],
  ["the phrase around a label", { "public/app.js": '// Publish it.\nshow("Post now");\nsend();' }, true],
  ["another word", { "public/app.js": '// Publish it.\nshow("Send");\nsend();' }, false],
  ["a line of code", { "public/app.js": '// Publish it.\nshow("Post");\nsend(); send();' }, false],
  ["what is shown", { "public/app.css": "a { display: none }" }, false],
  ["a new file", { "public/more.js": "" }, false],
])("whether a change of %s is one of look alone", (_, edits, isLook) => {
  const after = { spec: withRenames(diarySpec, renames), pages: { ...pages, ...edits } };
  expect(differsOnlyInLook({ spec: diarySpec, pages }, after, renames)).toBe(isLook);
});

test("a new scenario gives probes new starts, so it is no change of look", () => {
  const fewer = { ...diarySpec, scenarios: diarySpec.scenarios.slice(1) };
  expect(differsOnlyInLook({ spec: fewer, pages }, { spec: diarySpec, pages }, [])).toBe(false);
});

test("a result's key does not rest on the order of an object's fields, and does on a list's", () => {
  const keyOf = (value: object) => contentKey({}, value);
  expect(keyOf({ kit: ["a", "b"], waivers: [] })).toBe(keyOf({ waivers: [], kit: ["a", "b"] }));
  expect(keyOf({ kit: ["a", "b"] })).not.toBe(keyOf({ kit: ["b", "a"] }));
});
