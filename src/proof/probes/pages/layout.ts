import type { Page } from "../../../domain/blueprint.ts";
import type { Scenario } from "../../../domain/scenario.ts";
import { fileOfPage, pageAt } from "../../../rules/pages/pages.ts";
import type { View } from "../../scenario/state.ts";
import { inPlayback, type Outcome, type Probe, type ProbedApp, type ProbeKind } from "../probe.ts";

const HELD = "Nothing is covered, split, tiny or cut off.";

/** A fault counts only if the page has one again at the same point, so nothing that was passing by is taken for one. */
const measureAgain = (underTest: ProbedApp, page: Page, scenario: Scenario, seen: View): Promise<Outcome> =>
  inPlayback(underTest, scenario, async (playback) => {
    await playback.runUntil(seen.step);
    const again = playback.views.find(({ step, action }) => step === seen.step && action === seen.action);
    const change = `${page.path} at step ${seen.step}, action ${seen.action + 1}`;
    const breach = {
      change,
      expected: "a page that can be read and used",
      file: fileOfPage(underTest.blueprint, page),
    };
    const faults = again?.layout ?? [];
    return { scenario, held: HELD, breaches: faults.length > 0 ? [{ ...breach, actual: faults.join(" ") }] : [] };
  });

/** Pages are measured as the scenarios pass through them, so a sound one costs no replay. */
export const layout: ProbeKind = {
  name: "layout",
  rule: "No control is covered or tiny, no word or number is split, nothing is cut off, and paragraphs stand apart.",
  remedy:
    "Leave room for fixed bars. Give figures .num, and make a wide table .stacked or put it in .table-scroll. Make controls 24 px or more, and put long text in .prose.",
  derive: ({ transcripts, blueprint }) =>
    blueprint.pages.flatMap((page): Probe[] => {
      const views = transcripts
        .flatMap(({ scenario, views }) => views.map((view) => ({ scenario, view })))
        .filter(({ view }) => pageAt(blueprint, view.path) === page);
      if (views.length === 0) return [];
      const faulty = views.find(({ view }) => view.layout.length > 0);
      const run: Probe["run"] = faulty
        ? (underTest) => measureAgain(underTest, page, faulty.scenario, faulty.view)
        : { breaches: [], held: HELD };
      return [{ subject: page.id, run }];
    }),
};
