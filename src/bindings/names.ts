import { hash } from "node:crypto";
import type { DeployEnv, Resource } from "../domain/deploy.ts";
import type { Destination } from "./kind.ts";

/** Cloudflare's limit. */
const LONGEST_NAME = 63;

export const resourceSuffix = (binding: string): string =>
  `-${binding.toLowerCase().replaceAll("_", "-").replace(/-+$/, "")}`;

export function resourceName(app: string, binding: string): string {
  const suffix = resourceSuffix(binding);
  return app.slice(0, LONGEST_NAME - suffix.length) + suffix;
}

/**
 * Staging's names start with `staging-`, because a Worker tells its queues apart by how their names end. For the same
 * reason a name that is too long loses its start, to a digest of the whole.
 */
export function nameIn(env: DeployEnv, name: string): string {
  const whole = env === "staging" ? `staging-${name}` : name;
  if (whole.length <= LONGEST_NAME) return whole;
  const start = `${env.slice(0, 1)}${hash("sha256", whole).slice(0, 6)}-`;
  return start + whole.slice(start.length - LONGEST_NAME);
}

/** An id that the user wrote into wrangler.jsonc belongs to production. Staging never shares it. */
export const storeResource = (
  kind: Resource["kind"],
  { app, env }: Destination,
  { binding, name, id }: { binding: string; name?: string; id?: string },
): Resource => ({
  kind,
  name: nameIn(env, name ?? app + resourceSuffix(binding)),
  ...(env === "production" && id && { id }),
});
