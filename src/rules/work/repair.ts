import type { Finding } from "../../domain/finding.ts";
import type { BuilderRole } from "../../domain/plan.ts";
import type { ScenarioResult } from "../../domain/proof.ts";
import type { AppSpec, Files } from "../../domain/spec.ts";
import { isStep } from "../../domain/verbs.ts";
import { isFactoryFile } from "../code/factory-files.ts";
import { withImports } from "../code/imports.ts";
import { routeFiles, scenarioFiles } from "../scenario/due.ts";

export const roleFor = (path: string): BuilderRole => (path.startsWith("public/") ? "designer" : "engineer");

/** A failure in a step on a static page goes to the designer, who can pass it on. Any other is the engineer's. */
export function repairerOf(finding: Finding, spec: AppSpec, results: readonly ScenarioResult[]): BuilderRole {
  if (finding.file) return roleFor(finding.file);
  const failure = results.find(({ id }) => id === finding.scenario)?.failure;
  const step = spec.scenarios.find(({ id }) => id === finding.scenario)?.steps[(failure?.step ?? 0) - 1];
  const pages = step && isStep(step, "browser") ? step.pages : [];
  return spec.blueprint.pages.some(({ id, file }) => file && pages.includes(id)) ? "designer" : "engineer";
}

/** The modules behind the findings and all that they import; every file of the role where a finding names none. */
export function repairFiles(role: BuilderRole, findings: readonly Finding[], spec: AppSpec, sources: Files): string[] {
  const { blueprint } = spec;
  const ofRole = (path: string): boolean =>
    path.startsWith(role === "designer" ? "public/" : "src/") && !isFactoryFile(path);
  const all = Object.keys(sources).filter(ofRole).sort();
  if (role === "designer") return all;
  const behind = findings.map((finding) =>
    [
      finding.file ?? [],
      ...blueprint.routes.filter(({ id }) => id === finding.route).map((route) => routeFiles(route, blueprint)),
      ...spec.scenarios
        .filter(({ id }) => id === finding.scenario)
        .map((scenario) => scenarioFiles(scenario, blueprint)),
    ]
      .flat()
      .filter(ofRole),
  );
  if (behind.some((files) => files.length === 0)) return all;
  const reached = withImports(behind.flat(), sources);
  return all.filter((path) => reached.includes(path));
}
