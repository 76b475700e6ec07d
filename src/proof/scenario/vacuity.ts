import type { Blueprint } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Scenario, Step } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { actionRuleOf } from "../../rules/scenario/verbs/browser.ts";
import { checkFunctions } from "./assert-steps.ts";
import { bareWorld } from "./bare-world.ts";
import { play } from "./runner.ts";
import { type Transport, toResponse } from "./transport.ts";

const STAND_INS = [
  {
    status: 200,
    body: "{}",
    hint: "Assert on what the answers hold (json, text or headers), or have a browser step see something.",
  },
  {
    status: 404,
    body: '{"error":"Not found"}',
    hint: "Add a positive control: first show that a request like it succeeds, as for a record that exists.",
  },
];

const noWait = async (): Promise<void> => {};

function answering(status: number, body: string): Transport {
  return {
    send: async () => toResponse(status, { "content-type": "application/json" }, Buffer.from(body), []),
    connect: async () => status,
    pause: noWait,
  };
}

const needsAPage = (step: Step): boolean =>
  isStep(step, "browser") && step.browser.some((action) => !actionRuleOf(action).isIdle);

/** Names each scenario that passes on an app that gives one answer to everything, or that can pass on no app. */
export async function findVacuous(
  scenarios: readonly Scenario[],
  blueprint: Blueprint,
  seed: string,
): Promise<Finding[]> {
  const findings: Finding[] = [];
  const open = async () => bareWorld("http://127.0.0.1", noWait);
  for (const scenario of scenarios) findings.push(...(await checkFunctions(scenario)));
  for (const scenario of scenarios.filter(({ steps }) => !steps.some(needsAPage))) {
    const steps = scenario.steps.filter((step) => !isStep(step, "browser"));
    for (const { status, body, hint } of STAND_INS) {
      const result = await play({ ...scenario, steps }, { blueprint, seed, open, transport: answering(status, body) });
      if (result.status !== "passed") continue;
      findings.push({
        code: "scenario_vacuous",
        message: `Scenario ${scenario.id} passes on an app that answers ${status} ${body} to everything.`,
        hint,
        scenario: scenario.id,
      });
    }
  }
  return findings;
}
