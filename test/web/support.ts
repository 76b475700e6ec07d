import { mkdirSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import type { Locator, Page } from "playwright-core";
import { afterAll, expect, onTestFinished, vi } from "vitest";
import type { Settings } from "../../src/domain/settings.ts";
import { createBrowserPool } from "../../src/proof/browser/pool.ts";
import { requestCancel } from "../../src/store/runs/cancel.ts";
import { driverPid, followRun, listRunIds, readRun } from "../../src/store/runs/runs.ts";
import { startDashboard } from "../../src/surfaces/web/server.ts";

import { PATIENTLY } from "../support/cli.ts";
import { endOf } from "../support/scripted-team.ts";

const SIZES = { desktop: { width: 1280, height: 800 }, phone: { width: 360, height: 740 } };

/** A dashboard that ends with the test, after any build that it left in the background. */
export async function serve(settings: Settings) {
  const dashboard = await startDashboard({ settings });
  onTestFinished(async () => {
    await dashboard.close();
    for (const record of listRunIds(settings).map((id) => readRun(settings, id))) {
      if (driverPid(record)) requestCancel(record);
      await endingOf(settings, record.id);
    }
  });
  return dashboard;
}

/** How a run that a page drives in the background ends, with the reason when that is not as hoped. */
export async function endingOf(settings: Settings, id?: string): Promise<string> {
  const { record, refresh } = followRun(settings, id);
  await vi.waitFor(() => expect(driverPid(record)).toBeUndefined(), PATIENTLY);
  refresh();
  return endOf(record);
}

/** One browser for the file. A script error or a breach of the content policy fails the test. */
export function useBrowser() {
  const pool = createBrowserPool(process.env);
  afterAll(() => pool.close());
  return async function openPage(url: string): Promise<Page> {
    const context = await pool.newContext({ viewport: SIZES.desktop, reducedMotion: "reduce" });
    const page = await context.newPage();
    const errors: string[] = [];
    page.setDefaultTimeout(Number(process.env.DASH_WAIT ?? PATIENTLY.timeout));
    page.on("pageerror", ({ message }) => errors.push(message));
    page.on("console", (line) => /Content Security Policy|Trusted/.test(line.text()) && errors.push(line.text()));
    onTestFinished(async () => {
      await context.close();
      expect(errors).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

export const link = (page: Page, name: string | RegExp) => page.getByRole("link", { name, exact: true });
export const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });

export const see = (page: Page, text: string | RegExp) =>
  page.getByText(text).filter({ visible: true }).first().waitFor();

/** Reaches a control with the Tab key alone. */
export async function tabTo(control: Locator): Promise<void> {
  await control.waitFor();
  for (let presses = 0; presses < 150; presses++) {
    if (await control.evaluate((element) => element === document.activeElement)) return;
    await control.page().keyboard.press("Tab");
  }
  expect.unreachable(`Tab never reaches ${control}`);
}

export async function press(control: Locator, key = "Enter"): Promise<void> {
  await tabTo(control);
  await control.page().keyboard.press(key);
}

export async function type(control: Locator, text: string): Promise<void> {
  await tabTo(control);
  await control.page().keyboard.insertText(text);
}

/**
 * Checks the page as it stands at both widths and in both schemes, for sideways scrolling and with axe-core.
 * With SCREENSHOTS set to a folder, it leaves a picture of each there.
 */
export async function audit(page: Page, name: string): Promise<void> {
  await page.evaluate(`${axe.source}; true`);
  for (const size of ["phone", "desktop"] as const) {
    for (const colorScheme of ["dark", "light"] as const) {
      await page.setViewportSize(SIZES[size]);
      await page.emulateMedia({ colorScheme });
      const folder = process.env.SCREENSHOTS;
      if (folder) {
        mkdirSync(folder, { recursive: true });
        await page.screenshot({
          path: join(folder, `${name}-${size}-${colorScheme}.png`),
          fullPage: true,
          caret: "initial",
        });
      }
      const { violations } = await page.evaluate<axe.AxeResults>(
        'axe.run({ resultTypes: ["violations"], preload: false })',
      );
      const serious = violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .map(({ id, nodes }) => `${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`);
      const overflow = await page.evaluate("document.documentElement.scrollWidth - innerWidth");
      expect
        .soft({ serious, scrolls: Number(overflow) > 0 }, `${name}, ${size}, ${colorScheme}`)
        .toEqual({ serious: [], scrolls: false });
    }
  }
}
