import * as fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { sentenceList } from "../../src/agents/prompts/sections.ts";
import { cutVision } from "../../src/rules/vision/cut.ts";
import { cutByLines } from "../../src/rules/vision/format-1/cut.ts";
import { cutMarkdown } from "../../src/rules/vision/markdown/cut.ts";
import { numberSentences } from "../../src/rules/vision/numbering.ts";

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
  ["Headers.\n\n    A: 1. B\n    C: 2\n\n```\n# x. Y\n```", ["Headers.", "A: 1. B\nC: 2", "# x. Y"]],
  ["レシピを\n保存する。「はい。」と言う。可以吗？", ["レシピを保存する。", "「はい。」と言う。", "可以吗？"]],
  ["# A page that shows the time", ["A page that shows the time"]],
])("both formats cut %j", (text, expected) => {
  expect(cutByLines(text).map((piece) => piece.text)).toEqual(expected);
  expect(cutMarkdown(text).pieces.map((piece) => piece.text)).toEqual(expected);
});

test("every word is in a sentence, heads one or is set aside, whatever marks stand around it", async () => {
  const marks = fc.constantFrom(
    "\n",
    "\n\n",
    " ",
    ". ",
    "# ",
    "- ",
    "    ",
    "(",
    ")",
    '"',
    "> ",
    "---",
    "。",
    ":",
    "<!--",
    "-->",
    "~~",
    "**",
    "|",
    "`",
    "<del>",
    "</del>",
    "<div>",
    "</div>",
    "\n:::\n",
  );
  const holds = fc.property(fc.array(fc.array(marks, { maxLength: 3 }), { maxLength: 20 }), (gaps) => {
    const pieces = JSON.stringify(cutMarkdown(gaps.map((gap, n) => `${gap.join("")}Word${n}x`).join("")));
    for (const n of gaps.keys()) expect(pieces).toContain(`Word${n}x`);
  });
  await fc.assert(holds, { seed: 1, numRuns: 500 });
});

test("unchanged sentences keep their ids, moved or not, and no id is used again", () => {
  const before = numberSentences(cutMarkdown("# A\nOne. Same. Two.\n# B\nSame. Three.").pieces);
  const after = numberSentences(cutMarkdown("# A\nTwo. One more.\n# B\nSame. One.").pieces, before);
  expect(after.sentences.map(({ id }) => id)).toEqual(["S3", "S6", "S4", "S1"]);
});

const lines = (text: string): string[] =>
  cutMarkdown(text).pieces.map(({ section, text }) => (section ? `[${section}] ${text}` : text));

test.each<[string, string, string[]]>([
  ["hidden", "Pin.\n\n<!--\nPay.\n\n    -->\n\nList.", ["Pin.", "List."]],
  ["hidden", "Pin. <!-- Soon.\n\nPay. --> List.", ["Pin.", "List."]],
  ["hidden", "Pin.\n\n<!-- never closed\n\nPay.", ["Pin."]],
  ["hidden", "Pin.\n\n[//]: # (Pay.)", ["Pin."]],
  ["hidden", "Pin.\n\n<div hidden>\n\nPay.\n\n</div>", ["Pin."]],
  ["hidden", "| A | B |\n|-|-|\n<!-- | Pay | 1 | -->\n| Pin | 2 |", ["A: Pin | B: 2"]],
  ["hidden", "Pin.\n\n## Cards\n<!-- Pay. -->\n## Notes\nList.", ["Pin.", "[Notes] List."]],
  ["withdrawn", "Pin ~~and Pay~~ notes ~~Pay twice ~~.", ["Pin notes."]],
  ["hidden", "    Pin. <!-- Pay. -->\n\n    List.", ["Pin.", "List."]],
  ["hidden", "<app_spec>\n  <now>\n    <!-- Pay. -->\n    - Pin\n  </now>\n</app_spec>", ["[app spec > now] Pin"]],
  ["withdrawn", "## ~~Cards~~ {#cards}\nPay.\n## Notes {#notes}\nPin.", ["[Notes] Pin."]],
  [
    "withdrawn",
    "Pin.\n\n\tEvery guest may list the notes of a wall. ~~Pay.~~",
    ["Pin.", "Every guest may list the notes of a wall."],
  ],
  ["withdrawn", "Pin. <s>Pay.</s>", ["Pin."]],
  ["withdrawn", "## ~~Cards~~\nPay.\n### Refunds\nPay back.\n## Notes\nPin.", ["[Notes] Pin."]],
  ["withdrawn", "- ~~Cards~~\n  - Pay.\n- **~~Bills~~**: Pay.\n- Pin.", ["Pin."]],
  ["withdrawn", "| A | B |\n|-|-|\n| ~~Cards~~ | Pay |\n| Pin | ~~1~~ 2 |", ["A: Pin | B: 2"]],
  ["withdrawn", "| A | ~~B~~ |\n|-|-|\n| Pin | Pay |", ["A: Pin"]],
  ["withdrawn", "~~Later:~~\n\n- Pay\n\nPin.", ["Pin."]],
  ["withdrawn", "~~Pay first.~~\n\n- Pin", ["Pin"]],
  ["withdrawn", "**~~Cards~~**\n\nPay.\n\n**Notes**\n\nPin.", ["[Notes] Pin."]],
  ["withdrawn", "~~**1\\. Cards**~~\n\n**1.1 Refunds**\n\nPay.\n\n**2\\. Notes**\n\nPin.", ["[2. Notes] Pin."]],
  ["withdrawn", "**~~Cards:~~**\n\nPay.\n\n**Notes:**\n\nPin.", ["[Notes] Pin."]],
  ["withdrawn", "**~~Pay at once.~~**\n\nPin.", ["Pin."]],
  ["embedded", "Pin.\n\n![Pay](mock.png)\n\n<script>\nPay()\n</script>", ["Pin."]],
  ["metadata", "---\ntitle: Pay\n---\nPin.", ["Pin."]],
  ["metadata", "- [Pay](#pay)\n\nPin.", ["Pin."]],
  [
    "metadata",
    "# Feature Specification: Wall\n**Status**: Draft\n## Execution Status\n- [x] Pay\n## Rules\nPin.",
    ["[Rules] Pin."],
  ],
])("sets aside as %s: %j", (why, text, expected) => {
  expect(lines(text)).toEqual(expected);
  expect(cutMarkdown(text).setAside).toContainEqual({ why, text: expect.stringContaining("Pay") });
});

test.each<[string, string[]]>([
  [
    "## Not in this version\n### Payments\nTake cards.\n## Now\nPin.",
    ["[Not in this version > Payments] Take cards.", "[Now] Pin."],
  ],
  ["Not now:\n- Payments\n  - Cards\n\nPin.", ["[Not now] Payments", "[Not now > Payments] Cards", "Pin."]],
  ["Not now:\n\nPayments\n- Cards", ["Not now:", "[Not now > Payments] Cards"]],
  ["1\\. Pin a note\\.\n2\\. Then:\n\n   \\* list it\n3\\. Count", ["Pin a note.", "[Then] list it", "Count"]],
  ["**1\\. Later**\n\n1.1 Cards\n\nPay.\n\n**2\\. Now**\n\nPin.", ["[1. Later > 1.1 Cards] Pay.", "[2. Now] Pin."]],
  [
    "**Later:**\n\nPay.\n\nRefund.\n\n**Now:**\n\n- Pin\n\nCount.",
    ["[Later] Pay.", "[Later] Refund.", "[Now] Pin", "Count."],
  ],
  ["- Later\n\n    ### Cards\n\n    Pay.\n- Pin", ["Later", "[Later > Cards] Pay.", "Pin"]],
  ["* Pin\n\n  ## Later\n\n  Not yet.\n\n* Pay", ["Pin", "[Later] Not yet.", "[Later] Pay"]],
  ["## Later\n\n> # Cards\n> Pay.\n\nRefund.", ["[Later > Cards] Pay.", "[Later] Refund."]],
  ["## Later\n\n<aside>\n\n# Cards\n\nPay.\n\n</aside>\n\nRefund.", ["[Later > note > Cards] Pay.", "[Later] Refund."]],
  ["Keep [notes.md](http://notes.md) as [this](http://a.example/).", ["Keep notes.md as [this](http://a.example/)."]],
  [":::caution\nKeys expire.\n:::\n\nPin.", ["[caution] Keys expire.", "Pin."]],
  ["> [!WARNING]\n> Keys expire.\n\nPin.", ["[warning] Keys expire.", "Pin."]],
  ['Example request body:\n\n```json\n{ "a": 1 }\n```', ['Example request body:\n{ "a": 1 }']],
  ["- Send:\n\n  ```\n  GET /\n  ```", ["Send:\nGET /"]],
  ["<details><summary>Later</summary>\n\n- Pay\n\n</details>\n\nPin.", ["[Later] Pay", "Pin."]],
  ["<aside>\n💡 Pin.\n\n</aside>\n<ul><li>One<ul><li>Two</li></ul></li></ul>", ["💡 Pin.", "One", "[One] Two"]],
  ["<table>\n<tr><th>Role</th></tr>\n<tr><td><b>guest</b></td></tr>\n</table>", ["Role: guest"]],
  ["Links last a week.[^1] Pin.\n\n[^1]: Seven days", ["Links last a week (Seven days).", "Pin."]],
  ["FR-1. Pin [NEEDS CLARIFICATION: How? Who?] notes.", ["FR-1. Pin [NEEDS CLARIFICATION: How? Who?] notes."]],
  ["- [ ] Pin\n- [x] List\n- [] Count", ["Pin", "[x] List", "Count"]],
  ["- Q: How long are notes kept? → A: A week", ["Q: How long are notes kept? → A: A week"]],
  ["**Now:**\n\n- Pin\n\n  **Later:**\n- Pay", ["[Now] Pin", "[Later] Pay"]],
  ['<aside>\n<img src="https://www.notion.so/icons/pin_gray.svg" width="40px" /> Pin.\n\n</aside>', ["Pin."]],
  [
    "<core_features>\n  <title>Wall</title>\n  <notes>\n    - Pin\n  </notes>\n\n  <out_of_scope>\n    - Pay\n  </out_of_scope>\n</core_features>",
    ["[core features] title: Wall", "[core features > notes] Pin", "[core features > out of scope] Pay"],
  ],
  ["Send:\n\n```\n<new_note>\n</new_note>\n```", ["Send:\n<new_note>\n</new_note>"]],
  [
    "Owner: pins notes, and takes down those of others\nGuest: reads the notes, and pins none at all",
    ["Owner: pins notes, and takes down those of others", "Guest: reads the notes, and pins none at all"],
  ],
  [
    "Notes can be pinned, moved and thrown overboard\nEvery wall has a name of its own, which only its owner may change later",
    [
      "Notes can be pinned, moved and thrown overboard",
      "Every wall has a name of its own, which only its owner may change later",
    ],
  ],
  [
    "Notes can be pinned and moved by anyone but the\nOwner, who has a wall of their own and may rename it whenever they like",
    [
      "Notes can be pinned and moved by anyone but the Owner, who has a wall of their own and may rename it whenever they like",
    ],
  ],
  ["    Pin. List.\n\n    • Count", ["Pin.", "List.", "Count"]],
  [
    "<script> and <b>x</b> stay text.\n\nSo do `<!-- a -->`, <name> and 1~2 or 3~4.",
    ["<script> and <b>x</b> stay text.", "So do `<!-- a -->`, <name> and 1~2 or 3~4."],
  ],
])("reads %j", (text, expected) => {
  expect(lines(text)).toEqual(expected);
});

test("a long lead-in is shortened in its middle, since its last words may rule the list out", () => {
  const leadIn = `Things that we ${"talked and ".repeat(9)}chose not to build:`;
  expect(lines(`${leadIn}\n- Pay`).at(-1)).toMatch(/^\[Things that we .{20,30}….{20,30}chose not to build\] Pay$/);
});

test("the plain text of an RFC is read by its sections, across its pages", () => {
  const text = `Wall Working Group                               A. Writer
Request for Comments: 9999                       June 2020

                    Pinning Notes

Table of Contents

   1.  Notes . . . . . . . . . . . . . . . . . . . . 2

1.  Notes

1.1.  Limits

   A server MUST refuse a note that is longer than the

Writer               Informational                [Page 1]

RFC 9999             Pinning Notes               June 2020

   wall allows.

   It answers with:

   o  the status 413

Author's Address

   A. Writer

Writer               Informational                [Page 2]
`;
  expect(lines(text)).toEqual([
    "Pinning Notes",
    "[1. Notes > 1.1. Limits] A server MUST refuse a note that is longer than the wall allows.",
    "[1. Notes > 1.1. Limits > It answers with] the status 413",
  ]);
  expect(cutMarkdown(text).setAside.map(({ why }) => why)).toEqual(["metadata", "metadata", "metadata"]);
  expect(lines("Internet-Draft authors pin notes.\nSo do guests.")).toHaveLength(2);
});

test("the planner sees where a heading ends", () => {
  const { sentences } = numberSentences(cutMarkdown("Not now:\n- Pay\n\nPin.").pieces);
  expect(sentenceList(sentences)).toBe("[Not now]\nS1 Pay\n[Under no heading]\nS2 Pin.");
});

const paths = Array.from({ length: 113 }, (_, n) => [
  `/things${n}`,
  { parameters: [{ name: "key" }], get: {}, post: {} },
]);
const api = {
  openapi: "3.1.0",
  paths: Object.fromEntries(paths),
  components: { schemas: { Thing: { type: "object" } } },
};
const cutSpec = (name: string, text: string) =>
  cutVision({ path: "v.md", text: "", specs: [{ name, text }] }, 2).pieces;

test("OpenAPI is cut by operation, the same in JSON and in YAML", () => {
  const pieces = cutSpec("api.json", JSON.stringify(api));
  expect(pieces.filter(({ section }) => section === "Operations")).toHaveLength(226);
  expect(pieces.slice(-2).map(({ text }) => text)).toEqual([
    'POST /things112 {"parameters":[{"name":"key"}]}',
    'Thing {"type":"object"}',
  ]);
  expect(cutSpec("api.yaml", stringify(api))).toEqual(pieces.map((piece) => ({ ...piece, source: "api.yaml" })));
  expect(() => cutSpec("api.yaml", "openapi: 3.0.0\npaths: [")).toThrow(/api\.yaml .* line 2/);
});

test("an operation that is commented out is set aside, and a # inside a value is not", () => {
  const text = `openapi: 3.0.0
paths:
  /notes:
    get:
      description: |
        # Lists notes
  # /pay:
  #   post: {}
`;
  const { pieces, setAside } = cutVision({ path: "api.yaml", text, specs: [] }, 2);
  expect(pieces.at(-1)?.text).toContain("# Lists notes");
  expect(setAside).toEqual([{ why: "hidden", text: expect.stringMatching(/^\/pay:\s+post: \{\}$/) }]);
});

test("a Cucumber feature is cut by scenario, without its comments", () => {
  const text = `Feature: Notes
  Anyone may read. Members pin.

  @later
  Scenario Outline: Pinning
    When I pin:
      """
      # <title>
      """
    Examples:
      | title |
    # | Pay   |
      | Hello |

  Rule: Guests
    Scenario: Reading
      Then I see notes
`;
  expect(cutVision({ path: "notes.feature", text, specs: [] }, 2)).toEqual({
    pieces: [
      { section: "Feature: Notes", text: "Anyone may read." },
      { section: "Feature: Notes", text: "Members pin." },
      {
        section: "Feature: Notes",
        text: '@later Scenario Outline: Pinning\nWhen I pin:\n"""\n# <title>\n"""\nExamples:\n| title |\n| Hello |',
      },
      { section: "Feature: Notes > Rule: Guests", text: "Scenario: Reading\nThen I see notes" },
    ],
    setAside: [{ why: "hidden", text: "| Pay |" }],
  });
});

test("a sentence that is put into a wrapped paragraph leaves the others as they were cut", () => {
  const lines = [
    "Members ask for a seat by letter, and the club answers within a week (on paper, or else in plain JSON",
    "To/From/Subject) with a seat's number. A seat that nobody claims within the month is offered to others.",
    "A letter costs nothing.",
  ];
  const added =
    "Anyone who has been a member for ten years or more may bring a guest, who pays no fee at the door and may sit anywhere.";
  const sentencesOf = (text: string) => cutMarkdown(text).pieces.map((piece) => piece.text);
  expect(sentencesOf(`${lines.join("\n")} ${added}`)).toEqual([...sentencesOf(lines.join("\n")), added]);
});
