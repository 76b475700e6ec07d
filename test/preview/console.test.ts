import type { Locator } from "playwright-core";
import { expect, test } from "vitest";
import { writeFiles } from "../../src/store/files/trees.ts";
import { audit, button, link, press, see, type, useBrowser } from "../web/support.ts";
import { openSheds } from "./support.ts";

const openPage = useBrowser();

test("an owner signs in through the outbox, acts as the seed's people, moves the clock and reads the data", async () => {
  const { dir, preview } = openSheds();
  writeFiles(dir, { ".dev.vars": "WARDEN_KEY=my-own-key\n" });
  const shown = await preview();
  const page = await openPage(shown.console);
  async function follow(control: Locator) {
    const [opened] = await Promise.all([page.context().waitForEvent("page"), press(control)]);
    await see(opened, "First edition");
    return opened;
  }

  await see(await follow(link(page, "Open as kim")), "for a keeper");
  const app = await follow(link(page, "Open as warden"));
  await see(app, "for a stranger");
  const census = () => app.evaluate('fetch("/api/census").then(({ status }) => status)');
  expect(await census()).toBe(200);
  await follow(link(page, "Open as a stranger"));
  expect(await census()).toBe(401);
  await press(button(page, "Run sweep now"));
  await see(page, "swept");
  expect(await page.content()).not.toContain("my-own-key");
  await audit(page, "console");

  await shown.get("/ask");
  await press(link(page, "Outbox (1)"));
  await see(page, "<b>Come in</b>");
  expect(await page.content()).toContain("x-key: [WARDEN_KEY]");
  await audit(page, "console-outbox");
  await see(await follow(link(page, /\/enter\//)), "for reader");

  await link(page, "Overview").click();
  await press(button(page, "+ 1 hour"));
  await see(page, "Moved");
  await app.reload();
  await see(app, "for a stranger");

  await link(page, "Data").click();
  await press(link(page, "people 1"));
  await see(page, "kim@example.com");
  await audit(page, "console-data");
  await type(page.getByLabel("Search the rows"), "nobody");
  await page.keyboard.press("Enter");
  await see(page, "No row has that.");

  // Even with the token, the app's origin cannot use the console.
  const reset = (url: URL, origin: string) =>
    fetch(url, { method: "POST", headers: { origin }, body: '{"empty":true}' });
  const { origin } = new URL(shown.console);
  expect((await reset(new URL("api/reset", shown.console), shown.url)).status).toBe(403);
  expect((await reset(new URL("/api/reset", origin), origin)).status).toBe(401);
  expect(await shown.text("/api/census", "my-own-key")).toBe('{"people":1}');
  expect((await reset(new URL("api/reset", shown.console), origin)).status).toBe(200);
  expect(await shown.text("/api/census", "my-own-key")).toBe('{"people":0}');
});
