import type { Blueprint } from "../../domain/blueprint.ts";
import type { Finding } from "../../domain/finding.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { stringsIn } from "../probes/steps.ts";
import { requestsOf } from "../scenario/steps.ts";
import { isRecord, namesIn } from "../scenario/templates.ts";

/** The seed's data is what designers, judges and the owner see on the pages, so its free text holds no noise. */
export function checkSampleData(scenarios: readonly Scenario[], { pages, routes }: Blueprint): Finding[] {
  const seed = scenarios.find(({ kind }) => kind === "seed");
  if (!seed || pages.length === 0) return [];
  const noisy = seed.steps.flatMap(requestsOf).flatMap(({ route, json, form, multipart }) => {
    const body = json ?? form ?? multipart;
    return (routes.find(({ id }) => id === route)?.body?.fields ?? [])
      .filter(({ type, sensitive }) => type === "text" && sensitive !== "password" && sensitive !== "secret")
      .filter(
        ({ name }) =>
          isRecord(body) &&
          stringsIn(body[name])
            .flatMap(namesIn)
            .some((used) => used.startsWith("fresh.")),
      )
      .map(({ name }) => `${name} of ${route}`);
  });
  if (noisy.length === 0) return [];
  const message = `The seed puts {{fresh}} noise in ${[...new Set(noisy)].join(", ")}, which the pages will show.`;
  const hint = "Pass texts that a real user would have written.";
  return [{ code: "seed_unreal", message, hint, scenario: seed.id }];
}
