import { isAction } from "../../../domain/verbs.ts";
import { isFixedPath, takesPassword } from "../../../rules/pages/pages.ts";
import { lostBySaving } from "../../../rules/pages/round-trip.ts";
import { describeChange } from "../../../rules/probes/changes.ts";
import { clickable, findNow } from "../../browser/finder.ts";
import { observe } from "../observe.ts";
import type { Outcome, ProbedApp, ProbeKind } from "../probe.ts";
import { actionsAt, atMoment, fileAt, probesByRoute, type Submit, submitsIn } from "./moments.ts";
import { staleSaveProbes } from "./stale-save.ts";

const TEXTS_SHOWN = `[...document.querySelectorAll("input:not([type=checkbox], [type=radio], [type=submit]), textarea")]
  .filter((field) => field.checkVisibility()).map((field) => field.value).filter(Boolean)`;

/** The same submit, starting before the typing that led up to it. */
function beforeTyping(submit: Submit): Submit[] {
  const { route, action, pressed } = submit;
  const mayEdit = ["PUT", "PATCH"].includes(route.method) || (route.method === "POST" && !isFixedPath(route.path));
  const earlier = actionsAt(submit).slice(0, action);
  const start =
    earlier.findLastIndex((each) => !isAction(each, "fill", "select", "check", "uncheck", "see", "screenshot")) + 1;
  const typing = earlier.findIndex((each, at) => at >= start && isAction(each, "fill"));
  return mayEdit && typing >= 0 && isAction(pressed, "click") && !takesPassword(route)
    ? [{ ...submit, action: typing }]
    : [];
}

const saveUntouched = (underTest: ProbedApp, submit: Submit): Promise<Outcome> =>
  atMoment(underTest, submit, async ({ tab, act }, playback) => {
    const { route, pressed } = submit;
    const [file, held] = [fileAt(underTest.blueprint, tab.page.url()), "Saving it untouched lost nothing."];
    await tab.rest();
    const shown = await tab.page.evaluate<string[]>(TEXTS_SHOWN);
    if (shown.length === 0 || !isAction(pressed, "click")) return { inapplicable: "the form shows no record" };
    const button = await findNow(tab.page, clickable(pressed.click, pressed.role));
    if (!button || (await button.first().getAttribute("disabled")) !== null) {
      return { inapplicable: "it cannot be saved untouched" };
    }
    const effects = await observe(playback.world);
    await act({ ...pressed, confirm: undefined });
    const lost = lostBySaving((await effects()).changes, shown, route.body?.fields ?? []);
    const change = `"${pressed.click}" on an edit form in which nothing was changed`;
    return {
      held,
      breaches: lost.map((each) => ({ change, expected: "the record as it was", actual: describeChange(each), file })),
    };
  });

export const formRoundTrip: ProbeKind = {
  name: "form_round_trip",
  rule: "Saving an edit form loses nothing: no field that was left untouched, and no newer save from elsewhere.",
  remedy:
    "Show every field of the record, with the kit's fill, and use a textarea for text that may hold a line break. Give fill the record as api read it, and save with api inside onSubmit: the kit then stops a stale save. A page that sends a version must get 409 for an old one.",
  costly: true,
  derive(context) {
    const edits = submitsIn(context).flatMap(beforeTyping);
    return [...probesByRoute(edits, saveUntouched), ...staleSaveProbes(context, edits)];
  },
};
