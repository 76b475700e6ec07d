import { hash } from "node:crypto";
import pLimit from "p-limit";
import { createSandbox } from "../../cloudflare/sandbox/sandbox.ts";
import type { LoadedApp, LogLine, Sandbox, StorageDump, World } from "../../cloudflare/sandbox/types.ts";
import { FactoryError } from "../../domain/errors.ts";
import type { Settings } from "../../domain/settings.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { ScenarioFailed } from "../../proof/scenario/failure.ts";
import { Jar } from "../../proof/scenario/jar.ts";
import { withDeadline } from "../../proof/scenario/patience.ts";
import { keyedStores } from "../../rules/storage-loss.ts";
import { readFolder } from "../../store/files/trees.ts";
import { digestOf, openShelf, type SavedState, type Shelf } from "./saved-state.ts";
import type { SandboxView, StateSummary } from "./schemas.ts";
import { runSeed, sandboxSecrets } from "./seed.ts";

export type Actor = { jar: Jar; headers: Record<string, string> };
type Parts = { name: string; dir: string; spec: AppSpec; sandbox: Sandbox; app: LoadedApp; shelf: Shelf; code: string };

const DEADLINE_MS = 20_000;

function countsOf(dump: StorageDump): Record<string, number> {
  const tables = Object.entries(dump.d1).flatMap(([binding, all]) =>
    Object.entries(all).map(([table, { rows }]) => [`${binding}.${table}`, rows.length]),
  );
  const stores = Object.entries(keyedStores(dump));
  return Object.fromEntries([...tables, ...stores.map(([binding, entries]) => [binding, Object.keys(entries).length])]);
}

/** A running copy of a built app, whose storage can be swapped under one address. */
export class Playground {
  readonly name: string;
  readonly dir: string;
  readonly spec: AppSpec;
  readonly shelf: Shelf;
  readonly secrets: Record<string, string>;
  readonly #parts: Parts;
  readonly #oneAtATime = pLimit(1);
  #world: World;
  #actors = new Map<string, Actor>();

  static async open(settings: Settings, name: string, dir: string, spec: AppSpec): Promise<Playground> {
    const sandbox = createSandbox();
    try {
      const code = digestOf(Object.entries(readFolder(dir)).map(([path, bytes]) => [path, hash("sha256", bytes)]));
      const app = await sandbox.load(dir);
      const world = await app.open({ secrets: sandboxSecrets(spec) });
      return new Playground({ name, dir, spec, sandbox, app, code, shelf: openShelf(settings, spec.app, dir) }, world);
    } catch (error) {
      await sandbox.close();
      throw error;
    }
  }

  constructor(parts: Parts, world: World) {
    this.name = parts.name;
    this.dir = parts.dir;
    this.spec = parts.spec;
    this.shelf = parts.shelf;
    this.secrets = sandboxSecrets(parts.spec);
    this.#parts = parts;
    this.#world = world;
  }

  view(): SandboxView {
    const clock = new Date(this.#world.now()).toISOString();
    return { sandbox: this.name, app: this.spec.app, url: this.#world.url, clock, actors: [...this.#actors.keys()] };
  }

  actor(name: string): Actor {
    const actor = this.#actors.get(name) ?? { jar: new Jar(() => this.#world.now()), headers: {} };
    this.#actors.set(name, actor);
    return actor;
  }

  /** Work waits for a swap of storage, but not for other work. An app that hangs is restarted with its storage. */
  async use<Result>(work: (world: World) => Promise<Result>): Promise<Result> {
    const world = await this.#oneAtATime(() => this.#world);
    try {
      return await withDeadline("The app", DEADLINE_MS, work(world));
    } catch (error) {
      if (!(error instanceof ScenarioFailed)) throw error;
      const { code, summary } = error.failure;
      if (code === "deadline_missed") {
        await this.#oneAtATime(() => (world === this.#world ? world.abandon().then(world.restart) : undefined));
      }
      const hint = "Check the request. sandbox_health has the app's log, and sandbox_reset starts it afresh.";
      throw new FactoryError("failed", { code, message: summary, hint });
    }
  }

  logs(): Promise<LogLine[]> {
    return this.use((world) => world.logs());
  }

  async summary(taken?: StorageDump): Promise<StateSummary> {
    const dump = taken ?? (await this.use((world) => world.dump()));
    return { ...this.view(), digest: digestOf(dump), counts: countsOf(dump) };
  }

  save(name: string): Promise<SavedState> {
    return this.#oneAtATime(() => {
      const actors = [...this.#actors].map(([actor, { jar, headers }]) => [actor, { cookies: jar.live(), headers }]);
      return this.shelf.save(name, this.#world, { actors: Object.fromEntries(actors), seedRequests: [] });
    });
  }

  /** The app's own ids and times differ on each run of its seed, so that is run once for each version of the code. */
  seeded(): Promise<SavedState> {
    const name = `.seed-${this.#parts.code}`;
    return this.#oneAtATime(() => this.shelf.find(name) ?? runSeed(this.#parts.app, this.spec, this.shelf, name));
  }

  /** Without a saved state, storage is empty and nobody is signed in. */
  goTo(saved?: SavedState): Promise<void> {
    return this.#oneAtATime(async () => {
      const { app } = this.#parts;
      const options = { secrets: this.secrets, from: saved?.storage };
      // Tried first on another port: an old snapshot may not fit newer migrations, and then nothing may be lost.
      if (saved) await (await app.open(options)).close();
      await this.#world.close();
      this.#world = await app.open({ ...options, port: Number(new URL(this.#world.url).port) });
      this.#actors = new Map();
      for (const [name, { cookies, headers }] of Object.entries(saved?.actors ?? {})) {
        const actor = this.actor(name);
        actor.jar.replace(cookies);
        actor.headers = headers;
      }
    });
  }

  close(): Promise<void> {
    return this.#parts.sandbox.close();
  }
}
