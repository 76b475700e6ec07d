import type { World, WorldOptions } from "../../cloudflare/sandbox/types.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { isStep } from "../../domain/verbs.ts";
import { openPlayback, type Playback } from "../../proof/scenario/playback.ts";
import { secretsFor } from "../../proof/scenario/secrets.ts";
import { durationMs } from "../../rules/scenario/templates.ts";
import { actorsOf, SANDBOX_SEED } from "../sandboxes/seed.ts";
import type { Person } from "./memory.ts";

export type Seeded = { people: Person[]; clockAheadMs: number };

type Seeding = {
  seed: Scenario;
  blueprint: Blueprint;
  secrets: Record<string, string>;
  open(options: WorldOptions): Promise<World>;
  /** The folder that gets the storage, once the whole seed has run. */
  into: string;
};

function peopleOf(playback: Playback, { routes }: Blueprint): Person[] {
  const schemesOf = (actor: string): string[] =>
    playback.traffic
      .filter(({ request, response }) => request.actor === actor && response.status < 400)
      .flatMap(({ request }) => routes.find(({ id }) => id === request.route)?.scheme ?? []);
  return Object.entries(actorsOf(playback))
    .filter(([, { cookies, headers }]) => cookies.length + Object.keys(headers).length > 0)
    .map(([name, actor]) => ({ name, ...actor, schemes: [...new Set(schemesOf(name))] }));
}

/** Runs the seed with the preview's secrets, so that what it signs still holds there. Throws `ScenarioFailed`. */
export async function seedPreview({ seed, blueprint, secrets, open, into }: Seeding): Promise<Seeded> {
  const expected = secretsFor(seed, blueprint, SANDBOX_SEED);
  const shared = Object.entries(secrets).filter(([name]) => name in expected);
  // It starts as long ago as it takes, and so ends now. A seed that names its own date may depend on it.
  const takesMs = seed.steps.reduce((sum, step) => sum + (isStep(step, "advance") ? durationMs(step.advance) : 0), 0);
  const clock = seed.clock ?? new Date(Date.now() - takesMs).toISOString();
  const scenario = { ...seed, clock, secrets: { ...Object.fromEntries(shared), ...seed.secrets } };

  const playback = await openPlayback(scenario, { open, blueprint, seed: SANDBOX_SEED });
  try {
    await playback.runUntil();
    await playback.world.snapshot(into);
    return { people: peopleOf(playback, blueprint), clockAheadMs: seed.clock ? playback.world.now() - Date.now() : 0 };
  } finally {
    await playback.close();
  }
}
