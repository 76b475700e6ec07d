import type { Blueprint } from "../../domain/blueprint.ts";
import { isObject } from "../../domain/json.ts";
import { NO_ROUTE } from "../../domain/scenario.ts";
import { matchRoute } from "../blueprint/routes.ts";
import { splitRequestLine } from "../scenario/steps.ts";

/** Also takes in the `{{i}}` that a saved value's name may hold. */
const TEMPLATES = /\{\{(?:[^{}]|\{\{[^{}]*\}\})*\}\}/g;

/** An address that is known only at run time has no route, and the schema then asks for it. */
function routeOf(line: string, blueprint: Blueprint): string | undefined {
  const { method, target } = splitRequestLine(line);
  const path = target
    .replace("{{origin}}", "")
    .replace(TEMPLATES, "x0x0")
    .replace(/[?#].*$/s, "");
  return path.startsWith("/") ? (matchRoute(blueprint, method, path)?.route.id ?? NO_ROUTE) : undefined;
}

function withRoute(step: unknown, blueprint: Blueprint): unknown {
  if (!isObject(step)) return step;
  const { http, open, parallel } = step;
  if (Array.isArray(parallel)) return { ...step, parallel: parallel.map((request) => withRoute(request, blueprint)) };
  const line = typeof open === "string" ? `GET ${open}` : http;
  const route = typeof line === "string" ? routeOf(line, blueprint) : undefined;
  return route === undefined ? step : { route, ...step };
}

/** Gives each request of a scenario, which is not yet validated, the route that its address goes to. */
export const withRoutes = (scenario: unknown, blueprint: Blueprint): unknown =>
  isObject(scenario) && Array.isArray(scenario.steps)
    ? { ...scenario, steps: scenario.steps.map((step) => withRoute(step, blueprint)) }
    : scenario;
