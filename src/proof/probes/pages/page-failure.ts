import type { Page } from "../../../domain/blueprint.ts";
import { failureFault, type Showing } from "../../../rules/pages/failure.ts";
import { fileOfPage, pageAt } from "../../../rules/pages/pages.ts";
import { eventually } from "../../browser/finder.ts";
import type { Fate } from "../../browser/gateway.ts";
import type { Outcome, ProbeContext, ProbedApp, ProbeKind } from "../probe.ts";
import { atMoment, type Moment, quickestOfEach, routeOf } from "./moments.ts";

const SHOWING = `(() => {
  const shown = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
  const lines = (elements) => elements.flatMap((each) => each.innerText.split(/[\\n\\t]/)).map((line) => line.trim()).filter(Boolean);
  return {
    main: lines([document.querySelector("main") ?? document.body]),
    all: lines([document.body]),
    alerts: lines(shown("[role=alert]")),
    controls: shown("a[href], button").length,
    lang: document.documentElement.lang,
  };
})()`;

const FAILURES = { fail: "each request for data answered 500", drop: "no answer to any request for data" };

type Loaded = Moment & { page: Page };

/** Each moment at which a page is at rest, once it has read from one of its routes. */
function loadedPages({ transcripts, blueprint }: ProbeContext): Loaded[] {
  return transcripts.flatMap(({ scenario, views, overheard }) =>
    views.flatMap(({ step, action, actor, path }): Loaded[] => {
      const page = pageAt(blueprint, path);
      const hasRead = overheard.some(
        (heard) =>
          heard.actor === actor &&
          heard.method === "GET" &&
          heard.response.status === 200 &&
          (heard.step < step || (heard.step === step && (heard.action ?? 0) <= action)) &&
          heard.headers["sec-fetch-dest"] === "empty" &&
          URL.parse(heard.headers.referer ?? "")?.pathname === path &&
          routeOf(blueprint, heard),
      );
      return page && hasRead ? [{ scenario, index: step - 1, action: action + 1, actor, page }] : [];
    }),
  );
}

const failItsReads = (underTest: ProbedApp, start: Loaded): Promise<Outcome> =>
  atMoment(underTest, start, async ({ tab, act }) => {
    const { blueprint } = underTest;
    const [address, showing] = [tab.page.url(), () => tab.page.evaluate<Showing>(SHOWING)];
    let [fate, reads]: [Fate, number] = ["pass", 0];
    tab.intercept((request) => {
      if (!request.isData || !routeOf(blueprint, request)) return "pass";
      reads++;
      return fate;
    });
    const load = () => act(tab.page.url() === address ? { reload: true } : { goto: address });
    await load();
    if (reads === 0) return { inapplicable: "it reads nothing as it loads" };
    const sound = await showing();
    const held = "It says when its data cannot be loaded.";
    for (const failure of ["fail", "drop"] as const) {
      fate = failure;
      await load();
      // The page may try again by itself before it gives up.
      await eventually(async () => !failureFault(sound, await showing()));
      const actual = failureFault(sound, await showing());
      if (!actual) continue;
      const [change, expected] = [`${start.page.path} with ${FAILURES[failure]}`, "a message, and a way to try again"];
      return { held, breaches: [{ change, expected, actual, file: fileOfPage(blueprint, start.page) }] };
    }
    return { held, breaches: [] };
  });

export const pageFailure: ProbeKind = {
  name: "page_failure",
  rule: "A page that cannot load its data says so, and leaves a way to try again.",
  remedy:
    'Load with the kit\'s loadInto or createList. Without them, catch each failure into a role="alert" message with a "Try again" button. Only a 401 means signed out.',
  costly: true,
  derive: (context) =>
    quickestOfEach(loadedPages(context), ({ page }) => page.id).map(([subject, start]) => ({
      subject,
      start,
      run: (underTest) => failItsReads(underTest, start),
    })),
};
