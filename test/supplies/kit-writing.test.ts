// The ways in which the kit keeps a person's writing from being lost.
import { afterAll, expect, onTestFinished, test } from "vitest";
import { createSandbox } from "../../src/cloudflare/sandbox/sandbox.ts";
import { createBrowserPool } from "../../src/proof/browser/pool.ts";
import { diaryApp } from "../support/proof-subjects.ts";

const [sandbox, pool] = [createSandbox(), createBrowserPool(process.env)];
afterAll(() => Promise.all([sandbox.close(), pool.close()]).then(() => {}));

const ENTRY = "/api/entries/1";
const STAYS = ['goTo("/", "Saved.");', "form.dataset.saves = Number(form.dataset.saves ?? 0) + 1;"];
const PUBLISH = 'await api("/api/entries", { json });';
const NEW_IMPORTS = ["import { api, goTo, onSubmit }", "import { api, confirmAction, goTo, onSubmit }"];
const NO_DRAFT = ['<h1>New entry</h1>\n<form id="entry">', '<h1>New entry</h1>\n<form id="entry" data-no-draft>'];

/** The diary with one entry, and its owner's page. Every `confirm()` is answered with no. */
async function openDiary(edits: string[][] = [], files = {}) {
  const world = await (await sandbox.load(diaryApp({ edits, files }).dir)).open({ secrets: {} });
  const context = await pool.newContext({ baseURL: world.url });
  onTestFinished(() => context.close().then(() => world.close()));
  await context.request.post("/api/enter");
  await context.request.post("/api/entries", { data: { title: "Frost", place: "The mill" } });
  const asked: string[] = [];
  context.on("dialog", (dialog) => {
    if (dialog.type() !== "confirm") return dialog.accept();
    asked.push(dialog.message());
    return dialog.dismiss();
  });
  const page = await context.newPage();
  page.setDefaultTimeout(10_000);
  const stored = async () => (await context.request.get(ENTRY)).json();
  return {
    page,
    asked,
    stored,
    place: page.getByRole("textbox", { name: "Place" }),
    notice: page.getByRole("group", { name: "A newer version" }),
    press: (name: string) => page.getByRole("button", { name, exact: true }).click(),
    saved: (times: number) => page.locator(`form[data-saves="${times}"]`).waitFor(),
    saveElsewhere: async (fields: object) => context.request.put(ENTRY, { data: { ...(await stored()), ...fields } }),
  };
}

test.each([
  ["the answer", "await api(path)"],
  ["a copy of the answer", "{ ...(await api(path)) }"],
  ["a row of a list", '(await api("/api/entries"))[0]'],
])("a form filled from %s stops a stale save, and then saves only what was changed", async (_, record) => {
  const diary = await openDiary([STAYS, ["fill(form, await api(path))", `fill(form, ${record})`]]);
  await diary.page.goto("/entries/1");
  await diary.place.fill("Mine");
  await diary.saveElsewhere({ title: "Thaw", place: "Theirs" });
  await diary.press("Save");
  expect(await diary.notice.innerText()).toMatch(/Place, in the newer version\s+Theirs/);
  expect([await diary.place.inputValue(), (await diary.stored()).place]).toEqual(["Mine", "Theirs"]);
  await diary.press("Save my changes over it");
  await diary.saved(1);
  expect(await diary.stored()).toMatchObject({ title: "Thaw", place: "Mine" });
});

test("a form that the Worker filled in is guarded too", async () => {
  const diary = await openDiary([STAYS, ["loadInto(form, async () => fill(form, await api(path)));", ""]]);
  await diary.page.route("**/entries/1", async (route) => {
    if (route.request().url().includes("/api/")) return route.continue();
    const [response, { title, place }] = [await route.fetch(), await diary.stored()];
    const body = (await response.text())
      .replace('"title"', `"title" value="${title}"`)
      .replace("</textarea>", `${place}$&`);
    await route.fulfill({ response, body });
  });
  await diary.page.goto("/entries/1");
  for (const saves of [1, 2]) {
    await diary.place.fill(`Mine ${saves}`);
    await diary.press("Save");
    await diary.saved(saves);
  }
  await diary.place.fill("Mine again");
  await diary.page.locator("button:not([aria-disabled])", { hasText: "Save" }).waitFor();
  await diary.saveElsewhere({ place: "Theirs" });
  await diary.press("Save");
  await diary.press("Discard mine and load the newer one");
  await expect.poll(() => diary.place.inputValue()).toBe("Theirs");
});

test("a draft that is restored over a newer record says so, and is not saved unasked", async () => {
  const diary = await openDiary([STAYS]);
  await diary.page.goto("/entries/1");
  await diary.place.fill("Mine");
  await diary.saveElsewhere({ place: "Theirs" });
  for (const _ of [1, 2]) {
    await diary.page.reload();
    await diary.notice.waitFor();
  }
  await diary.press("Save");
  await diary.page.getByText("Not saved").waitFor();
  expect([await diary.place.inputValue(), (await diary.stored()).place]).toEqual(["Mine", "Theirs"]);
  await diary.press("Discard mine and load the newer one");
  await expect.poll(() => diary.place.inputValue()).toBe("Theirs");
  expect(await diary.notice.count()).toBe(0);
});

test("nobody is bothered by other fields, their own saves, a lost answer or a failed read", async () => {
  const diary = await openDiary([
    STAYS,
    ['"SELECT * FROM entries WHERE', '"SELECT *, random() AS votes FROM entries WHERE'],
    ["body.title, body.place, params.id", "body.title, body.place.toUpperCase(), params.id"],
  ]);
  const save = async (text: string) => {
    await diary.place.fill(text);
    await diary.press("Save");
  };
  await diary.page.goto("/entries/1");
  for (const saves of [1, 2]) await save(`Mine ${saves}`).then(() => diary.saved(saves));

  await diary.page.route(`**${ENTRY}`, (route) =>
    route.request().method() === "PUT" ? route.fetch().then(() => route.abort()) : route.continue(),
  );
  await save("Unanswered");
  await diary.page.getByText("Could not reach the server").waitFor();
  await diary.page.unrouteAll();
  await save("Mine 3").then(() => diary.saved(3));

  await diary.page.route(`**${ENTRY}`, (route) =>
    route.request().method() === "GET" ? route.abort() : route.continue(),
  );
  await save("Mine 4").then(() => diary.saved(4));
  expect((await diary.stored()).place).toBe("MINE 4");
});

test.each([
  ["a request that the kit knows", [], "Sign out, and lose", 200],
  [
    "some other request",
    [['await api("/api/sign-out", {', 'await fetch("/api/sign-out", {']],
    "You are signed out",
    401,
  ],
])("a page that signs out by %s asks about another page's draft", async (_, edits, question, status) => {
  const diary = await openDiary(edits);
  await diary.page.goto("/new");
  await diary.place.fill("By the weir");
  await diary.page.goto("/");
  await diary.press("Sign out");
  await expect.poll(() => diary.asked).toEqual([expect.stringContaining(question)]);
  expect((await diary.page.request.get(ENTRY)).status()).toBe(status);
  await diary.page.goto("/new");
  expect(await diary.place.inputValue()).toBe("By the weir");
});

const TO_SIGN_IN = [PUBLISH, `try { ${PUBLISH} } catch { return goTo("/"); }`];

test("a draft outlasts a session that ends, though the page catches the failure", async () => {
  const diary = await openDiary([TO_SIGN_IN]);
  await diary.page.goto("/new");
  await diary.place.fill("By the weir");
  await diary.page.context().clearCookies();
  await diary.press("Publish");
  await diary.page.waitForURL("/");
  await diary.page.goto("/new");
  expect([diary.asked, await diary.place.inputValue()]).toEqual([[], "By the weir"]);
});

test("writing that has no draft is asked about before the page leaves, unless it was sent", async () => {
  const diary = await openDiary([TO_SIGN_IN, NO_DRAFT]);
  await diary.page.goto("/new");
  await diary.place.fill("By the weir");
  await diary.page.context().clearCookies();
  await diary.press("Publish");
  await expect.poll(() => diary.asked).toEqual([expect.stringContaining("Leave this page")]);
  await diary.page.request.post("/api/enter");
  await diary.press("Publish");
  await diary.page.getByText("Published.").waitFor();
  expect(diary.asked).toHaveLength(1);
});

test("a form is not emptied when its own question is answered with no", async () => {
  const ask = [PUBLISH, `if (!(await confirmAction("Publish now?", "Yes"))) return;\n${PUBLISH}`];
  const diary = await openDiary([NEW_IMPORTS, ask]);
  await diary.page.goto("/new");
  await diary.place.fill("By the weir");
  await diary.press("Publish");
  await diary.press("Cancel");
  await diary.page.locator("button:not([aria-disabled])", { hasText: "Publish" }).waitFor();
  expect(await diary.place.inputValue()).toBe("By the weir");
});
