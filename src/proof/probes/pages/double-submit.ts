import { readFileSync } from "node:fs";
import { packagePath } from "../../../domain/package-root.ts";
import { isAction } from "../../../domain/verbs.ts";
import { takesPassword } from "../../../rules/pages/pages.ts";
import { standingOf } from "../../../rules/probes/bookkeeping.ts";
import { type Change, describeChange } from "../../../rules/probes/changes.ts";
import { eventually } from "../../browser/finder.ts";
import type { Tab } from "../../browser/tab.ts";
import { observe } from "../observe.ts";
import type { Outcome, ProbedApp, ProbeKind } from "../probe.ts";
import { signsOut } from "../revoked.ts";
import { atMoment, fileAt, probesByRoute, routeOf, type Submit, submitsIn } from "./moments.ts";

const STOP_TIME = readFileSync(packagePath("assets", "browser", "double-click.js"), "utf8");

/** Where the pointer is, whatever has come to lie under it. */
async function pressAgain({ page }: Tab, { pressed }: Submit): Promise<void> {
  if (isAction(pressed, "press")) return page.keyboard.press(pressed.press);
  const place = await page.evaluate<{ x: number; y: number } | undefined>(
    'globalThis[Symbol.for("workerwright.press")]',
  );
  if (!place) return;
  await page.mouse.move(place.x, place.y);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
}

/**
 * The second press is tried in both states that it can meet: before the answer, and after it but before the next page
 * has come. The requests are held and the page's time is stopped, so the verdict rests on no timing.
 */
function pressTwice(underTest: ProbedApp, submit: Submit): Promise<Outcome> {
  const { blueprint } = underTest;
  const { route, pressed } = submit;
  const recordsIn = (changes: readonly Change[]): Change[] =>
    changes.filter((change) => change.action !== "changed" && standingOf(change, route.path) === "record");
  return atMoment(underTest, submit, async ({ tab, begin }, playback) => {
    const file = fileAt(blueprint, tab.page.url());
    const [first, others] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const sent: { isPage: boolean }[] = [];
    tab.intercept(async (request) => {
      const isWrite = request.method !== "GET" && routeOf(blueprint, request) === route;
      if (isWrite) sent.push(request);
      if (request.isPage) return "blank";
      if (isWrite) await (sent.length === 1 ? first : others).promise;
      return "pass";
    });
    const heardBefore = playback.overheard.length;
    const isAnswered = async () =>
      playback.overheard.slice(heardBefore).some((heard) => routeOf(blueprint, heard) === route);
    const sinceStart = await observe(playback.world);
    await tab.page.evaluate(STOP_TIME);
    await begin(pressed);
    // The second half of a double click does not answer a question that the first half raised.
    tab.answer = "dismiss";
    if (!(await eventually(async () => sent.length > 0))) return { inapplicable: "the page waits before it sends" };
    if (!sent[0]?.isPage) await pressAgain(tab, submit);
    first.resolve();
    await eventually(isAnswered);
    const once = recordsIn((await sinceStart()).changes);
    const sinceFirst = await observe(playback.world);
    others.resolve();
    if (once.length === 0) return { inapplicable: "it adds and removes no record" };
    await tab.rest();
    await pressAgain(tab, submit);
    await tab.rest();
    const again = recordsIn((await sinceFirst()).changes).find(({ place, action }) =>
      once.some((earlier) => earlier.place === place && earlier.action === action),
    );
    const held = "A double click did it once.";
    if (!again || sent.length < 2) return { breaches: [], held };
    const actual = `${sent.length} requests to ${route.method} ${route.path}; after the first, ${describeChange(again)}`;
    return {
      held,
      breaches: [{ change: `${JSON.stringify(pressed)} twice, 120 ms apart`, expected: "one write", actual, file }],
    };
  });
}

/** A press that is confirmed cannot be doubled by accident, and a second sign-in or sign-out changes nothing. */
const canDouble = ({ route, pressed }: Submit): boolean =>
  !["PUT", "PATCH"].includes(route.method) &&
  !("confirm" in pressed || "double" in pressed) &&
  !takesPassword(route) &&
  !signsOut(route);

export const doubleSubmit: ProbeKind = {
  name: "double_submit",
  rule: "A double click adds or removes one record, not two.",
  remedy:
    "Use the kit's onSubmit, onClick and goTo. Without them, ignore presses from the first until half a second after its answer, and for good once the page is leaving.",
  costly: true,
  derive: (context) => probesByRoute(submitsIn(context).filter(canDouble), pressTwice),
};
