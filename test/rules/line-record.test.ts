import * as fc from "fast-check";
import { expect, test } from "vitest";
import { editToGeneratedFile } from "../../src/rules/work/generated-edits.ts";
import {
  formatLineRecord,
  linesOf,
  parseLineRecord,
  recordLines,
  unrecordedLines,
} from "../../src/rules/work/line-record.ts";

const ENTRY = `import * as notes from "./notes.js";
export default createRouter([
  { path: "/a", handler: notes.a },
  { path: "/b", handler: notes.b },
]);
`;
const BUILT = {
  "src/index.js": ENTRY,
  "src/notes.js": "export const a = 1;\nexport const b = 2;\n",
  "src/factory/router.js": "export const limit = 1;\n",
  "public/factory/kit.css": "a { color: red }\n",
  "spec/vision.md": "Keep notes.\n",
};

const linesIn = (files: Record<string, string | undefined>) =>
  linesOf(
    Object.fromEntries(Object.entries(files).flatMap(([path, text]) => (text ? [[path, Buffer.from(text)]] : []))),
  );
const stored = (...of: Parameters<typeof recordLines>) =>
  parseLineRecord(Buffer.from(formatLineRecord(recordLines(...of)))) ?? new Map();

test.each<[string, Record<string, string | undefined>, RegExp | undefined, { entry?: string; vision?: string }?]>([
  ["nothing", {}, undefined],
  ["CRLF line ends", { "src/index.js": ENTRY.replaceAll("\n", "\r\n") }, undefined],
  [
    "a formatter's taste",
    { "src/index.js": ENTRY.replaceAll('"', "'").replaceAll(";", "").replaceAll(", ", ",\n") },
    undefined,
  ],
  ["a deleted entry", { "src/index.js": undefined }, undefined],
  ["a line in a builder's file", { "src/notes.js": "export const a = 3;\n" }, undefined],
  [
    "a rename that the blueprint has too",
    { "src/index.js": ENTRY.replace("./notes", "./memos") },
    undefined,
    { entry: ENTRY.replaceAll("notes", "memos") },
  ],
  ["the vision's copy, built from", { "spec/vision.md": "Keep memos.\n" }, undefined, { vision: "Keep memos.\n" }],
  ["a rename that the blueprint lacks", { "src/index.js": ENTRY.replace("./notes", "./memos") }, /memos\.js/],
  ["a route added", { "src/index.js": ENTRY.replace("]);", '  { path: "/c" },\n]);') }, /"\/c"/],
  ["a route taken out", { "src/index.js": ENTRY.replace(/.*"\/b".*\n/, "") }, /lines taken out/],
  ["the router changed", { "src/factory/router.js": "export const limit = 2;\n" }, /router\.js .*limit = 2/],
  ["the kit changed", { "public/factory/kit.css": "a { color: blue }\n" }, /kit\.css .*blue/],
  ["the vision's copy changed", { "spec/vision.md": "Keep memos.\n" }, /vision\.md .*Keep memos/],
])("whether a build would lose %s", (_what, edits, lost, next = {}) => {
  const [record, lines] = [stored(linesIn(BUILT)), linesIn({ ...BUILT, ...edits })];
  const handLines = unrecordedLines(record, lines);
  const fault = editToGeneratedFile({ lines, handLines, record, entry: ENTRY, vision: "Keep notes.\n", ...next });
  expect(fault?.message).toEqual(lost && expect.stringMatching(lost));
});

test("a renamed file's lines are still the factory's", () => {
  const renamed = { ...BUILT, "src/notes.js": undefined, "src/memos.js": `${BUILT["src/notes.js"]}// mine\n` };
  expect(unrecordedLines(stored(linesIn(BUILT)), linesIn(renamed))).toEqual({ "src/memos.js": ["// mine"] });
});

test("a person's lines are found wherever they stand, and stay theirs through later builds", async () => {
  const holds = fc.property(fc.array(fc.boolean(), { minLength: 1 }), (authors) => {
    const lines = authors.map((byHand, n) => `${byHand ? "theirs" : "ours"}(${n});`);
    const theirs = lines.filter((line) => line.startsWith("theirs"));
    const found = unrecordedLines(stored({ a: lines.filter((line) => !theirs.includes(line)) }), { a: lines });
    expect(found.a ?? []).toEqual(theirs);
    const rebuilt = { a: [...lines, "more();"] };
    expect(unrecordedLines(stored(rebuilt, found), rebuilt)).toEqual(found);
  });
  await fc.assert(holds, { seed: 1, numRuns: 100 });
});

test.each(["", "<<<<<<< HEAD", '{"format": 9, "files": {}}'])("%j is no record", (text) => {
  expect(parseLineRecord(Buffer.from(text))).toBeUndefined();
});
