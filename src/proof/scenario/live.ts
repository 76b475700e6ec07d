import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Blueprint } from "../../domain/blueprint.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { ScenarioResult } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { smokeObjection } from "../../rules/scenario/gates.ts";
import { bareWorld } from "./bare-world.ts";
import { play } from "./runner.ts";
import { liveTransport } from "./transport.ts";

const LONGEST_WAIT_MS = 10_000;

/** Runs the smoke scenario against a deployed app. It refuses any scenario that could change data there. */
export async function runSmoke(scenario: Scenario, blueprint: Blueprint, url: string): Promise<ScenarioResult> {
  const objection = scenario.kind === "smoke" ? smokeObjection(scenario) : "is not the smoke scenario";
  if (objection) {
    throw new FactoryError("input", {
      code: "smoke_not_safe",
      message: `Scenario ${scenario.id} ${objection}, so it may not run against a live app.`,
      hint: 'Keep one scenario of kind "smoke" in spec/, with GET requests only and no credentials.',
    });
  }
  const world = bareWorld(url, (ms) => sleep(Math.min(ms, LONGEST_WAIT_MS)));
  return play(scenario, { blueprint, seed: randomUUID(), open: async () => world, transport: liveTransport });
}
