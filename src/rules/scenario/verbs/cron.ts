import type { Blueprint, Trigger } from "../../../domain/blueprint.ts";
import type { StepOf } from "../../../domain/scenario.ts";
import type { Walk } from "../request-gates.ts";
import { requireKnown } from "./walk.ts";

/** A `cron` step names its trigger by schedule or by id. */
export const cronTrigger = (blueprint: Blueprint, name: string): Trigger | undefined =>
  blueprint.triggers.find((trigger) => trigger.kind === "cron" && (trigger.schedule === name || trigger.id === name));

export function checkCron({ cron }: StepOf<"cron">, walk: Walk): void {
  if (!walk.blueprint || cronTrigger(walk.blueprint, cron)) return;
  const schedules = walk.blueprint.triggers.flatMap(({ schedule }) => schedule ?? []);
  requireKnown("schedule", cron, schedules, walk);
}
