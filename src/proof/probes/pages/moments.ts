// The places in browser steps at which page probes start, and the way back to one.
import type { Blueprint, Route } from "../../../domain/blueprint.ts";
import type { Action, Scenario } from "../../../domain/scenario.ts";
import { isAction, isStep } from "../../../domain/verbs.ts";
import { matchRoute } from "../../../rules/blueprint/routes.ts";
import { fileOfPage, pageAt } from "../../../rules/pages/pages.ts";
import { scenarioCost } from "../../../rules/probes/steps.ts";
import type { Driver } from "../../browser/tabs.ts";
import type { Playback } from "../../scenario/playback.ts";
import type { Overheard } from "../../scenario/state.ts";
import { holdsConnection } from "../checkpoints.ts";
import { forkAt, type Outcome, type Probe, type ProbeContext, type ProbedApp, type ProbeKind } from "../probe.ts";

/** Just before the action with the index `action`, in the step with the index `index`. */
export type Moment = { scenario: Scenario; index: number; action: number; actor: string };

/** A click or a key that made the page send a write, which the app accepted. The page may then go on to another, or read. */
export type Submit = Moment & { route: Route; pressed: Action; leadsTo: "page" | "reads" | "nothing" };

export function actionsAt({ scenario, index }: Pick<Moment, "scenario" | "index">): Action[] {
  const step = scenario.steps[index];
  return step && isStep(step, "browser") ? step.browser : [];
}

export const routeOf = (
  blueprint: Blueprint,
  { method, path }: Pick<Overheard, "method" | "path">,
): Route | undefined => matchRoute(blueprint, method, path.replace(/\?.*/, ""))?.route;

/** The file of the page at a path, so that a finding goes to whoever made it. */
export function fileAt(blueprint: Blueprint, url: string): string | undefined {
  const page = pageAt(blueprint, new URL(url).pathname);
  return page && fileOfPage(blueprint, page);
}

function sequelOf(write: Overheard, overheard: readonly Overheard[]): Submit["leadsTo"] {
  const kinds = overheard
    .filter(({ step, action, method }) => step === write.step && action === write.action && method === "GET")
    .map(({ headers }) => headers["sec-fetch-dest"]);
  if (kinds.includes("document")) return "page";
  return kinds.includes("empty") ? "reads" : "nothing";
}

export function submitsIn({ transcripts, blueprint }: ProbeContext): Submit[] {
  return transcripts.flatMap(({ scenario, overheard }) =>
    overheard.flatMap((heard): Submit[] => {
      const { step, action = -1, actor, method, response } = heard;
      const moment = { scenario, index: step - 1, action, actor };
      const [pressed, route] = [actionsAt(moment)[action], routeOf(blueprint, heard)];
      if (!pressed || !route || method === "GET" || response.status >= 400) return [];
      // A retry after a lost answer is no ordinary press.
      const isRetry = actionsAt(moment).some((each, at) => at < action && isAction(each, "loseAnswer"));
      if (!isAction(pressed, "click", "press") || isRetry) return [];
      return [{ ...moment, route, pressed, leadsTo: sequelOf(heard, overheard) }];
    }),
  );
}

/** The scenario as far as a moment. */
function scriptUntil(moment: Moment): Scenario {
  const { scenario, index, action } = moment;
  const [step, browser] = [scenario.steps[index], actionsAt(moment).slice(0, action)];
  const begun = step && isStep(step, "browser") && browser.length > 0 ? [{ ...step, browser }] : [];
  return { ...scenario, steps: [...scenario.steps.slice(0, index), ...begun] };
}

/** Steps before the first page are copied from a checkpoint, and cost nothing. */
const costOf = (moment: Moment): number => {
  const { steps } = scriptUntil(moment);
  return scenarioCost(steps.slice(Math.max(0, steps.findIndex(holdsConnection)))) + moment.action / 10;
};

/** For each name, the moment that is quickest to get to. */
export function quickestOfEach<Start extends Moment>(
  starts: readonly Start[],
  nameOf: (start: Start) => string,
): [name: string, start: Start][] {
  const slowestFirst = starts.toSorted((a, b) => costOf(b) - costOf(a));
  return [...new Map(slowestFirst.map((start) => [nameOf(start), start]))].sort(([a], [b]) => (a < b ? -1 : 1));
}

type Run = (underTest: ProbedApp, submit: Submit) => Promise<Outcome>;

/** A probe for each route among the submits, from the one that is quickest to get to. */
export const probesByRoute = (submits: readonly Submit[], run: Run, suffix = ""): Probe[] =>
  quickestOfEach(submits, ({ route }) => route.id).map(([id, submit]) => ({
    subject: id + suffix,
    start: submit,
    run: (underTest) => run(underTest, submit),
  }));

/**
 * A probe for each route with a submit that `applies`, in an app on the kit's pages. There the remedy is one call, and an
 * app that was built before the kit is not kept from its next deploy.
 */
export const onePerRoute =
  (applies: (submit: Submit) => boolean, run: Run): ProbeKind["derive"] =>
  (context) =>
    context.blueprint.kit?.includes("pages") ? probesByRoute(submitsIn(context).filter(applies), run) : [];

/** Replays a scenario as far as the moment, and hands over the actor's browser. */
export async function atMoment(
  underTest: ProbedApp,
  moment: Moment,
  work: (driver: Driver, playback: Playback) => Promise<Outcome>,
): Promise<Outcome> {
  const { scenario, actor } = moment;
  const browser = underTest.browser && { ...underTest.browser, skipsAudit: true as const };
  const start = { scenario, index: scenario.steps.findIndex(holdsConnection), script: scriptUntil(moment) };
  const outcome = await forkAt({ ...underTest, browser }, start, async (playback) => {
    await playback.runUntil();
    const driver = await playback.drive(actor);
    // The scenario may have cut the signal here, and no probe is about that.
    await driver.tab.restoreSignal();
    return work(driver, playback);
  });
  return "breaches" in outcome ? { ...outcome, scenario } : outcome;
}
