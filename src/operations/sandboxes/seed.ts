import type { LoadedApp } from "../../cloudflare/sandbox/types.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { ScenarioFailed } from "../../proof/scenario/failure.ts";
import { Jar } from "../../proof/scenario/jar.ts";
import { openPlayback, type Playback } from "../../proof/scenario/playback.ts";
import { describeRequest, type ResolvedRequest } from "../../proof/scenario/request.ts";
import { secretsFor, testSecrets } from "../../proof/scenario/secrets.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import type { Note, SavedState, Shelf } from "./saved-state.ts";

/** Fixed, so that a snapshot's signed cookies and keys still hold in a later sandbox. */
export const SANDBOX_SEED = "sandbox";

const REQUESTS_SHOWN = 20;

export const seedOf = ({ scenarios }: AppSpec) => scenarios.find(({ kind }) => kind === "seed");

export function sandboxSecrets(spec: AppSpec): Record<string, string> {
  const seed = seedOf(spec);
  return seed ? secretsFor(seed, spec.blueprint, SANDBOX_SEED) : testSecrets(spec.blueprint, SANDBOX_SEED);
}

/** The seed's actors stay signed in. */
export function actorsOf(playback: Playback): Note["actors"] {
  const byActor = Map.groupBy(playback.traffic, ({ request }) => request.actor);
  return Object.fromEntries(
    [...byActor].map(([actor, traffic]) => {
      const jar = new Jar(() => playback.world.now());
      for (const { request, response } of traffic) jar.receive(response.setCookies, request.path);
      const blank: ResolvedRequest = {
        method: "GET",
        path: "/",
        route: "",
        actor,
        headers: {},
        body: { kind: "none" },
      };
      const { cookie: _, ...headers } = playback.asActor(blank, actor).headers;
      return [actor, { cookies: jar.live(), headers }];
    }),
  );
}

/** Runs the app's seed scenario on a world of its own, and saves what it leaves. */
export async function runSeed(app: LoadedApp, spec: AppSpec, shelf: Shelf, name: string): Promise<SavedState> {
  const seed = seedOf(spec);
  const hint = "Make the data with sandbox_request, and keep it with sandbox_snapshot.";
  if (!seed) throw new FactoryError("input", { code: "no_seed", message: `${spec.app} has no seed scenario.`, hint });

  const playback = await openPlayback(seed, { open: app.open, blueprint: spec.blueprint, seed: SANDBOX_SEED });
  try {
    await playback.runUntil();
    const seedRequests = playback.traffic.slice(0, REQUESTS_SHOWN).map(({ request, response }) => ({
      request: describeRequest(request),
      status: response.status,
      response: clip(response.text, 400),
    }));
    return await shelf.save(name, playback.world, { actors: actorsOf(playback), seedRequests });
  } catch (error) {
    if (!(error instanceof ScenarioFailed)) throw error;
    const message = `The seed scenario fails at step ${error.failure.step}: ${error.message}`;
    throw new FactoryError("failed", {
      code: "seed_failed",
      message,
      hint: `app_verify shows what is broken. ${hint}`,
    });
  } finally {
    await playback.close();
  }
}
