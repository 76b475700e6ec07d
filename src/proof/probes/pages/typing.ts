// Probes of what becomes of the text in a form.
import { isAction } from "../../../domain/verbs.ts";
import { takesPassword } from "../../../rules/pages/pages.ts";
import { standingOf } from "../../../rules/probes/bookkeeping.ts";
import { stringsIn } from "../../../rules/probes/steps.ts";
import { clip } from "../../../rules/scenario/matchers.ts";
import { eventually } from "../../browser/finder.ts";
import { observe } from "../observe.ts";
import type { Outcome, ProbedApp, ProbeKind } from "../probe.ts";
import { actionsAt, atMoment, fileAt, onePerRoute, type Submit } from "./moments.ts";

/** A field that may hold this many characters holds work that nobody wants to do twice. */
const LONG_TEXT = 500;

export const LONG_TEXTS = `[...document.querySelectorAll("textarea")].map((field) => field.value).filter(Boolean)`;
const STORED = "JSON.stringify([{ ...sessionStorage }, { ...localStorage }])";

/** The complaints of each form that still holds typed text, and so invites a second try. */
const COMPLAINTS = `[...document.forms]
  .filter((form) => [...form.querySelectorAll("textarea, input:not([type=checkbox], [type=radio], [type=hidden])")]
    .some((field) => field.checkVisibility() && field.value !== field.defaultValue))
  .flatMap((form) => [...form.querySelectorAll("[role=alert]")].map((alert) => alert.innerText.trim()))
  .filter(Boolean)`;

const followsTyping = (submit: Submit): boolean =>
  !takesPassword(submit.route) &&
  actionsAt(submit).some((action, at) => at < submit.action && isAction(action, "fill"));

export const takesLongText = ({ route }: Submit): boolean =>
  route.body?.fields.some(({ type, maxLength = LONG_TEXT }) => type === "text" && maxLength >= LONG_TEXT) ?? false;

/** Stored text may be escaped any number of times, which leaves its letters as they are. */
const lettersOf = (text: string): string => text.replace(/\\+[nrt]|[^\p{L}\p{N}]/gu, "");

const reloadHalfWay = (underTest: ProbedApp, submit: Submit): Promise<Outcome> =>
  atMoment(underTest, submit, async ({ tab, act }, { world }) => {
    const file = fileAt(underTest.blueprint, tab.page.url());
    // An edit form opens with the saved text, which no reload can lose.
    const saved = lettersOf(stringsIn(await world.dump()).join());
    const typed = (await tab.page.evaluate<string[]>(LONG_TEXTS)).filter((text) => !saved.includes(lettersOf(text)));
    if (typed.length === 0) return { inapplicable: "no long text is typed" };
    await act({ reload: true });
    const firstLost = async (): Promise<string | undefined> => {
      const kept = lettersOf(await tab.page.evaluate<string>(`${LONG_TEXTS} + ${STORED}`));
      return typed.find((text) => !kept.includes(lettersOf(text)));
    };
    const held = "A reload keeps the draft, or warns of it.";
    if (tab.leaveWarnings > 0 || (await eventually(async () => !(await firstLost())))) return { held, breaches: [] };
    const actual = `${clip(JSON.stringify(await firstLost()), 80)} is gone`;
    return {
      held,
      breaches: [{ change: "a reload before sending", expected: "the draft, or a warning", actual, file }],
    };
  });

export const lostWork: ProbeKind = {
  name: "lost_work",
  rule: "A reload does not silently drop a long text that is being typed.",
  remedy: "Send the form with the kit's onSubmit, and give the form an id and each field a name.",
  costly: true,
  derive: onePerRoute((submit) => followsTyping(submit) && takesLongText(submit), reloadHalfWay),
};

const failTheRefresh = (underTest: ProbedApp, submit: Submit): Promise<Outcome> =>
  atMoment(underTest, submit, async ({ tab, act }, playback) => {
    const file = fileAt(underTest.blueprint, tab.page.url());
    let hasWritten = false;
    tab.intercept(({ method, isData }) => {
      hasWritten ||= method !== "GET";
      return hasWritten && method === "GET" && isData ? "fail" : "pass";
    });
    const effects = await observe(playback.world);
    await act(submit.pressed);
    const { changes } = await effects();
    if (!changes.some((change) => change.action === "added" && standingOf(change, submit.route.path) === "record")) {
      return { inapplicable: "it adds no record" };
    }
    const complaints = await tab.page.evaluate<string[]>(COMPLAINTS);
    return {
      held: "A record that was saved is not reported as a failure.",
      breaches: complaints.slice(0, 1).map((complaint) => ({
        change: `${JSON.stringify(submit.pressed)} saves, and the reads after it answer 500`,
        expected: "the form taken as sent",
        actual: `the form stays filled in and says ${JSON.stringify(complaint)}`,
        file,
      })),
    };
  });

export const failedRefresh: ProbeKind = {
  name: "failed_refresh",
  rule: "A form whose record was saved does not report a failure because the page could not refresh.",
  remedy: "In onSubmit, refresh with a list's reload or with loadInto, which show their own failure and never reject.",
  costly: true,
  derive: onePerRoute(
    (submit) => submit.route.method === "POST" && submit.leadsTo === "reads" && followsTyping(submit),
    failTheRefresh,
  ),
};
