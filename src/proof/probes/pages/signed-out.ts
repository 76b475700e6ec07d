import type { Blueprint } from "../../../domain/blueprint.ts";
import { type Action, DEFAULT_ACTOR } from "../../../domain/scenario.ts";
import { isAction, isStep } from "../../../domain/verbs.ts";
import { itemsIn } from "../../../rules/probes/changes.ts";
import { eventually } from "../../browser/finder.ts";
import { withBackCache } from "../../browser/pool.ts";
import type { Driver } from "../../browser/tabs.ts";
import type { Playback } from "../../scenario/playback.ts";
import { type Outcome, type ProbeContext, type ProbedApp, type ProbeKind, schemeOf } from "../probe.ts";
import { signsOut } from "../revoked.ts";
import { atMoment, fileAt, type Moment, quickestOfEach, routeOf, submitsIn } from "./moments.ts";

const PAGES_BACK = 4;
const SIGN_OUT = /\b(sign|log) ?(out|off)\b/i;

const READABLE = `(() => {
  const fields = [...document.querySelectorAll("input, textarea")].filter((field) => field.checkVisibility());
  return {
    text: [document.body.innerText, ...fields.map((field) => field.value)].join("\\n"),
    hasPassword: fields.some((field) => field.type === "password" && field.value !== ""),
  };
})()`;

type SignOut = Moment & { pressed: Action };

/** By its request or, where a page only forgets a key, by its label. */
function signOutsIn(context: ProbeContext): SignOut[] {
  const labelled = context.transcripts.flatMap(({ scenario }) =>
    scenario.steps.flatMap((step, index) =>
      isStep(step, "browser")
        ? step.browser.map((pressed, action) => ({ scenario, index, action, actor: step.as ?? DEFAULT_ACTOR, pressed }))
        : [],
    ),
  );
  return [
    ...submitsIn(context).filter(({ route }) => signsOut(route)),
    ...labelled.filter(({ pressed }) => isAction(pressed, "click") && SIGN_OUT.test(pressed.click)),
  ];
}

/** Stored texts that pages were sent from behind a guard, and by nothing that anyone may read. */
async function privateTexts(playback: Playback, blueprint: Blueprint): Promise<string[]> {
  const { guarded = [], open = [] } = Object.groupBy(
    playback.overheard.filter(({ method }) => method === "GET"),
    (heard) => {
      const route = routeOf(blueprint, heard);
      return route && schemeOf({ blueprint }, route) ? "guarded" : "open";
    },
  );
  const [inGuarded, inOpen] = [guarded, open].map((all) => Buffer.concat(all.map(({ response }) => response.bytes)));
  return itemsIn(await playback.world.dump())
    .flatMap(({ fields }) => Object.values(fields))
    .filter((value) => typeof value === "string")
    .filter((text) => text.length >= 4 && inGuarded?.includes(text) && !inOpen?.includes(text));
}

/** What the page shows now, and would not if it were loaded anew. */
async function leftOnPage({ tab, act }: Driver, secrets: readonly string[]): Promise<string | undefined> {
  const read = () => tab.page.evaluate<{ text: string; hasPassword: boolean }>(READABLE);
  const isClean = async (): Promise<boolean> => {
    const { text, hasPassword } = await read();
    return !hasPassword && !secrets.some((secret) => text.includes(secret));
  };
  // A restored page may first ask whether its reader is still signed in.
  if (await eventually(isClean)) return undefined;
  const restored = await read();
  if (restored.hasPassword) return "a password field that is still filled in";
  await act({ reload: true });
  const { text } = await read();
  const left = secrets.find((secret) => restored.text.includes(secret) && !text.includes(secret));
  return left && JSON.stringify(left);
}

function goBackAfter(underTest: ProbedApp, start: SignOut): Promise<Outcome> {
  const { blueprint } = underTest;
  const browser = underTest.browser && withBackCache(underTest.browser);
  return atMoment({ ...underTest, browser }, start, async (driver, playback) => {
    const { tab, act } = driver;
    const held = "Back showed nothing private.";
    const secrets = await privateTexts(playback, blueprint);
    await act(start.pressed);
    for (let pages = 1; pages <= PAGES_BACK; pages++) {
      await act({ back: true });
      if (!tab.isOnApp) break;
      const [url, left] = [tab.page.url(), await leftOnPage(driver, secrets)];
      if (!left) continue;
      const [change, actual] = [`Back, ${pages} time(s), after signing out`, `${new URL(url).pathname} shows ${left}`];
      return { held, breaches: [{ change, expected: "nothing private", actual, file: fileAt(blueprint, url) }] };
    }
    return { held, breaches: [] };
  });
}

/** Back has the most to show after the most pages, so that sign-out is the one to try. */
function furthestIn(context: ProbeContext): SignOut | undefined {
  const pagesBefore = ({ scenario, index, action, actor }: SignOut): number => {
    const { views = [] } = context.transcripts.find((transcript) => transcript.scenario === scenario) ?? {};
    const earlier = views.filter(
      (view) => view.actor === actor && (view.step <= index || (view.step === index + 1 && view.action < action)),
    );
    return Math.min(2, new Set(earlier.map(({ path }) => path)).size);
  };
  return quickestOfEach(signOutsIn(context), (start) => String(pagesBefore(start))).at(-1)?.[1];
}

export const signedOut: ProbeKind = {
  name: "signed_out",
  rule: "After a sign-out, Back shows nothing private and no typed password.",
  remedy:
    "Load /factory/kit.js on every page and leave with signOutTo. Without the kit, empty and reload each page on a pageshow event that is persisted.",
  costly: true,
  derive(context) {
    const start = furthestIn(context);
    return start ? [{ subject: "back", run: (underTest) => goBackAfter(underTest, start) }] : [];
  },
};
