import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { isConfidential, type Secret } from "../../domain/blueprint.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { testSecrets } from "../../proof/scenario/secrets.ts";
import { readEnvFile } from "../../store/settings/env-file.ts";
import { seedOf } from "../sandboxes/seed.ts";

export type PreviewSecrets = {
  /** All that the app is given. */
  values: Record<string, string>;
  madeUp: Record<string, string>;
  /** Replaces the owner's own confidential values with their names. */
  conceal(text: string): string;
};

/** Any shorter value would be found in ordinary words. */
const SHORTEST_CONCEALED = 6;

function makeUp(spec: AppSpec, { name, kind, optional }: Secret): string | undefined {
  const ofSeed = seedOf(spec)?.secrets?.[name];
  if (ofSeed) return ofSeed;
  if (kind === "email") return `${name.toLowerCase().replace(/_?e?mail_?/, "") || "owner"}@example.com`;
  // Random letters are no time zone or limit, so a setting keeps its default or takes a value that a scenario uses.
  if (kind === "setting" && optional) return undefined;
  const ofScenario = kind === "setting" && spec.scenarios.map(({ secrets }) => secrets?.[name]).find(Boolean);
  return ofScenario || testSecrets(spec.blueprint, randomUUID())[name];
}

/** The app's `.dev.vars`, with a value for each secret that it leaves out or blank: an earlier one, or a new one. */
export function previewSecrets(
  dir: string,
  spec: AppSpec | undefined,
  earlier: Record<string, string>,
): PreviewSecrets {
  const own = readEnvFile(join(dir, ".dev.vars"));
  const declared = spec?.blueprint.secrets ?? [];
  const offered = spec
    ? declared.map((secret) => [secret.name, earlier[secret.name] ?? makeUp(spec, secret)] as const)
    : Object.entries(earlier);
  const madeUp = Object.fromEntries(offered.flatMap(([name, value]) => (value && !own[name] ? [[name, value]] : [])));
  const mayShow = (name: string): boolean => declared.some((secret) => secret.name === name && !isConfidential(secret));
  const hidden = Object.entries(own).filter(([name, value]) => value.length >= SHORTEST_CONCEALED && !mayShow(name));
  return {
    values: { ...own, ...madeUp },
    madeUp,
    conceal: (text) => hidden.reduce((shown, [name, value]) => shown.replaceAll(value, `[${name}]`), text),
  };
}
