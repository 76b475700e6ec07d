import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { exportRecording } from "../../src/models/recording.ts";
import { readRun } from "../../src/store/runs/runs.ts";
import { openHumanChannel } from "../../src/surfaces/human/channel.ts";
import { openProject } from "../support/cli.ts";
import { beginLog, logAttempt, logDesign, loggedPlan, logRelease } from "../support/logged-run.ts";
import { call } from "../support/scripted-model.ts";
import { endOf, eventsOf, handIn, openWorkshop, scriptedTeam, writes } from "../support/scripted-team.ts";
import { WALL_VISION, wallFiles, wallPlan } from "../support/wall-app.ts";
import { audit, button, endingOf, link, press, see, serve, tabTo, type, useBrowser } from "./support.ts";

const openPage = useBrowser();

const tab = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "This run" }).getByRole("link", { name });
const summary = (page: Page, hasText: string) => page.locator("summary").filter({ hasText, visible: true }).first();

test("a pasted vision is replayed live, and a sentence leads to its evidence, all by keyboard", async () => {
  const shop = await openWorkshop(
    scriptedTeam({
      "store/1/1": { toolCalls: writes({ "public/index.html": "<p>Not mine</p>" }) },
      "store/1/2": handIn(wallFiles.store),
    }),
  );
  const recorded = await shop.build({ browser: true });
  expect(endOf(recorded)).toBe("ready");
  const recording = join(shop.dir, "wall.jsonl");
  writeFileSync(recording, exportRecording(shop.settings, recorded));

  const project = openProject();
  const page = await openPage((await serve(project.settings)).link());
  await see(page, "No model is set yet");
  await button(page, "Watch the demo").waitFor();
  await audit(page, "welcome");
  await press(link(page, "Start a build"));
  await type(page.getByLabel("Vision", { exact: true }), WALL_VISION);
  await type(page.getByLabel("App name"), "wall");
  await type(page.getByLabel("Model"), `replay:${recording}`);
  await audit(page, "new");

  // The page itself notes each state that it shows, so that a slow test misses none.
  await page.evaluate(`window.shown = new Set();
    new MutationObserver(() => shown.add(document.title)).observe(document.head, { subtree: true, childList: true })`);
  await press(button(page, "Start the build"));
  await see(page, "Replay of recorded answers");
  expect(await endingOf(project.settings)).toBe("ready");
  await page.getByRole("status").getByText("Ready").waitFor();
  expect(await page.evaluate("[...shown]")).toContain("wall: running · Workerwright");
  await link(page, /^count.*Done · 1 attempt/).waitFor();
  await see(page, "4 of 4");
  await audit(page, "overview");

  await press(tab(page, "Vision"));
  await see(page, "Proven: 4");
  await audit(page, "vision");
  await press(link(page, /Anyone can read the messages/));
  await see(page, "Messages are listed newest first.");
  await press(summary(page, "GET /api/messages"));
  await see(page, /"messages": \[\s+"second"/);
  await audit(page, "sentence");
  await press(link(page, /All sentences/));
  await page.locator(".sentence:focus", { hasText: "Anyone can read the messages" }).waitFor();
  await press(link(page, /The home page is headed/));
  const shot = page.getByRole("img", { name: /at phone width/ }).first();
  expect(
    await shot.evaluate((image: HTMLImageElement) => image.decode().then(() => image.naturalWidth)),
  ).toBeGreaterThan(300);
  await press(page.getByRole("button", { name: /, phone$/ }).first());
  await page.locator(":popover-open img").waitFor();
  await press(button(page, "Close"));
  await page.locator(":popover-open").waitFor({ state: "detached" });
  await audit(page, "screenshot");
  await press(link(page, /^Recorded in event/));
  await see(page, '"type": "release.checked"');
  await see(page, "The hash chain is whole");
  await press(summary(page, "Its proof"));
  await see(page, '"exchanges": [');
  await audit(page, "log");

  await press(tab(page, "Tasks"));
  await see(page, "Refused actions");
  await see(page, "+export async function pin({ env, body }) {");
  await see(page, "The judge's scores");
  await press(page.getByRole("navigation", { name: "Tasks" }).getByRole("link", { name: /count/ }));
  await see(page, "Wrote src/count.js");
  await audit(page, "task");
  await press(tab(page, "Checks"));
  await see(page, "Sabotage");
  await see(page, "Cacheable is the share");
  await audit(page, "checks");

  await press(link(page, "Preview the app"));
  await page.frameLocator("iframe").getByText("The wall").waitFor();
  const framed = page.frame("preview") ?? expect.unreachable();
  expect(new URL(framed.url()).origin).not.toBe(new URL(page.url()).origin);
  expect(await framed.evaluate("[document.referrer, document.cookie]")).toEqual(["", ""]);
  const opening = page.context().waitForEvent("page");
  await press(link(page, "Open in a tab"));
  const app = await opening;
  await see(app, "The wall");
  expect(await app.evaluate("[opener, document.referrer, document.cookie]")).toEqual([null, "", ""]);
  await app.close();

  expect((await project.run("report", "--html", "out/wall.html")).code).toBe(0);
  const file = join(project.dir, "out", "wall.html");
  expect(readFileSync(file, "utf8")).not.toMatch(/<script|(src|href)="(?!#|data:)/);
  await page.goto(pathToFileURL(file).href);
  await press(link(page, /Anyone can see how many/));
  expect(page.url()).toMatch(/#R3$/);
  await press(summary(page, "counts what was pinned"));
  await see(page, "GET /api/count");
  await audit(page, "report");
});

test("the channel opens a run's question, and the answer given there drives the run on", async () => {
  const question = (id: string, text: string) => ({
    id,
    text,
    options: ["2", "1"],
    sentences: ["S2"],
    blocks: ["R2"],
    whyNoDefault: "Either choice could hide a message that matters.",
  });
  const questions = [question("Q1", "How many days does a message stay?"), question("Q2", "How many may one pin?")];
  const shop = await openWorkshop(
    scriptedTeam({
      "plan/1/1": call("submit_plan", { ...wallPlan, questions }),
      "plan/2/1": call("submit_plan", {
        requirements: [{ ...wallPlan.requirements[1], sentences: ["S2", "A1", "A2"] }],
      }),
    }),
  );
  const { id } = await shop.build({ planOnly: true });
  let page!: Page;
  const human = openHumanChannel({
    settings: { ...shop.settings, env: { ...shop.settings.env, WORKERWRIGHT_HUMAN: "on" } },
    openUrl: async (url) => {
      page = await openPage(url);
      return true;
    },
  });
  try {
    expect(await human.openRun(id)).toEqual({ page: "questions" });
    const second = page.locator("form", { hasText: "How many may one pin?" });
    await second.getByLabel("Something else").check();
    await second.getByLabel("Your own answer").fill("1");
    await audit(page, "question");
    await press(page.getByRole("radio", { name: "2" }).first(), "Space");
    await press(button(page, "Send the answer").first());
    await page.getByText("How many days does a message stay?").waitFor({ state: "detached" });
    await press(button(page, "Send the answer"));
    await see(page, "The plan is ready");
    await audit(page, "planned");
  } finally {
    await human.close();
  }
  await see(page, "The dashboard's server has stopped");
  expect(readRun(shop.settings, id).run.answers.map(({ text }) => text)).toEqual(["2", "1."]);
});

test("a stuck run says why, and a hint resumes it", async () => {
  const shop = await openWorkshop(scriptedTeam({ "store/1/1": { text: "Done." }, store: { text: "Done." } }));
  const stuck = await shop.build();
  expect(stuck.run.status).toBe("stuck");
  const page = await openPage((await serve(shop.settings)).link("/runs"));
  await see(page, "Stuck");
  await audit(page, "runs");
  await press(link(page, /^wall/));
  await see(page, stuck.run.cause?.message ?? expect.unreachable());
  await link(page, /^count.*Blocked/).waitFor();
  await type(page.getByLabel("Hint"), "Write the files first.");
  await audit(page, "stuck");

  const held = Promise.withResolvers<void>();
  shop.recast(scriptedTeam({ store: () => held.promise.then(() => handIn(wallFiles.store)) }));
  await press(button(page, "Resume"));
  await link(page, /^store.*Running/).waitFor();
  await audit(page, "running");
  held.resolve();
  expect(await endingOf(shop.settings)).toBe("ready");
  await page.getByRole("status").getByText("Ready").waitFor();
  expect(eventsOf(readRun(shop.settings), "run.resumed")).toMatchObject([{ hint: "Write the files first." }]);
});

test("what was typed outlasts a refusal, a reload and Back, and a run is cancelled from its page", async () => {
  const { settings } = openProject();
  const page = await openPage((await serve(settings)).link("/new"));
  await page.getByLabel("Vision", { exact: true }).fill(WALL_VISION);
  await page.getByLabel("App name").fill("wall");
  await page.getByLabel("Model").fill("replay:missing.jsonl");
  await button(page, "Start the build").click();
  await page.getByRole("alert").getByText("missing.jsonl").waitFor();
  await page.reload();
  await link(page, "Runs").click();
  await see(page, "Each build, change and deploy will be here.");
  await page.goBack();
  expect(await page.getByLabel("Vision", { exact: true }).inputValue()).toBe(WALL_VISION);

  await page.getByLabel("Model").fill("relay");
  await button(page, "Start the build").click();
  await see(page, "Your own agent answers");
  page.once("dialog", (dialog) => dialog.accept());
  await button(page, "Cancel the run").click();
  await see(page, "The run was cancelled");
  await link(page, "New app").click();
  expect(await page.getByLabel("Vision", { exact: true }).inputValue()).toBe("");
});

test("markup from visions, models and apps stays text, here and in the shared report", async () => {
  const markup = `<img src=x id="injected"></pre></style><b id="injected">${"long".repeat(40)}`;
  const project = openProject();
  const journal = beginLog(project.settings);
  const requirements = loggedPlan.requirements.map((each) => ({ ...each, text: markup }));
  logDesign(journal, {
    ...loggedPlan,
    summary: markup,
    requirements,
    tasks: loggedPlan.tasks.map((each) => ({ ...each, goal: markup })),
  });
  journal.append({ type: "question.answered", question: "Q1", asked: markup, text: markup });
  logAttempt(journal, "store");
  const diff = journal.put(`diff --git a/x b/x\n@@ -0,0 +1 @@\n+${markup}\n`);
  journal.append({
    type: "task.accepted",
    task: "store",
    owner: "store",
    changes: {},
    commit: "c",
    diff,
    note: markup,
  });
  const message = { headers: { "x-note": markup }, body: markup };
  const exchange = {
    step: 1,
    route: "pin",
    request: { method: "GET", path: markup, ...message },
    response: { status: 200, ...message },
  };
  const failure = { code: "mismatch", step: 1, summary: markup, expected: markup, actual: markup, log: [markup] };
  const scenarios = [{ id: "needs-key", status: "failed" as const, failure, exchanges: [exchange], screenshots: [] }];
  logRelease(journal, { "needs-key": "failed", home: "skipped" }, { scenarios, notes: [markup] });
  journal.append({ type: "run.stopped", status: "stuck", cause: { code: "stuck", message: markup, hint: markup } });
  journal.close();
  await project.run("report", "--html", "report.html");

  const dashboard = await serve(project.settings);
  const page = await openPage("about:blank");
  const pages = ["", "/tasks/store", "/checks", "/log", "/vision/S1"].map((path) =>
    dashboard.link(`/runs/${journal.id}${path}`),
  );
  for (const url of [pathToFileURL(join(project.dir, "report.html")).href, ...pages]) {
    await page.goto("about:blank");
    await page.goto(url);
    await see(page, '<img src=x id="injected">');
    expect(await page.locator("#injected").count(), url).toBe(0);
  }
  await see(page, "Failed: 1");
  await audit(page, "failed");
});

test("a log of 100,000 events is paged, filtered and searched, and its damage shows", async () => {
  const { settings } = openProject();
  const journal = beginLog(settings);
  logDesign(journal);
  while (journal.events.length < 100_000) {
    const seq = journal.events.length + 1;
    if (seq === 500) logAttempt(journal, "count");
    else journal.append({ type: "command.ran", program: "git", args: [`number-${seq}-`], exitCode: 0, ms: 1 });
  }
  journal.close();
  const page = await openPage((await serve(settings)).link(`/runs/${journal.id}/log`));
  const seqs = async () => (await page.locator(".event .seq").allTextContents()).map(Number);
  await see(page, "100,000 events");
  expect((await seqs()).length).toBe(50);
  await press(link(page, "Older"));
  await see(page, "number-99901-");
  await link(page, "Oldest").click();
  await see(page, "run.started");
  await link(page, "Newer").click();
  await see(page, "number-100-");
  expect(await seqs()).toEqual(Array.from({ length: 50 }, (_, index) => 100 - index));

  await type(page.getByLabel("Search"), "NUMBER-77777-");
  await page.keyboard.press("Enter");
  await expect.poll(seqs, { timeout: 60_000 }).toEqual([77_777]);
  await page.getByLabel("Search").fill("");
  await page.getByLabel("Type").fill("attempt");
  await page.getByLabel("Task", { exact: true }).fill("count");
  await button(page, "Filter").click();
  await expect.poll(seqs, { timeout: 60_000 }).toEqual([500]);

  const log = join(journal.dir, "events.jsonl");
  writeFileSync(log, readFileSync(log, "utf8").replace("number-77777-", "NUMBER-77777-"));
  await press(button(page, "Check again"));
  await see(page, "The log is damaged");
  await see(page, /77,?777/);
});

test("the channel's prompts are answered on a page, and accept, cancel and timeout differ", async () => {
  const { settings } = openProject({ WORKERWRIGHT_HUMAN: "on" });
  const page = await openPage("about:blank");
  const human = openHumanChannel({ settings, openUrl: (url) => page.goto(url).then(() => true) });
  try {
    const filling = human.form({
      title: "A few details",
      message: "For the <b>seed</b> data.",
      fields: [
        { name: "team", label: "Team" },
        { name: "seats", label: "Seats", type: "number" },
        { name: "plan", label: "Plan", type: "choice", options: ["Free", "Paid"] },
        { name: "trial", label: "On trial", type: "boolean" },
        { name: "note", label: "Note", required: false },
      ],
    });
    await see(page, "For the <b>seed</b> data.");
    await type(page.getByLabel("Team"), "Blue");
    await type(page.getByLabel("Seats"), "4");
    await press(page.getByLabel("Plan"), "P");
    await audit(page, "prompt");
    await press(button(page, "Send"));
    expect(await filling).toEqual({ action: "accept", value: { team: "Blue", seats: 4, plan: "Paid", trial: false } });
    await see(page, "Your answer was sent");

    const choosing = human.select({ title: "Which colour?", options: ["Red", "Green"] });
    await tabTo(page.getByLabel("Red"));
    await page.keyboard.press("ArrowDown");
    await press(button(page, "Send"));
    expect(await choosing).toEqual({ action: "accept", value: "Green" });

    const confirming = human.confirm({ title: "Start over?" });
    await press(button(page, "No"));
    expect(await confirming).toEqual({ action: "cancel" });

    expect(await human.confirm({ title: "Still there?" }, { timeoutMs: 1 })).toEqual({ action: "timeout" });
    await see(page, "Nobody is waiting for this any more");
  } finally {
    await human.close();
  }
});
