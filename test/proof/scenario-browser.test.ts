import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer, get } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openGateway } from "../../src/proof/browser/gateway.ts";
import { findBrowser } from "../../src/proof/browser/locate.ts";
import { createBrowserPool } from "../../src/proof/browser/pool.ts";
import { runScenario } from "../../src/proof/scenario/runner.ts";
import { treeOf } from "../../src/proof/showroom/camera.ts";
import { checkSteps } from "../../src/rules/scenario/step-gates.ts";
import {
  addParcel,
  depotBlueprint as blueprint,
  type Depot,
  listParcels,
  openDepot,
  scenarioOf,
  signIn,
  whoAmI,
} from "../support/depot.ts";

const browser = createBrowserPool(process.env);
let depot: Depot;
beforeAll(async () => {
  depot = await openDepot();
});
afterAll(() => Promise.all([browser.close(), depot.close()]));

const onPage = (...actions: object[]) => ({ browser: actions, pages: ["home"] });

function run(steps: unknown[], rest?: object, screenshotDir?: string) {
  const scenario = scenarioOf(steps, rest);
  expect(checkSteps(scenario, blueprint)).toEqual([]);
  return runScenario(scenario, { app: depot.app, blueprint, seed: "seed", browser, screenshotDir });
}

test("a double click is two clicks", async () => {
  const twice = onPage(
    { goto: "/" },
    { fill: "Label", with: "Box" },
    { click: "add parcel", double: true },
    { see: { role: "listitem", count: 2 } },
  );
  expect((await run([twice])).failure).toBeUndefined();
});

test.each(["Send", "Word"])("Enter on %s waits while the page holds its button, as a click does", async (on) => {
  const held = onPage({ goto: "/held.html" }, { press: "Enter", on }, { see: "Sent" });
  expect((await run([held])).failure).toBeUndefined();
});

test.each([
  ["is still open", [], "no_answer"],
  ["has been left", [{ goto: "/held.html" }], "expectation_failed"],
])("a failure after a request was given up, by a page that %s", async (_, since, code) => {
  const givesUp = [{ goto: "/impatient.html" }, { click: "Load" }, { see: "Gave up" }];
  expect((await run([onPage(...givesUp, ...since, { url: "/elsewhere" })])).failure?.code).toBe(code);
});

test("a page that forbids scripts is outlined once its buttons are free, and is blamed for no error", async () => {
  const context = await browser.newContext({});
  onTestFinished(() => context.close());
  const page = await context.newPage();
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  await page.setContent(
    `<meta http-equiv="Content-Security-Policy" content="script-src 'none'"><button aria-disabled="true">Send</button>`,
  );
  const outline = treeOf(page);
  await page.getByRole("button").evaluate((button) => button.removeAttribute("aria-disabled"));
  expect([await outline, errors]).toEqual(['button "Send"', []]);
});

test("a person's way through a page", async () => {
  const steps = [
    addParcel("Box 1"),
    addParcel("Box 11"),
    onPage(
      { goto: "/" },
      { fill: "Label", with: "<b>{{fresh.a}}</b>" },
      { select: "Size", with: "large" },
      { check: "Fragile" },
      { click: "add parcel" },
      { see: { order: ["<b>{{fresh.a}}</b>", "Box 11", "Box 1"] } },
      { see: { role: "listitem", count: 3 } },
      { see: { name: "Size", value: "Large" } },
      { see: { role: "checkbox", name: "Fragile", checked: true } },
      { click: "Copy", in: "Box 1" },
      { clipboard: "parcel 1" },
      { save: "id", from: "clipboard", re: "\\d+" },
      { click: "Remove", in: "Box 11", confirm: "dismiss" },
      { click: "Remove", in: "Box {{id}}", confirm: "accept" },
      { notSee: "Box 1" },
      { press: "Enter", on: "Label" },
      { upload: "Photo", file: { filename: "Été.png", content: { $bytes: 500 } } },
      { download: "Get photo", expect: { filename: "Été.png", body: { $bytes: 500 } } },
      { click: "Clear all", confirm: "dismiss" },
      { see: "Box 11" },
      { click: "Clear all", confirm: "accept" },
      { notSee: { role: "listitem" } },
      { reload: true },
      { url: "/" },
    ),
    listParcels({ $len: 3 }),
  ];
  const { failure, screenshots } = await run(steps, {}, join(depot.dir, "screenshots"));
  expect(failure).toBeUndefined();
  const widths = screenshots.map(({ viewport, file }) => [viewport, readFileSync(file).readUInt32BE(16)]);
  expect(Object.fromEntries(widths)).toEqual({ phone: 375, desktop: 1280 });
});

test("the browser shares the actor's cookies and the world's clock, and can go offline", async () => {
  const steps = [
    signIn("visitor"),
    onPage(
      { goto: "/" },
      { see: "Hello, visitor" },
      { see: "Year 2040" },
      { click: "Sign in" },
      { see: "Hello, page" },
    ),
    whoAmI("visitor", "page"),
    onPage({ see: "Listening" }, { offline: true }, { see: "Reconnecting" }, { offline: false }, { see: "Listening" }),
    { advance: "400d" },
    onPage({ reload: true }, { see: "Hello, stranger" }, { see: "Year 2041" }),
  ];
  expect((await run(steps, { clock: "2040-06-01T00:00:00Z" })).failure).toBeUndefined();
});

test.each([
  ["throw", "page_error"],
  ["asset", "missing_asset"],
  ["foreign", "foreign_request"],
  ["wide", "sideways_scroll"],
  ["unlabelled", "accessibility"],
  ["alert", "page_alert"],
  ["status", "undeclared_status"],
])("a page with the fault %s fails as %s", async (fault, code) => {
  expect((await run([onPage({ goto: `/?${fault}` }, { see: "Hello" })])).failure?.code).toBe(code);
});

test("a confirmation that is never asked fails, and the failure shows the page", async () => {
  const { failure } = await run([onPage({ goto: "/" }, { click: "Sign in", confirm: "accept" })]);
  expect(failure).toMatchObject({
    code: "not_on_page",
    request: expect.stringContaining("action 2"),
    actual: expect.stringContaining('button "Add parcel"'),
  });
});

test("the gateway reaches its own origin and no other port", async () => {
  const servers = [createServer((_, answer) => answer.end()), createServer((_, answer) => answer.end())];
  await Promise.all(servers.map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
  const [own = "", other = ""] = servers.map((server) => `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  const gateway = await openGateway(own);
  const ask = (origin: string) => once(get(gateway.url, { path: `${origin}/`, agent: false }), "response");
  expect((await ask(own))[0].statusCode).toBe(200);
  await expect(ask(other)).rejects.toMatchObject({ code: "ECONNRESET" });
  for (const closable of [gateway, ...servers]) closable.close();
});

test("a named browser that is missing is unavailable, and nothing is installed in its place", async () => {
  const pool = createBrowserPool({ ...process.env, WORKERWRIGHT_BROWSER: join(depot.dir, "nothing") });
  const fault = { kind: "unavailable", code: "browser_unavailable", hint: expect.stringContaining("--no-browser") };
  await expect(pool.newContext({})).rejects.toMatchObject(fault);
});

test.runIf(process.platform === "linux")("Playwright's cache is searched last, newest build first", () => {
  const [, newest, onPath] = [
    "chromium-999/chrome-linux/chrome",
    "chromium-1200/chrome-linux64/chrome",
    "bin/chromium",
  ].map((name) => {
    const path = join(depot.dir, name);
    mkdirSync(join(path, ".."), { recursive: true });
    writeFileSync(path, "", { mode: 0o755 });
    return path;
  });
  expect(findBrowser({ PLAYWRIGHT_BROWSERS_PATH: depot.dir })).toBe(newest);
  expect(findBrowser({ PLAYWRIGHT_BROWSERS_PATH: depot.dir, PATH: join(depot.dir, "bin") })).toBe(onPath);
});
