import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readNote } from "../../src/agents/notes.ts";
import { createSandbox } from "../../src/cloudflare/sandbox/sandbox.ts";
import { wranglerConfig } from "../../src/cloudflare/scaffold/wrangler-config.ts";
import { catalogueBundle } from "../../src/cloudflare/supplies/catalogue.ts";
import { suppliesFor } from "../../src/cloudflare/supplies/supplies.ts";
import { blueprintSchema } from "../../src/domain/blueprint.ts";
import { CATALOGUE, type LibraryName } from "../../src/domain/catalogue.ts";
import { createBrowserPool } from "../../src/proof/browser/pool.ts";
import { writeFiles } from "../../src/store/files/trees.ts";

const NAMES = Object.keys(CATALOGUE) as LibraryName[];
const has = (text: string) => expect.stringContaining(text);

/** Code that calls a library, and what it must give wherever the library runs. */
const CASES: [LibraryName, string, unknown][] = [
  ["markdown", 'renderMarkdown("# Hi\\n\\n*a* ~~b~~", { topHeading: 2 })', "<h2>Hi</h2>\n<p><em>a</em> <s>b</s></p>\n"],
  ["markdown", 'renderMarkdown("a\\nb", { breaks: true })', "<p>a<br>\nb</p>\n"],
  ["markdown", 'renderMarkdown("<img src=x onerror=a()>")', "<p>&lt;img src=x onerror=a()&gt;</p>\n"],
  ["markdown", 'renderMarkdown("[a](javascript:b())")', expect.not.stringContaining("href")],
  [
    "markdown",
    'renderMarkdown("[a](/b?c=1&d) [e](notes/f)")',
    '<p><a href="/b?c=1&amp;d">a</a> <a href="notes/f">e</a></p>\n',
  ],
  ["markdown", 'renderMarkdown("|a|\\n|-:|\\n|1|")', has('<td align="right">1</td>')],
  ["markdown", 'sanitizeHtml(`<b onclick="a()">b</b><a href="javascript:a()">c</a>`)', "<b>b</b><a href>c</a>"],
  ["csv", 'parseCsv(`\\ufeffa;b\\r\\n"1;\\n2";1,5\\r\\n\\r\\n`).rows', [{ row: 2, values: { a: "1;\n2", b: "1,5" } }]],
  ["csv", 'parseCsv("a,b\\n1,2,3\\n4").errors', [{ row: 2, message: "Row 2 has more than 2 values." }]],
  ["csv", 'parseCsv(`a\\n"1`).errors', [{ row: 2, message: "Row 2 has a quote out of place." }]],
  ["csv", 'parseCsv("")', { columns: [], rows: [], errors: [] }],
  ["csv", 'toCsv([{ a: "=1", b: -2 }, { a: "x,y" }], ["a", "b"])', 'a,b\r\n"\'=1",-2\r\n"x,y",\r\n'],
  ["time", '["Europe/Lisbon", "UTC", "+01:00", "Mars/Base", 1].map(isTimeZone)', [true, true, false, false, false]],
  ["time", 'toInstant("2027-03-14T01:30", "America/New_York")', Date.parse("2027-03-14T06:30Z")],
  ["time", 'toInstant("2027-03-14T02:30", "America/New_York")', Date.parse("2027-03-14T07:30Z")],
  [
    "time",
    '[toInstant("2027-03-14T02:30", "America/New_York", "reject"), toInstant("2027-02-30", "UTC")]',
    [null, null],
  ],
  ["time", `toLocal(${Date.parse("2027-01-01T20:00Z")}, "Asia/Kathmandu")`, "2027-01-02T01:45"],
  ["ical", 'toCalendar("C", [{ id: "1", start: 0, end: 6e4, summary: "a,\\nb" }])', has("SUMMARY:a\\,\\nb\r\n")],
  ["ical", 'toCalendar("C", [{ id: "1", start: 0, summary: "a" }])', has("DTSTART:19700101T000000Z\r\n")],
  ["qr", '/viewBox="0 0 (\\d+)/.exec(qrSvg("a"))[1] / 10', 21 + 2 * 4],
  ["qr", 'qrDataUrl("a")', expect.stringMatching(/^data:image\/svg\+xml,%3Csvg/)],
  ["jwt", '(await verifyToken(await signToken({ sub: "a" }, "k", 60), "k")).sub', "a"],
  ["jwt", 'await verifyToken(await signToken({}, "k", 60), "other")', null],
  ["jwt", 'await verifyToken(await signToken({}, "k", 60), undefined)', null],
  [
    "jwt",
    'await verifyToken(["eyJhbGciOiJub25lIn0", (await signToken({}, "k", 60)).split(".")[1], ""].join("."), "k")',
    null,
  ],
  [
    "jwt",
    'await verifyToken(await new SignJWT({ exp: 1 }).setProtectedHeader({ alg: "HS256" }).sign(Uint8Array.of(107)), "k")',
    null,
  ],
  ["icons", "ICON_NAMES.every((name) => icon(name).childElementCount > 0)", true],
  [
    "charts",
    '["bar", "line", "pie", "doughnut"].map((type) => drawChart(document.body, { type, title: "T", labels: ["a"], series: [{ data: [3] }] }).canvas.textContent)',
    Array(4).fill("T. a: 3."),
  ],
];

const casesFor = (side: string) => CASES.filter(([name]) => [side, "both"].includes(CATALOGUE[name]));

function casesSource(side: string): string {
  const names = [...new Set(casesFor(side).map(([name]) => name))];
  const imports = names.map((name) => `import { ${catalogueBundle(name).exports} } from "./vendor/${name}.js";`);
  return `${imports.join("\n")}\nexport const run = async () => [${casesFor(side).map(([, code]) => code)}];`;
}

const dir = mkdtempSync(join(tmpdir(), "workerwright-test-"));
const [sandbox, browser] = [createSandbox(), createBrowserPool(process.env)];
let url: string;

beforeAll(async () => {
  const blueprint = blueprintSchema.parse({
    libraries: NAMES.map((name) => ({ name, for: CATALOGUE[name] })),
    files: [{ path: "src/cases.js", task: "all", purpose: "Calls each library" }],
  });
  writeFiles(dir, {
    ...suppliesFor(blueprint).files,
    "wrangler.jsonc": JSON.stringify(wranglerConfig("cases", blueprint, [])),
    "src/index.js": `import { run } from "./cases.js";
      export default { fetch: async (request, env) => request.method === "POST" ? Response.json(await run()) : env.ASSETS.fetch(request) };`,
    "src/cases.js": casesSource("worker"),
    "public/cases.js": casesSource("pages"),
    "public/empty.html": "<!doctype html><body>",
  });
  ({ url } = await (await sandbox.load(dir)).open({ secrets: {} }));
});
afterAll(async () => {
  await Promise.all([sandbox.close(), browser.close()]);
  rmSync(dir, { recursive: true, force: true });
});

function expectCases(side: string, results: unknown): void {
  for (const [index, [, code, expected]] of casesFor(side).entries()) {
    expect.soft((results as unknown[])[index], code).toEqual(expected);
  }
}

test("each library for the Worker works in workerd", async () => {
  expectCases("worker", await (await fetch(url, { method: "POST" })).json());
});

test("each library for pages works in Chromium", async () => {
  const page = await (await browser.newContext({})).newPage();
  await page.goto(`${url}/empty.html`);
  expectCases("pages", await page.evaluate('import("/cases.js").then(({ run }) => run())'));
});

test.each(NAMES)("%s has cases, carries its licences, and exports what its note imports", (name) => {
  const { text, packages, exports } = catalogueBundle(name);
  expect(CASES.map(([library]) => library)).toContain(name);
  expect(packages.length).toBeGreaterThan(0);
  for (const { name, version, license } of packages) {
    expect(license).toMatch(/^(MIT|ISC|BSD-\d-Clause|Apache-2\.0)$/);
    expect(text).toContain(`${name} ${version} (${license})`);
  }
  const [, taught = ""] = /import \{ (.+?) \}/.exec(readNote(`libraries/${name}`)) ?? [];
  expect(exports).toEqual(expect.arrayContaining(taught.split(", ")));
  expect(readNote("catalogue")).toContain(`\`${name}\``);
});
