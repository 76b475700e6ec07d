import type { Page } from "playwright-core";
import type { Shot } from "../../domain/picture.ts";
import type { Width } from "../../domain/visit.ts";
import { tersely } from "../../rules/pages/outline.ts";
import { viewportOf } from "../../rules/pages/visits.ts";
import { usablePart } from "../browser/finder.ts";
import type { BrowserPool } from "../browser/pool.ts";
import { sizeOf } from "../browser/tab.ts";
import { stretch } from "../scenario/patience.ts";
import { closing } from "../tools.ts";

/** Providers shrink a picture with a longer side, until its text cannot be read. */
const LONGEST_SIDE = 1560;
const HELD_MS = 600;

export async function treeOf(page: Page): Promise<string> {
  // A button that is held against a double click would be told as disabled.
  const held = page.locator("button[aria-disabled=true]").first();
  await held.waitFor({ state: "detached", timeout: stretch(HELD_MS) }).catch(() => {});
  const tree = await usablePart(page).ariaSnapshot();
  return tersely(tree);
}

/** The page from its top. An open dialog is shown as it covers the screen. */
export async function photograph(page: Page, width: Width): Promise<Uint8Array> {
  const size = sizeOf(viewportOf(width));
  await page.setViewportSize(size);
  const isModal = (await page.locator("dialog:modal").count()) > 0;
  // A sticky header would be drawn wherever the page is scrolled to.
  if (!isModal) await page.evaluate('scrollTo({ top: 0, behavior: "instant" })');
  const whole = { fullPage: true, clip: { x: 0, y: 0, width: size.width, height: LONGEST_SIDE } };
  return page.screenshot({ ...(!isModal && whole), animations: "disabled", timeout: stretch(20_000) });
}

export type PictureFile = Omit<Shot, "png"> & { type: string; bytes: Uint8Array };

/** Files of any format and size, as PNGs that every provider takes. One that the browser cannot draw is left out. */
export async function redraw(browser: BrowserPool, files: readonly PictureFile[]): Promise<Shot[]> {
  const viewport = { width: LONGEST_SIDE, height: LONGEST_SIDE };
  return closing(await browser.newContext({ viewport, offline: true }), async (context) => {
    const page = await context.newPage();
    const shots: Shot[] = [];
    for (const { type, bytes, ...described } of files) {
      const source = `data:${type};base64,${Buffer.from(bytes).toString("base64")}`;
      // Grey, so that a white logo and a black one both show.
      await page.setContent(
        `<body style="margin:0;background:#ccc"><img src="${source}" style="min-width:64px;min-height:16px;max-width:100vw;max-height:100vh">`,
      );
      const isDrawn = await page.evaluate("document.images[0].decode().then(() => true, () => false)");
      if (isDrawn) shots.push({ ...described, png: await page.locator("img").screenshot({ animations: "disabled" }) });
    }
    return shots;
  });
}
