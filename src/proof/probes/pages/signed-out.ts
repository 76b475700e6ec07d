import type { Blueprint } from "../../../domain/blueprint.ts";
import { type Action, DEFAULT_ACTOR } from "../../../domain/scenario.ts";
import { isAction, isStep } from "../../../domain/verbs.ts";
import { itemsIn } from "../../../rules/probes/changes.ts";
import type { Playback } from "../../scenario/playback.ts";
import { type Outcome, type ProbeContext, type ProbedApp, type ProbeKind, schemeOf } from "../probe.ts";
import { signsOut } from "../revoked.ts";
import { breachesGoingBack, inPersonsBrowser } from "./going-back.ts";
import { atMoment, type Moment, quickestOfEach, routeOf, submitsIn } from "./moments.ts";

const PAGES_BACK = 4;
const SIGN_OUT = /\b(sign|log) ?(out|off)\b/i;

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

const goBackAfter = (underTest: ProbedApp, start: SignOut): Promise<Outcome> =>
  atMoment(inPersonsBrowser(underTest), start, async (driver, playback) => {
    const { blueprint } = underTest;
    const texts = await privateTexts(playback, blueprint);
    await driver.act(start.pressed);
    const unwanted = { texts, passwords: true, after: "signing out", expected: "nothing private" };
    return {
      held: "Back showed nothing private.",
      breaches: await breachesGoingBack(driver, blueprint, PAGES_BACK, unwanted),
    };
  });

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
    "Load /factory/kit.js on every page and leave with signOut or signOutTo. Without the kit, empty and reload each page on a pageshow event that is persisted.",
  costly: true,
  derive(context) {
    const start = furthestIn(context);
    return start ? [{ subject: "back", start, run: (underTest) => goBackAfter(underTest, start) }] : [];
  },
};
