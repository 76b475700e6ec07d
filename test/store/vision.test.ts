import * as fc from "fast-check";
import { expect, test } from "vitest";
import { packagePath } from "../../src/domain/package-root.ts";
import { cutSentences, numberSentences } from "../../src/rules/vision/sentences.ts";
import { writeFiles } from "../../src/store/files/trees.ts";
import { readVision } from "../../src/store/vision/vision-file.ts";
import { failsWith, scratch } from "./support.ts";

function read(content: string | Uint8Array) {
  const cwd = scratch();
  writeFiles(cwd, { "v.md": content });
  return readVision({ path: "v.md", specs: [], cwd });
}

test.each<[string, string[]]>([
  [
    "Use a host, e.g. Fly. It is at https://a.example/b.c. ok then.",
    ["Use a host, e.g. Fly.", "It is at https://a.example/b.c.", "ok then."],
  ],
  ['Say "Done. Bye." and stop (really. Yes). `a. B` too.', ['Say "Done. Bye." and stop (really. Yes).', "`a. B` too."]],
  [
    "A person may choose any number that lies from 1 to\n100. No more.",
    ["A person may choose any number that lies from 1 to 100.", "No more."],
  ],
  ["# T\n\n1. One\n   wrapped.\n2. Two\n   - inner", ["One wrapped.", "Two", "inner"]],
  ["| Role | Reads |\n|---|---|\n| guest | no |", ["Role: guest | Reads: no"]],
  ["Headers:\n\n    A: 1. B\n    C: 2\n\n```\n# x. Y\n```", ["Headers:", "A: 1. B\nC: 2", "# x. Y"]],
  ["レシピを\n保存する。「はい。」と言う。可以吗？", ["レシピを保存する。", "「はい。」と言う。", "可以吗？"]],
  ["# A page that shows the time", ["A page that shows the time"]],
])("cuts %j", (text, expected) => {
  expect(cutSentences(text).map((piece) => piece.text)).toEqual(expected);
});

test("no word is lost, whatever marks stand around it", () => {
  const marks = fc.constantFrom("\n", "\n\n", " ", ". ", "# ", "- ", "    ", "(", ")", '"', "> ", "---", "。");
  const holds = fc.property(fc.array(fc.array(marks, { maxLength: 3 }), { maxLength: 20 }), (gaps) => {
    const pieces = JSON.stringify(cutSentences(gaps.map((gap, n) => `${gap.join("")}Word${n}x`).join("")));
    for (const n of gaps.keys()) expect(pieces).toContain(`Word${n}x`);
  });
  fc.assert(holds, { seed: 1, numRuns: 500 });
});

test("unchanged sentences keep their ids, moved or not, and no id is used again", () => {
  const before = numberSentences(cutSentences("# A\nOne. Same. Two.\n# B\nSame. Three."));
  const after = numberSentences(cutSentences("# A\nTwo. One more.\n# B\nSame. One."), before);
  expect(after.sentences.map(({ id }) => id)).toEqual(["S3", "S6", "S4", "S1"]);
});

test("recordings depend on where the sample visions are cut", () => {
  const counts = {
    blocked: 36,
    filedrop: 38,
    hookrelay: 38,
    livepoll: 38,
    shortlinks: 38,
    teamnotes: 42,
    wishboard: 21,
  };
  for (const [name, count] of Object.entries(counts)) {
    expect(readVision({ path: `${name}.md`, specs: [], cwd: packagePath("vision-docs") }).lastSentence).toBe(count);
  }
});

const TEXT = "# Café\n\nA menu for “März”. It costs 5 €.\n";
const utf32 = (text: string) => Buffer.from(Uint32Array.from(text, (char) => char.charCodeAt(0)).buffer);

test.each<[string, string | Uint8Array]>([
  ["a BOM and CRLF", `\ufeff${TEXT.replaceAll("\n", "\r\n")}`],
  ["CR and no last line end", TEXT.trimEnd().replaceAll("\n", "\r")],
  ["normal form D", TEXT.normalize("NFD")],
  ["UTF-16LE", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["UTF-16BE", Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16()],
])("%s gives the same vision", (_name, content) => {
  expect(read(content)).toEqual(read(TEXT));
});

test.each<[string, Uint8Array]>([
  ["UTF-16 without a BOM", Buffer.from(TEXT, "utf16le")],
  ["UTF-32", utf32(`\ufeff${TEXT}`)],
  ["Windows-1252", Buffer.from("A caf\xe9.", "latin1")],
])("%s is refused with how to save it, never misread", (_name, content) => {
  expect(() => read(content)).toThrow(expect.objectContaining({ hint: expect.stringContaining("Save it as UTF-8") }));
});

test.each<[string, string | Uint8Array]>([
  ["vision_empty", "\ufeff \n---\n"],
  ["vision_binary", Uint8Array.from({ length: 512 }, (_, n) => n * 7)],
  ["vision_pdf", "%PDF-1.7\n"],
  ["vision_word", "PK\x03\x04[Content_Types].xml"],
  ["vision_too_large", "Word. ".repeat(40_000)],
])("refuses with %s", (code, content) => {
  expect(() => read(content)).toThrow(failsWith(code));
});

test("a key is refused in a vision, by its line and not its value, and let through in a spec file", () => {
  const cwd = scratch();
  const key = ["sk", "live", "Zq81".repeat(6)].join("_");
  writeFiles(cwd, { "leaky.md": `Take payments.\n\nMy key is ${key}.`, "v.md": "Use the secret PAY_KEY." });
  const leaky = () => readVision({ path: "leaky.md", specs: [], cwd });
  expect(leaky).toThrow(failsWith("vision_holds_secret"));
  expect(leaky).toThrow(/^(?!.*Zq81).*an API key on line 3/);
  expect(readVision({ path: "v.md", specs: ["leaky.md"], cwd }).specs).toHaveLength(1);
});

test("specs are numbered on, the nearest policy counts, and a path must name a file", () => {
  const cwd = scratch();
  writeFiles(cwd, {
    "a/v.md": "One.",
    "a/policy.md": "Near.",
    "policy.md": "Far.",
    "v.md": "One.",
    "t.sql": "A. B;\nC;",
  });
  const at = (path: string) => readVision({ path, specs: ["t.sql"], cwd });
  expect(at("a/v.md")).toMatchObject({ policy: "Near.\n", sentences: [{ id: "S1" }, { id: "S2", source: "t.sql" }] });
  expect(at("v.md").digest).not.toBe(at("a/v.md").digest);
  expect(() => at("a")).toThrow(failsWith("vision_is_folder"));
  expect(() => at("b.md")).toThrow(failsWith("vision_missing"));
});
