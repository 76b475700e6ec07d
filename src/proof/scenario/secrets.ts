import type { Blueprint } from "../../domain/blueprint.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { freshValue } from "../../rules/scenario/templates.ts";

/** A value for each of the app's secrets, drawn from the seed. */
export function testSecrets(blueprint: Blueprint, seed: string): Record<string, string> {
  return Object.fromEntries(
    blueprint.secrets.map(({ name, kind }) => {
      const token = [1, 2, 3].map((part) => freshValue(seed, `secret ${name} ${part}`)).join("");
      const host = `${name.toLowerCase().replaceAll("_", "-")}.example.com`;
      // Pages may show a setting or an address as someone's name, so it must not fill a line with noise.
      const setting = `owner${token.slice(0, 5)}`;
      const values = {
        token,
        setting,
        url: `https://${host}/${token}`,
        email: `owner.${token.slice(0, 5)}@example.com`,
      };
      return [name, values[kind]];
    }),
  );
}

/**
 * The secrets that the app has in a scenario. An optional URL is set only where the scenario names it,
 * since the app's calls to it would have no mock.
 */
export function secretsFor(scenario: Scenario, blueprint: Blueprint, seed: string): Record<string, string> {
  const source = JSON.stringify(scenario);
  const unnamed = blueprint.secrets
    .filter(({ name, kind, optional }) => optional && kind === "url" && !source.includes(`secret.${name}`))
    .map(({ name }) => [name, null] as const);
  const secrets = { ...testSecrets(blueprint, seed), ...Object.fromEntries(unnamed), ...scenario.secrets };
  return Object.fromEntries(Object.entries(secrets).filter((entry): entry is [string, string] => entry[1] !== null));
}
