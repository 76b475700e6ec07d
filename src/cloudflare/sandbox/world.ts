import { hostName } from "../../bindings/sandbox-parts.ts";
import { FactoryError } from "../../domain/errors.ts";
import { type Dumped, dumpStorage, newObjectTables, removeCopies } from "./dump.ts";
import { type Outside, serveOutside } from "./outside.ts";
import { toQueued } from "./queues.ts";
import type { Reaper } from "./reaper.ts";
import { type Pending, Scheduler, timeOf } from "./scheduler.ts";
import { copyStorage, readPending, replaceStorage, savePending } from "./snapshots.ts";
import { type AppSource, bootFailed, migrationFailed } from "./source.ts";
import type { LoadedApp, LogLine, World, WorldOptions } from "./types.ts";
import { startWorkerd, type Workerd } from "./workerd.ts";

/** An app's source, and workerd's config for it. */
export type Build = { source: AppSource; config: Buffer };

/** `dir` holds the world's storage. With `port` 0 the system picks one. */
export type Site = {
  dir: string;
  port: number;
  token: string;
  reaper: Reaper;
  buildOf(app: LoadedApp): Build;
  onClose(): void;
};

function pendingAt(dir: string, { now, frozen }: Partial<WorldOptions>): Pending {
  const pending = readPending(dir, frozen) ?? { offset: 0, messages: [], memory: { alarms: {}, rateLimits: {} } };
  if (frozen) return { ...pending, frozen, offset: now ?? timeOf(pending) };
  return now === undefined ? pending : { ...pending, offset: now - Date.now() };
}

export async function openWorld(first: Build, options: WorldOptions, site: Site): Promise<World> {
  const { dir, token, reaper } = site;
  if (options.from) copyStorage(options.from, dir);
  let pending = pendingAt(dir, options);
  const now = (): number => timeOf(pending);
  let lines: LogLine[] = [];
  const readers: string[] = [];
  let build = first;
  let slowCallers = 0;
  let live: { workerd: Workerd; scheduler: Scheduler } | undefined;

  const answers: Outside & Pick<WorldOptions, "onAsset"> = {
    ...options,
    standIn: ({ binding, method, args }) =>
      build.source.parts.standIns.find(({ name }) => name === binding)?.methods[method]?.(args, answers),
    asset(path) {
      answers.onAsset?.(path);
      return build.source.assets.get(path);
    },
    wake: () => live?.scheduler.wake(),
    enqueue(binding, messages) {
      const queue = build.source.config.queues.producers.find((each) => each.binding === binding)?.queue ?? binding;
      pending.messages.push(...messages.map((message) => toQueued(queue, message, now())));
      live?.scheduler.wake();
    },
  };
  const outside = await serveOutside(answers, token);

  async function start(port: number): Promise<NonNullable<typeof live>> {
    const { parts, migrations, config } = build.source;
    const workerd = await startWorkerd({ config: build.config, token, dir, port, outsidePort: outside.port, reaper });
    live = { workerd, scheduler: new Scheduler(workerd, pending, config, lines) };
    const { secrets, dropWrites } = options;
    const settings = {
      layout: { main: config.main, vars: config.vars, bindings: parts.guest, objects: parts.objects },
      migrations,
      secrets,
      dropWrites,
      slowStorage: slowCallers > 0,
      ...pending,
    };
    const { error, migration } = await workerd.control<{ error?: string; migration?: string }>("start", settings);
    if (error) throw migration ? migrationFailed(migration, error) : bootFailed(error);
    if (pending.messages.length + Object.keys(pending.memory.alarms).length > 0) live.scheduler.wake();
    return live;
  }

  async function stop(): Promise<void> {
    live?.scheduler.stop();
    await live?.workerd.stop();
  }

  async function close(): Promise<void> {
    await stop();
    outside.close();
    if (options.keepIn) removeCopies(dir, readers);
    site.onClose();
  }

  let current = await start(site.port).catch(async (error) => {
    await close();
    throw error;
  });
  const { port } = current.workerd;

  async function restart(next: Build): Promise<void> {
    await current.scheduler.refresh().catch(() => {});
    await stop();
    build = next;
    current = await start(port);
  }

  async function reset(next: Partial<WorldOptions>): Promise<void> {
    const { workerd, scheduler } = current;
    const { migrations, config } = build.source;
    await scheduler.settle();
    scheduler.stop();
    await workerd.control("releaseStorage");
    replaceStorage(dir, next.from);
    Object.assign(answers, next);
    pending = pendingAt(dir, { frozen: options.frozen, ...next });
    lines = [];
    readers.length = 0;
    live = { workerd, scheduler: new Scheduler(workerd, pending, config, lines) };
    current = live;
    await workerd.control("reset", { migrations: next.from ? [] : migrations, ...pending });
    if (pending.messages.length + Object.keys(pending.memory.alarms).length > 0) live.scheduler.wake();
  }

  const dumped = (): Dumped => ({ workerd: current.workerd, dir, readers });

  const setSlow = (change: number): Promise<unknown> => {
    slowCallers += change;
    return current.workerd.control("setSlowStorage", { slowStorage: slowCallers > 0 });
  };

  return {
    url: `http://127.0.0.1:${port}`,
    now,
    advance: (ms) => current.scheduler.advance(ms),
    cron: (schedule) => current.scheduler.cron(schedule),
    settle: () => current.scheduler.settle(),
    restart: () => restart(build),
    async hibernate() {
      await current.scheduler.settle();
      return current.workerd.control<boolean>("hibernate");
    },
    upgrade: (app) => restart(site.buildOf(app)),
    async withSlowStorage(work) {
      await setSlow(1);
      // If the process has ended, the work's own failure says why.
      return work().finally(() => setSlow(-1).catch(() => {}));
    },
    activity: () => current.workerd.control("activity"),
    hinder: (hindrance) => current.workerd.control("hinder", hindrance),
    async logs() {
      await current.scheduler.refresh().catch(() => {});
      const crash = current.workerd.crash();
      return crash ? [...lines, { level: "limit", text: crash }] : [...lines];
    },
    dump: () => dumpStorage(build.source.config, dumped()),
    dumpMigrated: () => dumpStorage(build.source.config, dumped(), build.source.objectMigrations),
    newObjectTables: (binding) => newObjectTables(dumped(), binding, build.source.objectMigrations[binding] ?? []),
    async query(sql) {
      const { rows, error = "" } = await current.workerd.control<{ rows?: Record<string, unknown>[]; error?: string }>(
        "query",
        { sql },
      );
      if (rows) return rows;
      throw new FactoryError("input", { code: "query_failed", message: error, hint: "Send one SELECT statement." });
    },
    put: (binding, key, value, options) =>
      current.workerd.control("put", { store: hostName(binding), key, options }, undefined, value),
    async snapshot(target) {
      await current.scheduler.settle();
      if (target !== dir) copyStorage(dir, target, readers);
      savePending(target, pending);
    },
    reset,
    abandon: stop,
    close,
  };
}
