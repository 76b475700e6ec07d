import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import type { Result } from "axe-core";
import type { Page } from "playwright-core";
import { packagePath } from "../../domain/package-root.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { type PageFault, sizeOf } from "./tab.ts";

const AXE = createRequire(import.meta.url).resolve("axe-core/axe.min.js");

/** The page's markup without its words and ids, which change from run to run and not what axe finds. */
const STATE = `JSON.stringify([
  [...document.styleSheets].map((sheet) => {
    // One whose request was cut short has no rules to read.
    try { return [...sheet.cssRules].map((rule) => rule.cssText); } catch { return sheet.href; }
  }),
  [...new Set([...document.querySelectorAll("*")].map((element) => [
    element.parentElement?.tagName, element.tagName, element.checkVisibility(), element.labels?.length,
    element.textContent.trim() === "",
    [...element.attributes].map(({ name, value }) => /^(class|style|role|type|lang|name|tabindex|aria-(?!label$))/.test(name) ? name + value : name + !value),
  ].join()))],
])`;

const OVERFLOW = `(() => {
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth <= clientWidth + 1) return "";
  const wide = [...document.body.querySelectorAll("*")].filter((element) =>
    element.getBoundingClientRect().left + Math.max(element.scrollWidth, element.offsetWidth ?? 0) > clientWidth + 1);
  const culprit = wide.find((element) => !wide.some((other) => other !== element && element.contains(other)));
  return scrollWidth + " px wide on a " + clientWidth + " px screen" + (culprit ? ", at " + culprit.outerHTML.slice(0, 200) : "");
})()`;

/** A colour that is still fading in would be judged by its passing shade. */
const FINISH_ANIMATIONS = `for (const animation of document.getAnimations()) {
  if (Number.isFinite(animation.effect?.getComputedTiming().endTime)) animation.finish();
}`;

async function runAxe(page: Page): Promise<string[]> {
  // Evaluated, not added as a script, which a strict content security policy would block.
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(`${await readFile(AXE, "utf8")}; true`);
  const violations = await page.evaluate<Result[]>(
    'axe.run({ resultTypes: ["violations"], iframes: false, preload: false }).then((result) => result.violations)',
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .map(({ id, help, nodes }) => {
      const places = nodes.slice(0, 3).map(({ html, any }) => `${clip(html, 160)} ${clip(any[0]?.message ?? "", 240)}`);
      return [`${id}: ${help}`, ...places].join("\n  ");
    });
}

const LAYOUT = readFileSync(packagePath("assets", "browser", "layout.js"), "utf8");

const measure = (page: Page) => Promise.all([page.evaluate<string>(OVERFLOW), page.evaluate<string[]>(LAYOUT)]);

/** The overflow is a phone's. The layout's faults are those on a phone, and at the page's own width. */
async function measureOnPhone(page: Page): Promise<[overflow: string, layout: string[]]> {
  const [size, phone] = [page.viewportSize(), sizeOf("phone")];
  if (!size || size.width <= phone.width) return measure(page);
  const wide = await page.evaluate<string[]>(LAYOUT);
  await page.setViewportSize(phone);
  const [overflow, narrow] = await measure(page);
  await page.setViewportSize(size);
  return [overflow, [...narrow, ...wide]];
}

async function accessibilityFault(page: Page, accessible: Set<string>): Promise<PageFault | undefined> {
  const state = createHash("sha256")
    .update(await page.evaluate<string>(STATE))
    .digest("hex");
  const findings = accessible.has(state) ? [] : await runAxe(page);
  if (findings.length === 0) return void accessible.add(state);
  return { code: "accessibility", summary: `The page has serious accessibility faults:\n${findings.join("\n")}` };
}

/** What is wrong with the page as it stands, whatever the scenario is about. `layout` is for the probe of that name. */
export async function auditPage(
  page: Page,
  accessible: Set<string>,
): Promise<{ fault?: PageFault; layout?: string[] }> {
  if ((await page.evaluate("document.contentType")) !== "text/html") return {};
  await page.evaluate(FINISH_ANIMATIONS);
  const [overflow, layout] = await measureOnPhone(page);
  const summary = `The page scrolls sideways on a phone: it is ${overflow}`;
  return {
    layout,
    fault: overflow ? { code: "sideways_scroll", summary } : await accessibilityFault(page, accessible),
  };
}
