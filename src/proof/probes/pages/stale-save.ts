// Saves an edit form after its record has been saved from somewhere else.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Request } from "playwright-core";
import { isAction } from "../../../domain/verbs.ts";
import { NEWER_TEXT, replacedShownText, withNewerText } from "../../../rules/pages/round-trip.ts";
import { clickable, findNow } from "../../browser/finder.ts";
import type { Driver } from "../../browser/tabs.ts";
import { observe } from "../observe.ts";
import type { Outcome, Probe, ProbeContext, ProbedApp } from "../probe.ts";
import { actionsAt, atMoment, fileAt, probesByRoute, routeOf, type Submit } from "./moments.ts";
import { LONG_TEXTS, takesLongText } from "./typing.ts";

/** The page's own save, which is kept from the app. It has the right ids and version, whatever the app calls them. */
async function catchSave({ blueprint }: ProbedApp, submit: Submit, { tab, act }: Driver): Promise<Request | undefined> {
  const isSave = (method: string, path: string): boolean => routeOf(blueprint, { method, path }) === submit.route;
  const saves: Request[] = [];
  tab.page.on("request", (request) => {
    if (isSave(request.method(), new URL(request.url()).pathname)) saves.push(request);
  });
  tab.intercept(({ method, path }) => (isSave(method, path) ? "fail" : "pass"));
  await act(submit.pressed);
  tab.intercept(() => "pass");
  return saves.length === 1 ? saves[0] : undefined;
}

/** Goes round the page's scripts, so that they learn nothing of it. */
async function sendElsewhere({ tab }: Driver, save: Request, body: string): Promise<void> {
  const headers = save.headers();
  if (headers["idempotency-key"]) headers["idempotency-key"] = "saved-somewhere-else";
  const call = JSON.stringify([save.url(), { method: save.method(), headers, body }]);
  await tab.page.evaluate(`fetch(...${call}).then((answer) => answer.text())`);
}

const saveOverNewer = (underTest: ProbedApp, submit: Submit): Promise<Outcome> =>
  atMoment(underTest, submit, async (driver, { world }) => {
    const [{ tab, act }, { pressed }] = [driver, submit];
    const file = fileAt(underTest.blueprint, tab.page.url());
    await tab.rest();
    const shown = await tab.page.evaluate<string[]>(LONG_TEXTS);
    if (shown.length === 0 || !isAction(pressed, "click")) return { inapplicable: "the form shows no long text" };
    const actions = actionsAt(submit);
    for (const action of actions.slice(submit.action, actions.indexOf(pressed, submit.action))) await act(action);

    const typed = await tab.page.evaluate<string[]>(LONG_TEXTS);
    const save = await catchSave(underTest, submit, driver);
    const newer = withNewerText(save?.postData() ?? "", typed);
    if (!save || !newer) return { inapplicable: "it does not send the text as JSON, in one request" };
    const effects = await observe(world);
    await sendElsewhere(driver, save, newer);
    if (!replacedShownText((await effects()).changes, shown)) return { inapplicable: "it replaces no text" };
    if (!(await findNow(tab.page, clickable(pressed.click, pressed.role)))) {
      return { inapplicable: "it cannot be saved a second time" };
    }

    const asked = tab.confirmations;
    await act(pressed);
    await world.settle();
    const held = "A save from a stale page did not silently replace a newer one.";
    if (tab.confirmations > asked || JSON.stringify(await world.dump()).includes(NEWER_TEXT)) {
      return { held, breaches: [] };
    }
    const change = `"${pressed.click}" on an edit form whose record was saved from another tab after it was opened`;
    const actual = "the newer text was overwritten, and nothing asked first";
    return { held, breaches: [{ change, expected: "the newer text kept, and the person told", actual, file }] };
  });

/** Only where the app's kit has the guard, so that an app from an earlier release is not kept from its next deploy. */
export function staleSaveProbes({ dir }: ProbeContext, edits: readonly Submit[]): Probe[] {
  if (!existsSync(join(dir, "public", "factory", "edits.js"))) return [];
  // Where every save is confirmed, a question would show nothing.
  const plain = edits.filter((edit) => takesLongText(edit) && !("confirm" in edit.pressed));
  return probesByRoute(plain, saveOverNewer, "-stale");
}
