import type { Blueprint } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import { DEFAULT_ACTOR, type Json, type Scenario } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import type { Walk } from "./request-gates.ts";
import { firstCurrentStep } from "./steps.ts";
import { checkValue } from "./value-gates.ts";
import { checkStep } from "./verbs/table.ts";
import { requireKnown, type StepWalk } from "./verbs/walk.ts";

const MAX_REQUESTS = 1000;

function checkSetting({ secrets, mocks }: Scenario, blueprint: Blueprint, walk: Walk): void {
  for (const name of Object.keys(secrets ?? {})) requireKnown("secret", name, walk.secrets, walk);
  for (const [name, { match, replies }] of Object.entries(mocks ?? {})) {
    checkValue([match, replies as Json], walk);
    if (match.startsWith("AI") && !blueprint.bindings.some(({ kind }) => kind === "ai")) {
      walk.report("unknown_binding", `mock "${name}" answers Workers AI, which the app does not use.`, "Remove it.");
    }
  }
}

/** Walks one scenario from top to bottom, as a run would, checking that all that it names exists by then. */
export function checkSteps(scenario: Scenario, blueprint: Blueprint): Finding[] {
  const findings = new Map<string, Finding>();
  const reportAt = (step?: number): Walk["report"] => {
    const place = step ? `, step ${step}` : "";
    let reported = 0;
    return (code, text, hint) => {
      const message = `Scenario ${scenario.id}${place}: ${text}`;
      // A repeated request has the same fault each time round.
      if (!findings.has(message) && ++reported <= 6)
        findings.set(message, { code, message, hint, scenario: scenario.id, ...(step && { step }) });
    };
  };
  const walk: StepWalk = {
    scenario,
    blueprint,
    report: reportAt(),
    secrets: new Set(blueprint.secrets.map(({ name }) => name)),
    actors: new Set([DEFAULT_ACTOR, ...Object.keys(scenario.actors ?? {})]),
    variables: new Set(),
    kept: new Set(),
    sockets: new Set(),
  };
  const requests = scenario.steps.reduce(
    (sum, step) => sum + (isStep(step, "http") ? (step.each?.length ?? step.times ?? step.together ?? 1) : 1),
    0,
  );
  if (requests > MAX_REQUESTS) {
    walk.report("scenario_too_large", `it makes ${requests} requests.`, `Keep to ${MAX_REQUESTS}.`);
    return [...findings.values()];
  }
  checkSetting(scenario, blueprint, walk);
  const current = firstCurrentStep(scenario.steps);
  for (const [index, step] of scenario.steps.entries()) {
    const report = reportAt(index + 1);
    checkStep(step, { ...walk, report, blueprint: index < current ? undefined : blueprint });
  }
  return [...findings.values()];
}
