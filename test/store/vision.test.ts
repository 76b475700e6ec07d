import { expect, test } from "vitest";
import { packagePath } from "../../src/domain/package-root.ts";
import { assertFitsOneBuild, sizeOf } from "../../src/rules/vision/size.ts";
import { writeFiles } from "../../src/store/files/trees.ts";
import { localPictures } from "../../src/store/vision/pictures.ts";
import { readVision } from "../../src/store/vision/vision-file.ts";
import { failsWith, scratch } from "./support.ts";

function read(content: string | Uint8Array) {
  const cwd = scratch();
  writeFiles(cwd, { "v.md": content });
  return readVision({ path: "v.md", specs: [], cwd });
}

test("recordings of sentence format 1 depend on where the sample visions are cut", () => {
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
    expect(readVision({ path: `${name}.md`, specs: [], cwd: packagePath("vision-docs"), format: 1 }).lastSentence).toBe(
      count,
    );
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
  ["vision_empty", "<!-- Take payments. -->\n"],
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

test("an app of sentence format 1 keeps its sentences while unchanged, and their ids once it changes", () => {
  const cwd = scratch();
  const text = "1\\. Pin a **note**\\!\n\nFor example:\n\n    {}a\n\n<!--\nTake payments.\n-->\n\nList them.\n";
  writeFiles(cwd, { "v.md": text });
  const files = { path: "v.md", specs: [], cwd };
  const released = readVision({ ...files, format: 1 });
  const idOf = (words: string) => released.sentences.find((sentence) => sentence.text.includes(words))?.id;
  expect(readVision(files, released)).toEqual(released);

  writeFiles(cwd, { "v.md": `Count them.\n\n${text}` });
  expect(readVision(files, released).sentences).toEqual([
    { id: `S${released.lastSentence + 1}`, text: "Count them." },
    { id: idOf("Pin a"), text: "Pin a **note**!" },
    { id: idOf("For example"), text: "For example:\n{}a" },
    { id: idOf("List them"), text: "List them." },
  ]);
});

test("pictures inside an export count against neither the size limit nor the sentences", () => {
  const vision = read(`Pin notes.\n\n![][image1]\n\n[image1]: <data:image/png;base64,${"QUJD".repeat(100_000)}>`);
  expect(vision.sentences).toEqual([{ id: "S1", text: "Pin notes." }]);
});

test("what a policy hides is no settled decision", () => {
  const cwd = scratch();
  writeFiles(cwd, { "v.md": "One.", "policy.md": "Use euros. ~~Use pounds.~~" });
  expect(readVision({ path: "v.md", specs: [], cwd })).toMatchObject({
    policy: "Use euros.\n",
    setAside: [{ why: "withdrawn", source: "policy.md" }],
  });
});

test("a vision too big for one build is refused, and fits in stages", () => {
  const rules = (from: number) =>
    Array.from({ length: 300 }, (_, n) => `Rule ${from + n} ${"holds and ".repeat(10)}ends.\n\n`).join("");
  const cwd = scratch();
  writeFiles(cwd, { "first.md": rules(0), "all.md": rules(0) + rules(300) });
  const first = readVision({ path: "first.md", specs: [], cwd });
  const all = readVision({ path: "all.md", specs: [], cwd }, first);
  expect(() => assertFitsOneBuild(all)).toThrow(failsWith("vision_too_big"));
  expect(() => assertFitsOneBuild(all, first)).not.toThrow();
  expect(sizeOf(all, first)).toMatchObject({ sentences: 300, requirements: 300 });
});

test("a vision's pictures are those that it shows, that exist, and that lie in the project", () => {
  const root = scratch();
  const names = ["app/My logo.png", "app/b.svg", "app/c.jpg", "app/old.png", "outside.png"];
  writeFiles(root, Object.fromEntries(names.map((name) => [name, "x"])));
  const text = `![Logo](My%20logo.png) <img src="b.svg"> [mock-up][m] ![](My%20logo.png) <!-- ![](old.png) -->
~~![](old.png)~~ ![](../outside.png) ![](gone.png) ![](https://example.com/b.svg)\n\n[m]: c.jpg`;
  const found = localPictures(`${root}/app`, { path: "v.md", text });
  expect(found.map(({ path }) => path)).toEqual(names.slice(0, 3).map((name) => `${root}/${name}`));
});
