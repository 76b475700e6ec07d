import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test, vi } from "vitest";
import { openProver } from "../../src/proof/prover.ts";
import { answersQuestion } from "../../src/rules/pages/deleting.ts";
import { failureFault, type Showing } from "../../src/rules/pages/failure.ts";
import { writeFiles } from "../../src/store/files/trees.ts";
import { diarySpec } from "../support/diary-spec.ts";
import { diaryApp, scopeOf } from "../support/proof-subjects.ts";

// Every kind runs, though another has failed, so that one faulty app shows them all.
vi.mock(import("../../src/proof/probes/kinds.ts"), async () => {
  const { PAGE_PROBE_KINDS } = await import("../../src/proof/probes/pages/kinds.ts");
  return { PROBE_KINDS: PAGE_PROBE_KINDS.map((kind) => ({ ...kind, costly: false })) };
});

const prover = openProver({ env: process.env, browser: true });
afterAll(() => prover.close());

test("pages on the kit pass every page probe", async () => {
  const app = diaryApp();
  const { findings, probes } = await prover.check(app, scopeOf(app));
  expect(findings.map(({ message }) => message)).toEqual([]);
  // The edit leaves its long text as it was saved, so it has no work to lose.
  expect(probes.map(({ id }) => id).sort()).toEqual([
    "destroying-remove",
    "double-submit-add",
    "double-submit-jot",
    "double-submit-remove",
    "failed-refresh-jot",
    "form-round-trip-save",
    "form-round-trip-save-stale",
    "layout-edit",
    "layout-index",
    "layout-new",
    "lost-page-address",
    "lost-work-add",
    "page-failure-edit",
    "page-failure-index",
    "signed-out-back",
    "stale-page-remove",
  ]);
});

test("an answer that an earlier step arranged to lose troubles no probe", async () => {
  const [writes] = diarySpec.scenarios;
  const sent = [{ fill: "Title", with: "Sleet" }, { click: "Publish" }, { see: "Could not reach the server" }];
  const onPage = [[{ goto: "/new" }, { loseAnswer: true }], sent].map((browser) => ({ browser, pages: ["new"] }));
  const app = diaryApp({ spec: { scenarios: [{ ...writes, steps: [...writes.steps.slice(0, -1), ...onPage] }] } });
  const { findings, probes } = await prover.check(app, scopeOf(app));
  expect(findings.map(({ message }) => message)).toEqual([]);
  expect(probes.map(({ id }) => id)).toContain("double-submit-add");
});

const BUTTON_COMES_BACK = `const form = document.querySelector("form");
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  button.disabled = true;
  const body = JSON.stringify(Object.fromEntries(new FormData(form)));
  await fetch("/api/entries", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  button.disabled = false;
  location.href = "/";
});`;

const CARELESS_LIST = `const list = document.querySelector("#entries");
async function show() {
  const entries = await (await fetch("/api/entries")).json();
  list.replaceChildren(...entries.map(({ id, title }) => {
    const [row, button] = [document.createElement("li"), document.createElement("button")];
    button.textContent = "Delete";
    button.onclick = () => fetch("/api/entries/" + id, { method: "DELETE" }).then(show);
    row.className = "row spread";
    row.append(title, button);
    return row;
  }));
}
list.append(Object.assign(document.createElement("li"), { textContent: "Loading…" }));
show().catch(() => {});
const jot = document.querySelector("#jot");
jot.onsubmit = async (event) => {
  event.preventDefault();
  const body = JSON.stringify({ title: jot.elements.title.value, place: "" });
  await fetch("/api/jottings", { method: "POST", headers: { "Content-Type": "application/json" }, body });
  const complain = () => jot.append(Object.assign(document.createElement("p"), { role: "alert", textContent: "Not saved." }));
  await show().then(() => jot.reset(), complain);
};
document.querySelector("#out").onclick = async () => {
  const isOut = await fetch("/api/sign-out", { method: "POST" }).catch(() => list.after("Could not reach the server"));
  if (isOut) location.href = "/new";
};`;

const KEEPS_RESTORED_PAGE = `<script>addEventListener("pageshow", (event) => event.stopImmediatePropagation());</script>`;

test("each planted fault fails its probe, which names the page", async () => {
  const app = diaryApp({
    edits: [
      ["fill(form, await api(path))", "fill(form, { title: (await api(path)).title })"],
      ["<title>Edit entry</title>", `<title>Edit entry</title>${KEEPS_RESTORED_PAGE}`],
      ["<h1>Edit entry</h1>", '<h1>Edit entry</h1><p style="width: 3rem">$1,200.00</p>'],
    ],
    files: { "public/new.js": BUTTON_COMES_BACK, "public/list.js": CARELESS_LIST },
  });
  // An entry that names no home, so that the router has no page to give.
  const entry = readFileSync(join(app.dir, "src/index.js"), "utf8");
  writeFiles(app.dir, { "src/index.js": entry.replace(/^ +(home|onError|notFound): .*\n/gm, "") });

  const { findings } = await prover.check(app, scopeOf(app));
  const found = (file: string | undefined, words: string) => [file, expect.stringContaining(words)];
  expect(Object.fromEntries(findings.map(({ probe, file, message }) => [probe, [file, message]]))).toEqual({
    "double-submit-add": found("public/new.html", "the table entries gained"),
    "double-submit-remove": found("public/index.html", "Late swallows"),
    "double-submit-jot": found("public/index.html", "the table entries gained"),
    "destroying-remove": found("public/index.html", '"First frost" was deleted at once'),
    "stale-page-remove": found("public/edit.html", '/entries/1 shows "First frost"'),
    "lost-work-add": found("public/new.html", "is gone"),
    "failed-refresh-jot": found("public/index.html", 'says "Not saved."'),
    "signed-out-back": found("public/index.html", '/ shows "'),
    "page-failure-index": found("public/index.html", 'it stays at "Loading…"'),
    "form-round-trip-save": found("public/edit.html", 'place went from "The old mill'),
    "layout-edit": found("public/edit.html", '"$1,200.00" is split'),
    "lost-page-address": found(undefined, "/new/ opened in a browser"),
  });
});

test.each([
  [{ click: "Delete" }, [{ goto: "/" }], false],
  [{ click: "Delete" }, [{ click: "First frost" }, { see: "Edit" }], false],
  [{ click: "Delete", in: "B" }, [{ click: "Delete", in: "A" }], false],
  [{ click: "Delete", confirm: "accept" }, [], true],
  [{ click: "Yes, remove it" }, [{ click: "Delete" }, { see: "Really?" }], true],
  [{ click: "Delete for good" }, [{ click: "Delete account" }], true],
  [{ click: "Close the shop" }, [{ fill: "Type its name", with: "Acme" }], true],
])("%j after %j answers a question: %s", (pressed, earlier, answers) => {
  expect(answersQuestion(pressed, earlier)).toBe(answers);
});

const showing = (main: string[], more: Partial<Showing> = {}): Showing => ({
  main,
  all: main,
  alerts: [],
  controls: 1,
  lang: "en",
  ...more,
});

test.each([
  ["says so", showing(["Notes", "Could not load your notes."]), undefined],
  ["announces it", showing(["Notes", "Hmm."], { alerts: ["Hmm."] }), undefined],
  ["says so in another language", showing(["Notes", "Échec du chargement"], { lang: "fr" }), undefined],
  ["tries again by itself", showing(["Notes", "reconnecting"], { controls: 0 }), undefined],
  ["did not need the data", showing(["Notes", "Buy milk", "10:02"]), undefined],
  ["claims to be empty", showing(["Notes", "No notes yet."]), "as if nothing had gone wrong"],
  ["goes blank", showing(["Notes"]), "no message"],
  ["loses its menu", showing(["Something went wrong."], { controls: 0 }), "how to go on"],
])("a page whose data fails and that %s", (_, failing, fault) => {
  const verdict = failureFault(showing(["Notes", "Buy milk", "10:01"]), failing);
  expect(verdict).toEqual(fault && expect.stringContaining(fault));
});
