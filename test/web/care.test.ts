import { expect, test } from "vitest";
import { yardForTest } from "../deploy/support.ts";
import { storeALittle, WITH_STORES, WORKER } from "../live/support.ts";
import { audit, button, endingOf, link, press, see, serve, type, useBrowser } from "./support.ts";

const openPage = useBrowser();

test("a live app is deployed, listened to, queried, backed up and destroyed from its page", async () => {
  const { settings, cloudflare } = await yardForTest(WITH_STORES);
  const page = await openPage((await serve(settings)).link("/apps/wall/live"));
  await press(button(page, "Deploy to staging"));
  await see(page, "Live in staging");
  await storeALittle(cloudflare);
  await press(link(page, "Go to wall"));
  await press(link(page, "Deploy"));
  await press(link(page, "Look after staging"));

  await press(button(page, "Listen"));
  await see(page, /^Listening$/);
  await cloudflare.fetch(WORKER, "/api/boom/lovelace");
  await see(page, "No wall for lovelace");
  await press(page.getByText("Have it mended"));
  await see(page, "No wall for [removed]");

  await page.getByLabel("SQL").fill("DELETE FROM messages");
  await press(button(page, "Run the query"));
  await page.getByRole("alert").waitFor();
  await page.getByLabel("SQL").fill("SELECT text FROM messages");
  await press(button(page, "Run the query"));
  await page.getByRole("cell", { name: "kept" }).waitFor();
  await press(button(page, "Back it up now"));
  await page.getByRole("button", { name: /^Restore/ }).waitFor();
  await audit(page, "care");

  const writes = [...cloudflare.writes];
  await press(button(page, "Destroy…"));
  await see(page, "Destroy wall in staging");
  await audit(page, "destroy");
  expect(cloudflare.writes).toEqual(writes);
  await type(page.getByLabel("Type wall to approve"), "wall");
  await press(button(page, "Approve and destroy"));
  await see(page, "It is gone from staging");
  expect(await endingOf(settings)).toBe("done");
});
