import { expect, test } from "vitest";
import type { Fault } from "../../src/domain/errors.ts";
import type { Journal } from "../../src/domain/journal.ts";
import { readAppSpec } from "../../src/store/app/spec.ts";
import { openProject } from "../support/cli.ts";
import { publishWall } from "../support/cloudflare-stand-in/shipyard.ts";
import { beginLog, logAttempt, logDesign, loggedPlan, logRelease, logTurn } from "../support/logged-run.ts";
import { audit, button, link, press, see, serve, type, useBrowser } from "./support.ts";

const openPage = useBrowser();

/** The page of a run whose log the test writes. */
async function pageOf(path: string, write: (journal: Journal) => void, previous?: object) {
  const { settings } = openProject();
  const journal = beginLog(settings, { previous });
  write(journal);
  journal.close();
  return openPage((await serve(settings)).link(`/runs/${journal.id}${path}`));
}

const stuckBy = (cause: Fault) => (journal: Journal) =>
  void journal.append({ type: "run.stopped", status: "stuck", cause });

test("a cap that was reached has its field, and a run that must be built again offers no Resume", async () => {
  const capped = await pageOf("", stuckBy({ code: "cap_reached", message: "Over.", hint: "Resume with --max-cost." }));
  await see(capped, "Raise the cap to go on.");
  expect(await capped.getByLabel("Cost cap in dollars").inputValue()).toBe("40");
  expect(await capped.getByLabel("Cost cap in dollars").isVisible()).toBe(true);

  const overtaken = await pageOf("", stuckBy({ code: "app_moved_on", message: "Overtaken.", hint: "Run build." }));
  await see(overtaken, "This run cannot go on");
  expect(await button(overtaken, "Resume").count()).toBe(0);
});

test("a planned change shows what it adds, changes and removes before Build", async () => {
  const { dir } = openProject();
  await publishWall(dir);
  const [first, second, third, fourth] = loggedPlan.requirements;
  const requirements = [
    first,
    { ...second, text: "Oldest first." },
    third,
    { ...fourth, id: "R9", text: "It has a logo." },
  ];
  const page = await pageOf(
    "",
    (journal) => {
      journal.append({ type: "plan.accepted", plan: { ...loggedPlan, requirements } });
      journal.append({ type: "run.stopped", status: "planned" });
    },
    readAppSpec(dir),
  );
  await button(page, "Build it").waitFor();
  expect(await page.locator(".differences li").allTextContents()).toEqual([
    `Removes${fourth.text}`,
    "AddsIt has a logo.",
    `ChangesOldest first.Was: ${second.text}`,
  ]);
  await audit(page, "planned-change");
  await press(link(page, "Vision"));
  await see(page, "Unchanged: 2");
  expect(await page.getByText("Not proven yet").count()).toBe(0);
});

test("a finished run says what is assumed, left out, not run and outdated, and leads to Deploy", async () => {
  const message = { headers: {}, body: "" };
  const exchange = (nth: number, of: number, step: number) => ({
    step,
    route: "pin",
    place: { nth, of },
    request: { method: "POST", path: "/api/messages", ...message },
    response: { status: 401, ...message },
  });
  const page = await pageOf("/vision", (journal) => {
    const assumptions = [{ text: "There is no home page.", sentences: ["S4"] }];
    logDesign(journal, { ...loggedPlan, requirements: loggedPlan.requirements.slice(0, 3), assumptions });
    const kept = { exchanges: [exchange(1, 30, 1), exchange(30, 30, 1)], pageExchanges: [exchange(1, 1, 2)] };
    const scenarios = [{ id: "needs-key", status: "passed" as const, screenshots: [], ...kept }];
    logRelease(journal, {}, { scenarios, probesNotRun: [{ id: "race-pin", kind: "race", why: "nothing starts it" }] });
    journal.append({ type: "app.published", commit: "c", tree: { "src/count.js": journal.put("older") } });
    journal.append({ type: "run.stopped", status: "ready" });
  });
  await see(page, "Assumed: 1");
  await see(page, "The app has changed since this run.");
  expect(await link(page, "Deploy").getAttribute("href")).toBe("#/apps/wall/live");
  await page.locator(".sentence").first().click();
  await page.locator(".scenario").first().waitFor();
  await page.locator(".scenario").evaluateAll((all) => all.map((each) => each.setAttribute("open", "")));
  for (const text of ["30 of 30", "by the page", "Step 1 sent 28 more requests."]) await see(page, text);
  await audit(page, "evidence");
  await link(page, "Checks").click();
  await see(page, "race-pin: nothing starts it");
});

test("the log is searched for the words on the screen and in a prompt, which is shown as text", async () => {
  const page = await pageOf("/log", (journal) => {
    logAttempt(journal, "store");
    logTurn(journal, "engineer", "store", {});
  });
  const found = () => page.locator(".event .type").allTextContents();
  await type(page.getByLabel("Search"), "attempt 1 of 3");
  await page.keyboard.press("Enter");
  await expect.poll(found, { timeout: 60_000 }).toEqual(["attempt.started"]);
  await page.getByLabel("Search").fill("pin a MESSAGE");
  await page.keyboard.press("Enter");
  await expect.poll(found, { timeout: 60_000 }).toEqual(["turn.asked"]);
  await press(page.locator("summary", { hasText: "In its prompt" }));
  await press(page.locator("summary", { hasText: /^Its prompt$/ }));
  await page.locator("pre", { hasText: /^Build it well\.$/ }).waitFor();
  await audit(page, "search");
});
