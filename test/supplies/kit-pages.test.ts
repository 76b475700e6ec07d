// What the kit does for a person whose double click, signal, tab or sign-out comes at a bad moment.
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createSandbox } from "../../src/cloudflare/sandbox/sandbox.ts";
import { KIT } from "../../src/domain/kit.ts";
import { createBrowserPool } from "../../src/proof/browser/pool.ts";
import { openProver } from "../../src/proof/prover.ts";
import { checkRetries } from "../../src/rules/blueprint/retries.ts";
import { diarySpec } from "../support/diary-spec.ts";
import { diaryApp } from "../support/proof-subjects.ts";

const prover = openProver({ env: process.env, browser: true });
afterAll(() => prover.close());

/** Plays these steps once the diary has its two entries. */
async function play(app, ...more: object[]) {
  const [{ steps, ...scenario }] = app.spec.scenarios;
  const [{ failure }] = await prover.play(app, [{ ...scenario, steps: [...steps.slice(0, -1), ...more] }]);
  return failure;
}

test("the second half of a double click in a dialog does not reach the page behind it", async () => {
  const listener = 'document.addEventListener("click", ({ detail }) => detail > 1 && form.append("Clicked through"));';
  const burn = 'onClick(document.querySelector("#burn")';
  const browser = [
    { goto: "/entries/1" },
    { click: "Burn" },
    { see: { role: "dialog", name: "Burn this entry?" } },
    { see: { role: "dialog", text: "Cancel" } },
    { click: "Cancel", double: true },
    { notSee: "Clicked through" },
  ];
  expect(
    await play(diaryApp({ edits: [[burn, `${listener}\n${burn}`]] }), { browser, pages: ["edit"] }),
  ).toBeUndefined();
});

test("nor does that of a button reach the opposite one that takes its place", async () => {
  const burn = 'onClick(document.querySelector("#burn")';
  const pair = `const [show, hide] = ["Show it", "Hide it"].map((textContent) => Object.assign(document.createElement("button"), { textContent }));
const turn = () => { for (const button of [show, hide]) button.hidden = !button.hidden; };
hide.hidden = true;
form.before(onClick(show, turn), onClick(hide, turn));`;
  const browser = [
    { goto: "/entries/1" },
    { see: { name: "Title", value: "First frost" } },
    { click: "Show it", double: true },
    { see: "Hide it" },
  ];
  expect(await play(diaryApp({ edits: [[burn, `${pair}\n${burn}`]] }), { browser, pages: ["edit"] })).toBeUndefined();
});

test("a second try after a lost answer adds one record where the blueprint passes its gate, and two where it does not", async () => {
  const pages = diarySpec.blueprint.pages.map((page) => ({ ...page, calls: ["jot"] }));
  const careless = { ...diarySpec.blueprint, pages };
  const careful = { ...careless, kit: ["pages", "idempotency"] };
  expect([careless, careful].map((blueprint) => checkRetries(blueprint).map(({ code }) => code))).toEqual([
    ["retry_doubles"],
    [],
  ]);

  const jot = [{ fill: "A few words", with: "Hail" }, { click: "Jot" }];
  const browser = [
    { goto: "/" },
    { loseAnswer: true },
    ...jot,
    { see: "Could not reach the server" },
    { click: "Jot" },
    { see: { name: "A few words", value: "" } },
    ...jot,
    { see: { name: "A few words", value: "" } },
  ];
  const { name, columns } = KIT.idempotency.table;
  const files = { "migrations/0002_keys.sql": `CREATE TABLE ${name} (${columns.join(", ")});` };
  const entriesAfter = (blueprint, count: number) =>
    play(
      diaryApp({ files }, { ...diarySpec, blueprint }),
      { browser, pages: ["index"] },
      { http: "GET /api/entries", route: "list", expect: { status: 200, json: { $len: count } } },
    );
  expect([await entriesAfter(careful, 4), await entriesAfter(careless, 5)]).toEqual([undefined, undefined]);
});

test("writing is not lost without a warning, and a sign-out in any tab ends its draft", async () => {
  const [sandbox, pool] = [createSandbox(), createBrowserPool(process.env)];
  onTestFinished(() => Promise.all([sandbox.close(), pool.close()]).then(() => {}));
  const leave =
    'import { onClick, signOut } from "/factory/kit.js";\nonClick(document.querySelector("h1"), () => signOut("/api/sign-out", "/"));';
  const app = diaryApp({
    edits: [['onSubmit(document.querySelector("form")', `${leave}\nonSubmit(document.querySelector("form")`]],
  });
  const { url } = await (await sandbox.load(app.dir)).open({ secrets: {} });
  const context = await pool.newContext({});
  const asked: string[] = [];
  context.on("dialog", (dialog) =>
    asked.push(dialog.type()) && dialog.type() === "confirm" && dialog.page() === desk
      ? dialog.dismiss()
      : dialog.accept(),
  );
  const [desk, other] = [await context.newPage(), await context.newPage()];
  await Promise.all([desk, other].map((page) => page.goto(`${url}/new`)));
  const place = desk.getByLabel("Place");

  await place.click();
  await place.fill("By the weir");
  await desk.locator("h1").click();
  await expect.poll(() => asked).toEqual(["confirm"]);
  await desk.reload();
  expect([asked, await place.inputValue()]).toEqual([["confirm", "beforeunload"], "By the weir"]);

  await expect.poll(() => other.evaluate("navigator.locks.query().then(({ held }) => held.length)")).toBe(1);
  await other.locator("h1").click();
  await other.waitForURL(`${url}/`);
  await expect.poll(() => desk.evaluate('localStorage.getItem("kit:sign-outs")')).toBe("1");
  await desk.reload();
  expect([asked.lastIndexOf("confirm"), await place.inputValue()]).toEqual([2, ""]);
});
