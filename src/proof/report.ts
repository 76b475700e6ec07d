import { FactoryError } from "../domain/errors.ts";
import type { Finding } from "../domain/finding.ts";
import type { ScenarioFailure } from "../domain/proof.ts";
import type { Scenario } from "../domain/scenario.ts";
import type { AppSpec } from "../domain/spec.ts";
import { isStep } from "../domain/verbs.ts";
import { clip } from "../rules/scenario/matchers.ts";

const MAX_SENTENCES = 6;
const MAX_LOG_LINES = 8;

/** A labelled line, or nothing when there is no text. */
export const labelled = (label: string, text: string | undefined, length = 800): string[] =>
  text ? [`${label}: ${clip(text, length)}`] : [];

export const logSection = (lines: readonly string[]): string[] =>
  lines.length > 0 ? ["Worker log:", ...lines.slice(-MAX_LOG_LINES).map((line) => `  ${clip(line, 400)}`)] : [];

function visionLines({ plan, vision }: AppSpec, requirements: readonly string[]): string[] {
  const cited = plan.requirements.filter(({ id }) => requirements.includes(id)).flatMap(({ sentences }) => sentences);
  const sentences = vision.sentences.filter(({ id }) => cited.includes(id));
  const left = sentences.length - MAX_SENTENCES;
  return [
    ...sentences.slice(0, MAX_SENTENCES).map(({ id, text }) => `The vision (${id}): ${clip(text, 240)}`),
    ...(left > 0 ? [`…and ${left} more of its sentences.`] : []),
  ];
}

const failureLines = (failure: ScenarioFailure): string[] => [
  ...labelled("Request", failure.request),
  ...labelled("Expected", failure.expected),
  ...labelled("Actual", failure.actual),
  ...logSection(failure.log),
];

export function scenarioFinding(spec: AppSpec, scenario: Scenario, failure: ScenarioFailure): Finding {
  const step = scenario.steps[failure.step - 1];
  const route = spec.blueprint.routes.find(({ id }) => step && isStep(step, "http", "ws") && step.route === id)?.id;
  const covers = scenario.covers.length > 0 ? ` (${scenario.covers.join(", ")})` : "";
  return {
    code: "scenario_failed",
    message: [
      `Scenario ${scenario.id}${covers} failed at step ${failure.step}: ${clip(failure.summary, 600)}`,
      `It checks: ${clip(scenario.name, 240)}`,
      ...visionLines(spec, scenario.covers),
      ...failureLines(failure),
    ].join("\n"),
    hint: "Change the app so that it does what is expected. If the scenario contradicts the vision, say so with report_blocker, kind scenario_wrong; if the blueprint is at fault, need_blueprint_change.",
    scenario: scenario.id,
    requirements: scenario.covers,
    ...(route && { route }),
  };
}

/** The finding for an app that cannot start or migrate. Any other error is not the app's fault, and is thrown on. */
export function startFinding(error: unknown): Finding {
  if (!(error instanceof FactoryError) || error.kind === "unavailable") throw error;
  const code = error.code === "migration_failed" ? error.code : "boot_failed";
  return { code, message: clip(error.message, 2000), hint: error.hint };
}
