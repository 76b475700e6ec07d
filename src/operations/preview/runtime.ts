import { mkdirSync, renameSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import type { Backup } from "../../cloudflare/backup/manifest.ts";
import { createSandbox } from "../../cloudflare/sandbox/sandbox.ts";
import type { LoadedApp, World, WorldOptions } from "../../cloudflare/sandbox/types.ts";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import type { AppSpec } from "../../domain/spec.ts";
import { ScenarioFailed } from "../../proof/scenario/failure.ts";
import { withDeadline } from "../../proof/scenario/patience.ts";
import { hasAppSpec, readAppSpec } from "../../store/app/spec.ts";
import { namesIn } from "../../store/files/disk.ts";
import { SANDBOX_SEED, seedOf } from "../sandboxes/seed.ts";
import type { Activity } from "./activity.ts";
import { storageFromBackup } from "./from-backup.ts";
import type { Memory } from "./memory.ts";
import { outboxFor } from "./outbox.ts";
import { type PreviewSecrets, previewSecrets } from "./secrets.ts";
import { seedPreview } from "./seeding.ts";
import { versionOf } from "./version.ts";

/** The app as its folder stood at one moment. A first build that got stuck has no spec. */
export type Edition = { app: LoadedApp; spec: AppSpec | undefined; secrets: PreviewSecrets };

export type DataOrigin = "kept" | "seeded" | "empty" | "backup";

type Place = { dir: string; memory: Memory; activity: Activity; realHosts: readonly string[]; origin(): string };

/** Long enough for an editor or a build to finish writing its files. */
const QUIET_MS = 80;
const SAVE_MS = 5000;

const hasData = (): FactoryError =>
  new FactoryError("input", {
    code: "preview_has_data",
    message: "Earlier previews have stored data, which the backup would replace.",
    hint: "Add --reset to discard it.",
  });

/** The app in workerd, on the preview's storage. Whatever replaces the runtime does so alone, while the rest waits. */
export class Runtime {
  /** Why the files on the disk are not the ones being served. */
  staleBecause: string | undefined;
  /** How often the runtime has been started. A page that is open may be out of date once this grows. */
  starts = 0;
  /** The seed's own runtime, while the seed runs. */
  seeding: World | undefined;
  readonly #place: Place;
  readonly #sandbox = createSandbox();
  readonly #inTurn = pLimit(1);
  #edition: Edition | undefined;
  #world: World | undefined;
  #version = "";
  #linesShown = 0;

  constructor(place: Place) {
    this.#place = place;
  }

  get edition(): Edition {
    if (!this.#edition) throw new Error("The preview has not started.");
    return this.#edition;
  }

  now(): number {
    return this.#world?.now() ?? Date.now();
  }

  /** Stored data is replaced only with `reset`. */
  start({ reset, empty, from }: { reset: boolean; empty: boolean; from?: Backup | undefined }): Promise<DataOrigin> {
    return this.#inTurn(async () => {
      if (!this.#edition) this.#version = versionOf(this.#place.dir);
      const edition = this.#edition ?? (await this.#load());
      await this.#stop();
      const isKept = !reset && namesIn(this.#place.memory.storage).length > 0;
      if (isKept && from) throw hasData();
      const origin = isKept
        ? "kept"
        : await (from ? this.#loadBackup(edition, from) : this.#replaceData(edition, empty));
      await this.#serve(edition);
      return origin;
    });
  }

  /** The world that runs the files as they now stand, or the last that worked. */
  world(): Promise<World> {
    return this.#inTurn(async () => {
      if (this.#edition && versionOf(this.#place.dir) !== this.#version) await this.#reload();
      if (this.#world) return this.#world;
      const message = this.staleBecause ?? "The preview is not running.";
      throw new FactoryError("failed", { code: "worker_stopped", message, hint: "Mend that, and save the file." });
    });
  }

  async showLogs(): Promise<void> {
    const world = this.#world;
    const lines = (await world?.logs()) ?? [];
    if (world !== this.#world) return;
    for (const line of lines.slice(this.#linesShown)) this.#place.activity.record({ kind: "log", ...line });
    this.#linesShown = Math.max(this.#linesShown, lines.length);
  }

  /** Starts the same code again, after its process has crashed or was ended for looping. */
  revive(port: number): Promise<void> {
    return this.#inTurn(async () => {
      if (!this.#world?.url.endsWith(`:${port}`)) return;
      await this.#stop();
      await this.#serve(this.edition);
      this.#notice("The Worker crashed or never returned, and has been started again.", true);
    });
  }

  /** Forward, it runs what falls due on the way. Back, it is a restart at the earlier time. */
  setClock(time: number): Promise<void> {
    return this.#inTurn(async () => {
      const ms = time - this.now();
      if (ms > 0) await this.#world?.advance(ms);
      else await this.#stop();
      this.#place.memory.keep({ clockAheadMs: time - Date.now() });
      if (ms <= 0) await this.#serve(this.edition);
    });
  }

  close(): Promise<void> {
    return this.#inTurn(async () => {
      await this.#stop();
      await this.#sandbox.close();
    });
  }

  #notice(text: string, isTrouble = false): void {
    this.#place.activity.record({ kind: "notice", text, isTrouble });
  }

  async #load(): Promise<Edition> {
    const { dir, memory } = this.#place;
    const spec = hasAppSpec(dir) ? readAppSpec(dir) : undefined;
    const secrets = previewSecrets(dir, spec, memory.read().secrets);
    const app = await this.#sandbox.load(dir);
    memory.keep({ secrets: { ...memory.read().secrets, ...secrets.madeUp } });
    return { app, spec, secrets };
  }

  async #serve(edition: Edition): Promise<void> {
    const { memory, activity, realHosts, origin } = this.#place;
    const { values: secrets, conceal } = edition.secrets;
    const outbox = outboxFor({
      spec: edition.spec,
      realHosts,
      conceal,
      scope: () => ({ variables: new Map(), secrets, seed: SANDBOX_SEED, origin: origin(), now: this.now() }),
      record: (call) => activity.record({ kind: "call", ...call }),
    });
    const now = Date.now() + memory.read().clockAheadMs;
    this.#world = await edition.app.open({ ...outbox, secrets, now, keepIn: memory.storage });
    this.#edition = edition;
    this.#linesShown = 0;
    this.starts += 1;
  }

  async #stop(): Promise<void> {
    const world = this.#world;
    if (!world) return;
    const save = async (): Promise<void> => {
      await world.snapshot(this.#place.memory.storage);
      await this.showLogs();
    };
    // What the app stored is on the disk already. Only the waiting messages of a runtime that hangs are lost.
    await withDeadline("The app", SAVE_MS, save()).catch(() => {});
    this.#world = undefined;
    await world.close();
  }

  async #reload(): Promise<void> {
    const { dir } = this.#place;
    for (let seen = versionOf(dir); seen !== this.#version; seen = versionOf(dir)) {
      this.#version = seen;
      await sleep(QUIET_MS);
    }
    const earlier = this.edition;
    try {
      const next = await this.#load();
      await this.#stop();
      await this.#serve(next);
      this.staleBecause = undefined;
      const added = Object.entries(next.secrets.madeUp).filter(([name]) => !(name in earlier.secrets.madeUp));
      this.#notice(["Reloaded.", ...added.map(([name, value]) => `Made up ${name}: ${value}`)].join("\n"));
    } catch (error) {
      this.staleBecause = messageOf(error);
      this.#notice(`Not reloaded, so the last code that worked is still served. ${this.staleBecause}`, true);
      if (!this.#world) await this.#serve(earlier);
    }
  }

  async #loadBackup({ app, secrets }: Edition, backup: Backup): Promise<DataOrigin> {
    const { dir, memory } = this.#place;
    const into = `${memory.storage}-seeding`;
    const lacks = await storageFromBackup({ dir, app, secrets: secrets.values, backup, into });
    for (const lack of lacks) this.#notice(`Not all of the backup is here: ${lack}.`, true);
    rmSync(memory.storage, { recursive: true, force: true });
    memory.keep({ people: [], clockAheadMs: 0 });
    renameSync(into, memory.storage);
    return "backup";
  }

  async #replaceData({ app, spec, secrets }: Edition, empty: boolean): Promise<DataOrigin> {
    const { memory, origin } = this.#place;
    const seed = spec && !empty ? seedOf(spec) : undefined;
    const into = `${memory.storage}-seeding`;
    const open = async (options: WorldOptions): Promise<World> => {
      this.seeding = await app.open(options);
      // By way of the preview's own address, so that links which the app stores lead there.
      return { ...this.seeding, url: origin() };
    };
    const failed = (error: unknown): undefined => {
      if (!(error instanceof ScenarioFailed)) throw error;
      this.#notice(`The seed fails at step ${error.failure.step}, so the app starts empty. ${error.message}`, true);
    };
    const running =
      spec && seed && seedPreview({ seed, blueprint: spec.blueprint, secrets: secrets.values, open, into });
    const seeded = await Promise.resolve(running).catch(failed);
    this.seeding = undefined;
    rmSync(memory.storage, { recursive: true, force: true });
    memory.keep(seeded ?? { people: [], clockAheadMs: 0 });
    if (seeded) renameSync(into, memory.storage);
    else mkdirSync(memory.storage);
    return seeded ? "seeded" : "empty";
  }
}
