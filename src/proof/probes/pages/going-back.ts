import type { Blueprint } from "../../../domain/blueprint.ts";
import { eventually } from "../../browser/finder.ts";
import { withBackCache } from "../../browser/pool.ts";
import type { Driver } from "../../browser/tabs.ts";
import type { Breach, ProbedApp } from "../probe.ts";
import { fileAt } from "./moments.ts";

const READABLE = `(() => {
  const fields = [...document.querySelectorAll("input, textarea")].filter((field) => field.checkVisibility());
  return {
    text: [document.body.innerText, ...fields.map((field) => field.value)].join("\\n"),
    hasPassword: fields.some((field) => field.type === "password" && field.value !== ""),
  };
})()`;

export const inPersonsBrowser = (underTest: ProbedApp): ProbedApp => ({
  ...underTest,
  browser: underTest.browser && withBackCache(underTest.browser),
});

/** What the page shows now, and would not if it were loaded anew. */
async function leftOnPage({ tab, act }: Driver, { texts, passwords }: Unwanted): Promise<string | undefined> {
  const read = () => tab.page.evaluate<{ text: string; hasPassword: boolean }>(READABLE);
  const isClean = async (): Promise<boolean> => {
    const { text, hasPassword } = await read();
    return !(passwords && hasPassword) && !texts.some((unwanted) => text.includes(unwanted));
  };
  // A restored page may first ask the app how things stand.
  if (await eventually(isClean)) return undefined;
  const restored = await read();
  if (passwords && restored.hasPassword) return "a password field that is still filled in";
  await act({ reload: true });
  const { text } = await read();
  const left = texts.find((unwanted) => restored.text.includes(unwanted) && !text.includes(unwanted));
  return left && JSON.stringify(left);
}

/** What no earlier page may still show, `after` something was done. */
type Unwanted = { texts: readonly string[]; passwords: boolean; after: string; expected: string };

/** Presses Back up to `most` times. It needs a browser from `inPersonsBrowser`. */
export async function breachesGoingBack(
  driver: Driver,
  blueprint: Blueprint,
  most: number,
  unwanted: Unwanted,
): Promise<Breach[]> {
  const { after, expected } = unwanted;
  for (let pages = 1; pages <= most; pages++) {
    await driver.act({ back: true });
    if (!driver.tab.isOnApp) break;
    const [url, left] = [driver.tab.page.url(), await leftOnPage(driver, unwanted)];
    if (!left) continue;
    const [change, actual] = [`Back, ${pages} time(s), after ${after}`, `${new URL(url).pathname} shows ${left}`];
    return [{ change, expected, actual, file: fileAt(blueprint, url) }];
  }
  return [];
}
