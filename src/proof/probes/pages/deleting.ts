import { answersQuestion, mayDelete, writingLost } from "../../../rules/pages/deleting.ts";
import { clip } from "../../../rules/scenario/matchers.ts";
import { visible } from "../../browser/finder.ts";
import { observe } from "../observe.ts";
import type { Outcome, ProbedApp, ProbeKind } from "../probe.ts";
import { signsOut } from "../revoked.ts";
import { breachesGoingBack, inPersonsBrowser } from "./going-back.ts";
import { actionsAt, atMoment, fileAt, onePerRoute, type Submit } from "./moments.ts";

const PAGES_BACK = 2;
const NO_WRITING = { inapplicable: "it deletes nothing that a person wrote" };

const deletes = ({ route }: Submit): boolean => mayDelete(route) && !signsOut(route);

const deleteAtOnce = (underTest: ProbedApp, submit: Submit): Promise<Outcome> =>
  atMoment(underTest, submit, async ({ tab, act }, playback) => {
    const { blueprint } = underTest;
    const [file, held, asked] = [
      fileAt(blueprint, tab.page.url()),
      "It asks first, or can be undone.",
      tab.confirmations,
    ];
    if ((await tab.page.locator("dialog[open], [aria-modal=true]").count()) > 0) return { held, breaches: [] };
    const effects = await observe(playback.world);
    await act(submit.pressed);
    const [lost] = writingLost((await effects()).changes, submit.route, blueprint);
    if (lost === undefined) return NO_WRITING;
    const undo = visible(tab.page.locator("a, button").filter({ hasText: /undo|restore/i }));
    if (tab.confirmations > asked || (await undo.count()) > 0) return { held, breaches: [] };
    const [change, actual] = [JSON.stringify(submit.pressed), `${clip(JSON.stringify(lost), 80)} was deleted at once`];
    return { held, breaches: [{ change, expected: "a question first, or a way to undo it", actual, file }] };
  });

export const destroying: ProbeKind = {
  name: "destroying",
  rule: "What a person wrote is not deleted by one click.",
  remedy:
    "Ask with the browser's confirm(), naming the record. The scenario's click has no confirm, so it would not answer a dialog in the page.",
  costly: true,
  derive: onePerRoute(
    (submit) => deletes(submit) && !answersQuestion(submit.pressed, actionsAt(submit).slice(0, submit.action)),
    deleteAtOnce,
  ),
};

const goBackAfterDeleting = (underTest: ProbedApp, submit: Submit): Promise<Outcome> =>
  atMoment(inPersonsBrowser(underTest), submit, async (driver, playback) => {
    const { blueprint } = underTest;
    const effects = await observe(playback.world);
    await driver.act(submit.pressed);
    const texts = writingLost((await effects()).changes, submit.route, blueprint);
    if (texts.length === 0) return NO_WRITING;
    const unwanted = { texts, passwords: false, after: "deleting a record", expected: "the page as it is now" };
    return {
      held: "Back did not show the deleted record.",
      breaches: await breachesGoingBack(driver, blueprint, PAGES_BACK, unwanted),
    };
  });

export const stalePage: ProbeKind = {
  name: "stale_page",
  rule: "Back does not show a record that has been deleted.",
  remedy: "Load /factory/kit.js on every page, which reloads one that the browser has restored.",
  costly: true,
  derive: onePerRoute((submit) => deletes(submit) && submit.leadsTo === "page", goBackAfterDeleting),
};
