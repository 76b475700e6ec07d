import { type Action, DEFAULT_ACTOR, type Json, type Scenario, type Step } from "../../domain/scenario.ts";
import type { Move, Visit, WalkFinding, WalkOutcome, Width } from "../../domain/visit.ts";
import { stringsIn } from "../probes/steps.ts";
import { namesIn } from "../scenario/templates.ts";

export const viewportOf = (width: Width = "phone") => (width === "phone" ? "phone" : "desktop");

function sampleFile(filename: string, text?: string): { filename: string; content: Json } {
  if (text !== undefined) return { filename, content: text };
  const format = /\.png$/i.test(filename) ? "png" : /\.jpe?g$/i.test(filename) ? "jpeg" : undefined;
  return { filename, content: format ? { $bytes: 4000, format } : "A few lines of sample text.\n" };
}

export function actionOf({ do: verb, on = "", with: value = "", in: within, content }: Move): Action {
  const place = within === undefined ? {} : { in: within };
  const actions: Record<Move["do"], Action> = {
    goto: { goto: on },
    click: { click: on, ...place },
    double_click: { click: on, double: true, ...place },
    fill: { fill: on, with: value, ...place },
    select: { select: on, with: value, ...place },
    check: { check: on, ...place },
    uncheck: { uncheck: on, ...place },
    press: { press: on },
    upload: { upload: on, file: sampleFile(value || "photo.png", content) },
    back: { back: true },
    reload: { reload: true },
  };
  return actions[verb];
}

export const describeMove = (move: Move): string =>
  [
    move.do.replace("_", "-"),
    move.on && JSON.stringify(move.on),
    move.with !== undefined && `with ${JSON.stringify(move.with)}`,
    move.content !== undefined && `holding ${JSON.stringify(move.content)}`,
    move.in && `in ${JSON.stringify(move.in)}`,
  ]
    .filter(Boolean)
    .join(" ");

export const describeVisit = ({ as = DEFAULT_ACTOR, width = "phone", steps }: Visit): string =>
  `${as}, on a ${width}: ${steps.map(describeMove).join(", ") || "looks at the page"}`;

/** The seed, with a working stand-in for each outside service that any scenario mocks. */
export function stockedScenario(scenarios: readonly Scenario[]): Scenario {
  const seed = scenarios.find(({ kind }) => kind === "seed");
  const working = scenarios
    .flatMap(({ mocks = {} }) => Object.entries(mocks))
    .filter(([, { replies }]) => replies.every(({ fail, status = 200 }) => !fail && status < 400))
    .filter(([, mock]) =>
      stringsIn(mock)
        .flatMap(namesIn)
        .every((name) => /^(secret\.|origin$)/.test(name)),
    );
  const own = seed?.mocks ?? {};
  const mocks = { ...own, ...Object.fromEntries(working.filter(([name]) => !Object.hasOwn(own, name))) };
  return { id: "seed", name: "no data", kind: "seed", covers: [], steps: [], ...seed, mocks };
}

/** A finding of the walk-through as a test: the seed, the steps that were done, and what the page must then show. */
export function scenarioOf(
  stocked: Scenario,
  { problem, visits, expect }: WalkFinding,
  test: Pick<Scenario, "id" | "covers">,
): Scenario {
  const browsing = visits.map(({ as, width, steps, done, pages }, index): Step => {
    const actions = [{ viewport: viewportOf(width) } as const, ...steps.slice(0, done).map(actionOf)];
    return {
      browser: expect && index === visits.length - 1 ? [...actions, expect] : actions,
      pages,
      ...(as && { as }),
    };
  });
  const strangers = Object.fromEntries(visits.flatMap(({ as }) => (as ? [[as, {}]] : [])));
  return {
    ...stocked,
    ...test,
    name: `No longer so: ${problem}`,
    kind: "test",
    actors: { ...strangers, ...stocked.actors },
    steps: [...stocked.steps, ...browsing],
  };
}

/** How a finding stands before any repair. */
export function firstOutcome({ reproduced, sentence }: WalkFinding): WalkOutcome {
  if (!reproduced) return { status: "not_reproduced" };
  return { status: sentence ? "known" : "polish" };
}
