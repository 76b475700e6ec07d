import type { World } from "../../cloudflare/sandbox/types.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import type { Json, Scenario } from "../../domain/scenario.ts";
import { mapStrings } from "../../rules/probes/steps.ts";
import { firstCurrentStep } from "../../rules/scenario/steps.ts";
import type { Scope } from "../../rules/scenario/templates.ts";
import { Jar, type StoredCookie } from "./jar.ts";
import type { Mocks, SeenCall } from "./mocks.ts";
import { withDeadline } from "./patience.ts";
import type { FullResponse, ResolvedRequest } from "./request.ts";
import type { Transport } from "./transport.ts";

export type Traffic = { step: number; request: ResolvedRequest; response: FullResponse };

/** A request that a page sent. Only a socket's handshake has `messages`: what the page then said on it. */
export type Overheard = Pick<ResolvedRequest, "actor" | "method" | "path" | "headers"> & {
  step: number;
  /** The index of the browser action that was under way. */
  action?: number;
  bytes: Uint8Array;
  response: FullResponse;
  messages?: string[];
};

/** A page at rest after an action, and what is wrong with its layout. */
export type View = { step: number; action: number; actor: string; path: string; layout: string[] };

type Actor = { jar: Jar; headers: Record<string, Json> };

export type ScenarioSetting = {
  scenario: Scenario;
  blueprint: Blueprint;
  world: World;
  transport: Transport;
  mocks: Mocks;
  secrets: Record<string, string>;
  seed: string;
};

/** All that a scenario has learnt before a step, apart from its open sockets and pages. */
export type Progress = {
  position: number;
  origin: string;
  variables: [string, Json][];
  kept: [string, FullResponse][];
  traffic: Traffic[];
  actors: { name: string; headers: Actor["headers"]; cookies: StoredCookie[] }[];
  calls: [string, SeenCall[]][];
};

const REQUEST_DEADLINE_MS = 20_000;
const WORLD_DEADLINE_MS = 60_000;

/** The state that a scenario's steps share. */
export class ScenarioState {
  readonly setting: ScenarioSetting;
  readonly variables = new Map<string, Json>();
  readonly kept = new Map<string, FullResponse>();
  readonly traffic: Traffic[] = [];
  readonly overheard: Overheard[] = [];
  readonly views: View[] = [];
  /** The index of the latest action within its browser step. */
  action = 0;
  /** The index of the step that is running, or that runs next. */
  position = 0;
  readonly #actors = new Map<string, Actor>();

  constructor(setting: ScenarioSetting) {
    this.setting = setting;
  }

  /** The blueprint of the running code. Undefined before an `upgrade`, as the earlier one is not known. */
  get blueprint(): Blueprint | undefined {
    return this.position < firstCurrentStep(this.setting.scenario.steps) ? undefined : this.setting.blueprint;
  }

  scope(): Scope {
    const { world, secrets, seed } = this.setting;
    return { variables: this.variables, secrets, seed, origin: new URL(world.url).origin, now: world.now() };
  }

  actor(name: string): Actor {
    const { scenario, world } = this.setting;
    const actor = this.#actors.get(name) ?? {
      jar: new Jar(() => world.now()),
      headers: scenario.actors?.[name]?.headers ?? {},
    };
    this.#actors.set(name, actor);
    return actor;
  }

  progress(): Progress {
    return {
      position: this.position,
      origin: this.scope().origin,
      variables: [...this.variables],
      kept: [...this.kept],
      traffic: [...this.traffic],
      actors: [...this.#actors].map(([name, { headers, jar }]) => ({ name, headers, cookies: jar.live() })),
      calls: [...this.setting.mocks.calls],
    };
  }

  /** Goes on from progress that was made on another world. Saved addresses move to this one. */
  resume({ position, origin, variables, kept, traffic, actors, calls }: Progress): void {
    const moved = (text: string): string => text.replaceAll(origin, this.scope().origin);
    this.position = position;
    this.traffic.push(...traffic);
    for (const [name, value] of variables) this.variables.set(name, mapStrings(value, moved));
    for (const [name, response] of kept) this.kept.set(name, response);
    for (const [name, seen] of calls) this.setting.mocks.calls.set(name, seen);
    for (const { name, headers, cookies } of actors) {
      this.actor(name).headers = headers;
      this.actor(name).jar.replace(cookies);
    }
  }

  /** The headers, still to be filled, that an actor sends to a path. */
  identity(name: string, path: string): Record<string, Json> {
    const { jar, headers } = this.actor(name);
    const cookie = jar.header(path);
    return { ...(cookie ? { cookie: { $literal: cookie } } : {}), ...headers };
  }

  /** `company` is how many requests are in flight with this one, which makes each of them slower. */
  async send(request: ResolvedRequest, company = 1): Promise<FullResponse> {
    const abort = new AbortController();
    const answer = this.setting.transport.send(this.scope().origin, request, abort.signal);
    const deadline = REQUEST_DEADLINE_MS + company * 300;
    const response = await withDeadline(`${request.method} ${request.path}`, deadline, answer).catch((error) => {
      abort.abort();
      throw error;
    });
    if (!request.isLost) this.actor(request.actor).jar.receive(response.setCookies, request.path);
    this.traffic.push({ step: this.position + 1, request, response });
    return response;
  }

  /** Drives the world under a deadline, since the app's background work may never end. */
  drive<Result>(work: (world: World) => Promise<Result>): Promise<Result> {
    return withDeadline("The app's background work", WORLD_DEADLINE_MS, work(this.setting.world));
  }

  settle(): Promise<void> {
    return this.drive((world) => world.settle());
  }
}
