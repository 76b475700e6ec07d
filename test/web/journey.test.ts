import { expect, onTestFinished, test } from "vitest";
import { startCloudflare } from "../support/cloudflare-stand-in/stand-in.ts";
import { corpusApp } from "../support/corpus.ts";
import { call } from "../support/scripted-model.ts";
import { handInEdits, openWorkshop, scriptedTeam } from "../support/scripted-team.ts";
import { audit, button, endingOf, link, press, see, serve, type, useBrowser } from "./support.ts";

const openPage = useBrowser();

const RULE = "body > header { flex-wrap: wrap;";
const GREEN = "rgb(0, 100, 0)";

const scriptedLook = scriptedTeam({
  "plan.sort/1/1": call("submit_sorting", {
    path: "look",
    summary: "Put a dark green band above the header",
    edits: [{ old: "work on a phone.", new: "work on a phone. The header has a dark green band above it." }],
    pages: ["board"],
    files: ["public/app.css"],
  }),
  "look/1/1": handInEdits(["public/app.css", RULE, `${RULE} border-top: 0.75rem solid ${GREEN};`]),
});

test("an owner signs in through the outbox, acts as the admin, changes the app, undoes that and deploys", async () => {
  const shop = await openWorkshop(scriptedLook);
  const cloudflare = await startCloudflare();
  onTestFinished(cloudflare.close);
  const settings = { ...shop.settings, env: { ...shop.settings.env, ...cloudflare.env } };
  corpusApp("wishboard", settings.out);
  const page = await openPage((await serve(settings)).link());
  page.on("dialog", (dialog) => dialog.accept());
  const app = page.frameLocator("iframe");
  const tab = (name: string) => page.getByRole("navigation", { name: "This app" }).getByRole("link", { name });
  const band = () =>
    app
      .locator("body > header")
      .evaluate((header) => getComputedStyle(header).borderTopColor)
      .catch(() => "reloading");
  const soon = { timeout: 60_000 };

  await press(link(page, /^wishboard/));
  await press(app.getByRole("link", { name: "Sign in", exact: true }));
  await type(app.getByLabel("Email"), "owner@example.com");
  await page.keyboard.press("Enter");
  await see(page, "To owner@example.com");
  await audit(page, "app");
  await press(link(page, /\/auth\/verify/));
  await app.getByRole("banner").getByText("owner").waitFor();

  await press(page.getByRole("button", { name: /^boss/ }));
  await app.getByRole("link", { name: "Calendar sync" }).click();
  await app.getByLabel("Status").selectOption("Planned");
  await app.getByRole("button", { name: "Save status" }).click();
  await app.getByText("Status saved.").waitFor();
  await press(button(page, "Phone"));
  await expect.poll(() => app.locator("body").evaluate(() => innerWidth), soon).toBe(390);

  await type(page.getByLabel("What should be different?"), "Put a dark green band above the header");
  // The app's own browser scenarios would take minutes, and are not what this tests.
  await press(page.getByText("More options"));
  await press(page.getByLabel("Waive the checks"), "Space");
  await press(button(page, "Plan the change"));
  await see(page, "The header has a dark green band above it.");
  await audit(page, "app-planned");
  expect(await band()).not.toBe(GREEN);
  await press(button(page, "Build it"));
  await see(page, "Working on it");
  expect(await endingOf(settings)).toBe("ready");
  await expect.poll(band, soon).toBe(GREEN);
  await app.getByRole("listitem").filter({ hasText: "Calendar sync" }).getByText("Planned").waitFor();

  await press(button(page, "Undo"));
  await see(page, "It is taken back.");
  await expect.poll(band, soon).not.toMatch(/0, 100, 0|reloading/);

  await press(link(page, "Deploy"));
  await press(button(page, "Deploy to staging"));
  await page.waitForURL(/#\/runs\//);
  expect(await endingOf(settings)).toBe("deployed");
  await see(page, "Live in staging");
  const board = (await link(page, "Board").getAttribute("href")) ?? "";
  expect(await (await fetch(board)).text()).toContain("What do you wish for?");
  expect(await (await fetch(`${board}app.css`)).text()).not.toContain(GREEN);
  await press(link(page, "Go to wishboard"));
  await press(tab("Live"));
  await see(page, "Up to date");
  await audit(page, "app-live");
  await press(link(page, "Apps"));
  await see(page, "Staging is up to date");
  await audit(page, "apps");
});
