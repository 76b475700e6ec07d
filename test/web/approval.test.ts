import { expect, onTestFinished, test, vi } from "vitest";
import { APPROVAL_MINUTES } from "../../src/rules/approval.ts";
import { readFolder } from "../../src/store/files/trees.ts";
import { readRun } from "../../src/store/runs/runs.ts";
import { openShipyard, WALL_KEY } from "../support/cloudflare-stand-in/shipyard.ts";
import { refused } from "../support/cloudflare-stand-in/stand-in.ts";
import { eventsOf } from "../support/scripted-team.ts";
import { audit, button, endingOf, link, press, see, serve, type, useBrowser } from "./support.ts";

const openPage = useBrowser();

async function openYard() {
  const yard = await openShipyard();
  onTestFinished(() => yard.close());
  const pin = (worker: string) =>
    yard.cloudflare.fetch(worker, "/api/messages", {
      method: "POST",
      headers: { authorization: `Bearer ${WALL_KEY}`, "content-type": "application/json" },
      body: JSON.stringify({ text: "Hello" }),
    });
  const filesWithKey = () =>
    Object.entries(readFolder(yard.dir))
      .filter(([, bytes]) => Buffer.from(bytes).includes(WALL_KEY))
      .map(([path]) => path);
  return { yard, pin, filesWithKey, dashboard: await serve(yard.settings) };
}

test("a person rejects one deploy and approves the next, and a previewed app can do neither", async () => {
  const { yard, pin, filesWithKey, dashboard } = await openYard();
  const first = await yard.request("production");
  const page = await openPage(dashboard.link("/runs"));
  await press(link(page, /Deploy to production.*Needs your approval/));
  for (const evidence of ["wall-db", "0001_store.sql", "3 of 4 requirements proven", "Messages are kept for ever."]) {
    await see(page, evidence);
  }
  await audit(page, "approval");

  // Even if it were told the token and the digest.
  const app = await openPage(dashboard.link("/apps/wall"));
  await app.goto((await link(app, "Open in a tab").getAttribute("href")) ?? "");
  const { digest } = await yard.call("deploy_approval", { runId: first.id });
  const forged = {
    url: new URL("api/deploy_approve", dashboard.link()).href,
    body: JSON.stringify({ runId: first.id, digest, typedName: "wall", secrets: { WALL_KEY } }),
  };
  const answered = app.waitForRequest(forged.url);
  await app.evaluate(({ url, body }) => fetch(url, { method: "POST", mode: "no-cors", body }).catch(() => {}), forged);
  await answered;
  expect(readRun(yard.settings, first.id).run.status).toBe("needs_approval");

  await press(page.getByText("Reject it"));
  await press(button(page, "Reject this request"));
  await see(page, "Rejected. Nothing was changed.");
  await audit(page, "rejected");

  const second = await yard.request("production");
  await page.goto(dashboard.link(`/runs/${second.id}`));
  await press(link(page, "Review the request"));
  expect(await page.getByLabel("WALL_KEY").getAttribute("type")).toBe("password");
  await type(page.getByLabel("WALL_KEY"), WALL_KEY);
  await type(page.getByLabel("Type wall to approve"), "wal");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("nothing was approved").waitFor();
  expect(yard.cloudflare.writes).toEqual([]);

  await page.keyboard.type("l\n");
  await see(page, /^Approved/);
  expect(await endingOf(yard.settings)).toBe("deployed");
  await page.getByRole("status").getByText("Deployed", { exact: true }).waitFor();
  await see(page, "Live in production");
  await link(page, /^http:/).waitFor();
  expect(await page.getByText("Live now").count()).toBe(0);
  await audit(page, "deployed");
  expect((await pin("wall")).status).toBe(201);
  expect(eventsOf(readRun(yard.settings, second.id), "deploy.approved")).toMatchObject([
    { by: expect.stringContaining("in the dashboard") },
  ]);
  expect(filesWithKey()).toEqual([]);
});

test("a secret that a live app lacks is given in a hidden field", async () => {
  const { yard, pin, filesWithKey, dashboard } = await openYard();
  const run = await yard.request("staging");
  expect(await endingOf(yard.settings)).toBe("deployed");
  expect((await pin("wall-staging")).status).not.toBe(201);
  const page = await openPage(dashboard.link(`/runs/${run.id}`));
  await type(page.getByLabel("WALL_KEY"), WALL_KEY);
  await audit(page, "secret");
  await page.keyboard.press("Enter");
  await see(page, "WALL_KEY is set.");
  await page.reload();
  await see(page, "WALL_KEY is set.");
  expect(await page.getByLabel("WALL_KEY").inputValue()).toBe("");
  expect((await pin("wall-staging")).status).toBe(201);
  expect(filesWithKey()).toEqual([]);
});

test("a request that has expired says so and is asked again, and an upload that fails says why", async () => {
  const { yard, dashboard } = await openYard();
  onTestFinished(() => void vi.useRealTimers());
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 2 * APPROVAL_MINUTES * 60_000, shouldAdvanceTime: true });
  const { id } = await yard.request("production");
  vi.useRealTimers();
  expect((await yard.call("run_status", { runId: id })).next).toMatch(/resume \S+$/);

  const page = await openPage(dashboard.link("/apps/wall/runs"));
  await press(link(page, /Expired/));
  await see(page, "The request for approval has expired");
  await audit(page, "expired");
  await press(button(page, "Ask again"));
  await type(page.getByLabel("WALL_KEY"), WALL_KEY);
  await see(page, "1 more scenario skipped");
  yard.cloudflare.intercept(/^PUT \/workers\/scripts\/wall$/, () => refused());
  await type(page.getByLabel("Type wall to approve"), "wall");
  await page.keyboard.press("Enter");
  await see(page, "What is done is not done again.");
  await button(page, "Resume").waitFor();
  await page.setViewportSize({ width: 360, height: 740 });
  const top = async (text: string) => (await page.getByText(text).boundingBox())?.y ?? Number.NaN;
  expect(await top("What is done is not done again.")).toBeLessThan(await top("Where it goes"));
});
