import type { Blueprint } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Plan } from "../../domain/plan.ts";
import { checkChange } from "./change-gates.ts";
import { checkFiles } from "./file-gates.ts";
import { checkHttp } from "./http-gates.ts";
import { checkPlatform } from "./platform-gates.ts";
import { checkSupplies } from "./supply-gates.ts";

/** Every reason why a blueprint could not be scaffolded, built or tested. `previous` is the app that it changes. */
export function checkBlueprint(blueprint: Blueprint, plan: Plan, previous?: Blueprint): Finding[] {
  return [
    ...checkPlatform(blueprint),
    ...checkHttp(blueprint),
    ...checkSupplies(blueprint, previous),
    ...checkFiles(blueprint, plan, previous),
    ...(previous ? checkChange(blueprint, plan, previous) : []),
  ];
}
