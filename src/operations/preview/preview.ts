import { basename } from "node:path";
import type { Backup } from "../../cloudflare/backup/manifest.ts";
import type { Blueprint } from "../../domain/blueprint.ts";
import { messageOf } from "../../domain/errors.ts";
import { readAppSpec } from "../../store/app/spec.ts";
import { type Activity, openActivity, type PreviewEvent } from "./activity.ts";
import { realHosts } from "./answers.ts";
import { createDisguises, type Disguises } from "./disguises.ts";
import { type Front, openFront } from "./front.ts";
import { openMemory, type Person } from "./memory.ts";
import { type DataOrigin, Runtime } from "./runtime.ts";

export type PreviewOptions = {
  port?: number | undefined;
  empty?: boolean;
  reset?: boolean;
  from?: Backup | undefined;
  /** Hosts that get real calls. An empty list stands for all that the blueprint names. */
  realCalls?: string[] | undefined;
  onEvent?: ((event: PreviewEvent) => void) | undefined;
};

export type PreviewSummary = {
  app: string;
  url: string;
  /** The made-up ones. */
  secrets: Record<string, string>;
  /** A page whose path has a variable part has no `url`. */
  pages: { id: string; path: string; url: string | null }[];
  data: DataOrigin;
  clock: string;
  realCalls: string[];
};

/** An app that is served on this machine, and the controls that its console has over it. */
export type Preview = {
  url: string;
  runtime: Runtime;
  activity: Activity;
  disguises: Disguises;
  /** Add an origin to let it show the app in a frame. */
  framers: string[];
  people(): Person[];
  summary(): PreviewSummary;
  close(): Promise<void>;
};

const LOOK_EVERY_MS = 500;

const pagesOf = (blueprint: Blueprint | undefined, origin: string): PreviewSummary["pages"] =>
  (blueprint?.pages ?? [])
    .map(({ id, path }) => ({ id, path, url: /[:*]/.test(path) ? null : origin + path }))
    .sort((a, b) => Number(!a.url) - Number(!b.url) || Number(b.path === "/") - Number(a.path === "/"));

export async function openPreview(dir: string, options: PreviewOptions = {}): Promise<Preview> {
  const { port, empty = false, reset = false, realCalls } = options;
  const hosts = realCalls ? realHosts(realCalls, readAppSpec(dir).blueprint.outbound) : [];
  const memory = openMemory(dir);
  const people = (): Person[] => memory.read().people;
  const activity = openActivity(options.onEvent);
  const disguises = createDisguises(people);
  const complain = (error: unknown): void =>
    activity.record({ kind: "notice", text: messageOf(error), isTrouble: true });
  const framers: string[] = [];
  let front: Front | undefined;
  let timer: NodeJS.Timeout | undefined;
  const runtime = new Runtime({ dir, memory, activity, realHosts: hosts, origin: () => front?.url ?? "" });

  async function close(): Promise<void> {
    clearInterval(timer);
    front?.close();
    await runtime.close().finally(memory.release);
  }

  try {
    // The same port as last time, so that open tabs, stored links and a page's own storage still hold.
    front = await openFront({ port: port ?? memory.read().port, orAny: port === undefined }, disguises, {
      port: async () => Number(new URL((runtime.seeding ?? (await runtime.world())).url).port),
      framers,
      lost: (lost) => void runtime.revive(lost).catch(complain),
      served(request) {
        if (runtime.seeding) return;
        activity.record({ kind: "request", ...request });
        runtime.showLogs().catch(complain);
      },
    });
    const data = await runtime.start({ reset, empty, from: options.from });
    memory.keep({ port: front.port });
    // Why there is no world was said when it failed to start.
    const look = async (): Promise<void> => {
      if (await runtime.world().catch(() => undefined)) await runtime.showLogs().catch(complain);
    };
    timer = setInterval(look, LOOK_EVERY_MS);

    const { url } = front;
    const summary = (): PreviewSummary => {
      const { spec, secrets } = runtime.edition;
      const clock = new Date(runtime.now()).toISOString();
      const pages = pagesOf(spec?.blueprint, url);
      return { app: spec?.app ?? basename(dir), url, secrets: secrets.madeUp, pages, data, clock, realCalls: hosts };
    };
    return { url, runtime, activity, disguises, framers, people, summary, close };
  } catch (error) {
    await close();
    throw error;
  }
}
