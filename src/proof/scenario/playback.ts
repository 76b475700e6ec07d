import type { Page } from "playwright-core";
import type { LoadedApp, LogLine, World, WorldOptions } from "../../cloudflare/sandbox/types.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import type { Code } from "../../domain/codes/code.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { Screenshot } from "../../domain/proof.ts";
import type { Scenario } from "../../domain/scenario.ts";
import { clip } from "../../rules/scenario/matchers.ts";
import { requestsOf } from "../../rules/scenario/steps.ts";
import { type Scope, TemplateError } from "../../rules/scenario/templates.ts";
import type { BrowserPool } from "../browser/pool.ts";
import { type Driver, Tabs } from "../browser/tabs.ts";
import { ScenarioFailed } from "./failure.ts";
import { remember, resolveOn } from "./http-steps.ts";
import { Mocks } from "./mocks.ts";
import { withDeadline } from "./patience.ts";
import { encodeBody, type FullResponse, type ResolvedRequest, resolveHeaders } from "./request.ts";
import { secretsFor, testSecrets } from "./secrets.ts";
import { Sockets } from "./socket-steps.ts";
import { type Overheard, type Progress, ScenarioState, type Traffic, type View } from "./state.ts";
import { networkTransport, type Transport } from "./transport.ts";
import { runStep } from "./verbs.ts";

export type PlaybackOptions = {
  /** Opens the world. The caller may change the options on the way, to sabotage it or to give it other secrets. */
  open(options: WorldOptions): Promise<World>;
  blueprint: Blueprint;
  seed: string;
  browser?: BrowserPool;
  screenshotDir?: string;
  /** The code that an `upgrade` step restarts into. */
  upgradeTo?: LoadedApp;
  transport?: Transport;
};

const LOG_LINES = 20;

export async function openPlayback(scenario: Scenario, options: PlaybackOptions): Promise<Playback> {
  const { blueprint, transport = networkTransport } = options;
  const set = secretsFor(scenario, blueprint, options.seed);
  const mocks: Mocks = new Mocks(scenario.mocks ?? {}, () => state.scope());
  const world = await options.open({
    secrets: set,
    ...(scenario.clock ? { now: Date.parse(scenario.clock) } : {}),
    ...(scenario.frozen && { frozen: true }),
    outbound: (call) => mocks.outbound(call),
    ai: (model, input) => mocks.ai(model, input),
  });
  // A template still gives the usual value of a secret that the app lacks, so that a scenario can try it.
  const secrets = { ...testSecrets(blueprint, options.seed), ...set };
  const seed = `${options.seed}/${scenario.id}`;
  const state = new ScenarioState({ scenario, blueprint, world, transport, mocks, secrets, seed });
  return new Playback(state, options);
}

/** A scenario on a world, one step at a time. A probe stops before a request, alters it, and goes on. */
export class Playback {
  readonly world: World;
  readonly secrets: Record<string, string>;
  readonly traffic: Traffic[];
  readonly screenshots: Screenshot[];
  readonly #state: ScenarioState;
  readonly #sockets: Sockets;
  readonly #tabs: Tabs;
  readonly #upgradeTo: LoadedApp | undefined;

  constructor(state: ScenarioState, { browser, screenshotDir, upgradeTo }: PlaybackOptions) {
    this.#state = state;
    this.#sockets = new Sockets(state);
    this.#tabs = new Tabs(state, browser, screenshotDir);
    this.#upgradeTo = upgradeTo;
    this.world = state.setting.world;
    this.secrets = state.setting.secrets;
    this.traffic = state.traffic;
    this.screenshots = this.#tabs.screenshots;
  }

  /** The index of the next step. */
  get position(): number {
    return this.#state.position;
  }

  /** Runs the steps before this index, by default all that are left. Throws `ScenarioFailed`. */
  async runUntil(index?: number): Promise<void> {
    const state = this.#state;
    const { steps } = state.setting.scenario;
    for (const step of steps.slice(state.position, index)) {
      await this.#explained(async () => {
        await runStep(step, { state, sockets: this.#sockets, tabs: this.#tabs, upgradeTo: this.#upgradeTo });
        if (state.position === steps.length - 1) await state.settle();
        const trouble = this.#trouble(await state.drive((world) => world.logs()));
        if (trouble) throw new ScenarioFailed(trouble);
      });
      state.position++;
    }
  }

  /** The next step's request. `instance` picks a row, a repeat or a member of `parallel`. */
  resolve(instance = 0): ResolvedRequest {
    const spec = this.#nextRequests()[instance];
    if (!spec) throw new RangeError(`Step ${this.position + 1} has no request ${instance}.`);
    try {
      return resolveOn(this.#state, spec);
    } catch (error) {
      throw asFailure(error);
    }
  }

  /** The same request with another actor's headers and cookies. A name that the scenario lacks is a stranger. */
  asActor(request: ResolvedRequest, actor: string): ResolvedRequest {
    const state = this.#state;
    const own = ["cookie", ...Object.keys(state.actor(request.actor).headers).map((name) => name.toLowerCase())];
    const shared = Object.entries(request.headers).filter(([name]) => !own.includes(name));
    const scope = { ...state.scope(), body: encodeBody(request.body) };
    try {
      const theirs = resolveHeaders([state.identity(actor, request.path)], scope);
      return { ...request, actor, headers: { ...Object.fromEntries(shared), ...theirs } };
    } catch (error) {
      throw asFailure(error);
    }
  }

  /** Sends exactly this, and checks nothing. Cookies that come back go to the request's actor. */
  send(request: ResolvedRequest): Promise<FullResponse> {
    return this.#explained(() => this.#state.send(request));
  }

  /** Passes over the next step, saving from this response whatever the step would have saved. */
  accept(response?: FullResponse): void {
    const [spec] = this.#nextRequests();
    if (spec && response) remember(this.#state, spec, response);
    this.#state.position++;
  }

  get overheard(): Overheard[] {
    return this.#state.overheard;
  }

  get views(): View[] {
    return this.#state.views;
  }

  /** What templates can name at this moment. */
  scope(): Scope {
    return this.#state.scope();
  }

  progress(): Progress {
    return this.#state.progress();
  }

  /** Takes up another playback's progress, on a copy of that one's storage. */
  resume(progress: Progress): void {
    this.#state.resume(progress);
  }

  /** Opens a path in the actor's browser, with the actor's cookies. */
  page(actor: string, path: string): Promise<Page> {
    return this.#explained(() => this.#tabs.visit(actor, path));
  }

  drive(actor: string): Promise<Driver> {
    return this.#tabs.take(actor);
  }

  /** The text of each alert that the actor's pages have raised. */
  dialogs(actor: string): string[] {
    return this.#tabs.alerts(actor);
  }

  async close(): Promise<void> {
    this.#sockets.dropAll();
    await this.#tabs.close().finally(() => this.world.close());
  }

  #nextRequests(): ReturnType<typeof requestsOf> {
    const step = this.#state.setting.scenario.steps[this.position];
    return step ? requestsOf(step) : [];
  }

  /** What fails a scenario whatever its steps expect. */
  #trouble(lines: readonly LogLine[]): { code: Code; summary: string } | undefined {
    const [call] = this.#state.setting.mocks.unmocked;
    if (call) return { code: "unmocked_call", summary: `The app called ${clip(call, 300)}, which no mock answers.` };
    const line = lines.find(({ level }) => level === "uncaught" || level === "limit");
    if (!line) return undefined;
    return line.level === "limit"
      ? { code: "limit_exceeded", summary: `The Worker broke a production limit: ${clip(line.text, 600)}` }
      : { code: "uncaught_exception", summary: `The Worker threw: ${clip(line.text, 600)}` };
  }

  /** Gives a failure its step, the Worker's log and, where the log shows one, its real cause. */
  async #explained<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      const { failure } = asFailure(error);
      const isLate = failure.code === "deadline_missed";
      if (isLate) await this.world.abandon();
      const lines = await withDeadline("Reading the log", 5000, this.world.logs()).catch(() => []);
      const log = lines.slice(-LOG_LINES).map(({ level, text }) => `${level}: ${clip(text, 800)}`);
      throw new ScenarioFailed({ ...failure, ...(isLate ? {} : this.#trouble(lines)), step: this.position + 1, log });
    }
  }
}

/** Rethrows what says nothing about the app, such as a missing browser. */
function asFailure(error: unknown): ScenarioFailed {
  if (error instanceof ScenarioFailed) return error;
  if (error instanceof TemplateError) return new ScenarioFailed({ code: "missing_value", summary: error.message });
  if (error instanceof FactoryError && error.kind === "failed") {
    return new ScenarioFailed({ code: error.code, summary: error.message });
  }
  throw error;
}
