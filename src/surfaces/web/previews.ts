import type { OperationContext } from "../../operations/define.ts";
import type { Preview, PreviewSummary } from "../../operations/preview/preview.ts";
import { type InputOf, runOperation } from "../../operations/table.ts";
import { type GuardedServer, startGuardedServer } from "./guarded-server.ts";

export type ShownPreview = PreviewSummary & { console: string };

type Started = { shown(): ShownPreview; preview: Preview };

/** Previews an app until the context's signal stops it. Its console has an origin and a token of its own. */
export async function previewWithConsole(
  input: InputOf<"app_preview">,
  context: OperationContext,
  ready: (shown: Started["shown"], preview: Preview) => void,
): Promise<void> {
  const { consoleHandlers } = await import("./console-api.ts");
  let server: GuardedServer | undefined;
  async function serving(_url: string, preview: Preview): Promise<void> {
    const handlers = consoleHandlers(preview);
    const site = { name: "The console", command: "preview", index: "console.html", handlers };
    server = await startGuardedServer(context.settings, site);
    const link = server.link();
    ready(() => ({ ...preview.summary(), console: link }), preview);
  }
  try {
    await runOperation("app_preview", input, { ...context, observer: { ...context.observer, serving } });
  } finally {
    server?.close();
  }
}

/** A preview that the dashboard has been asked for. */
export type Kept = {
  ready: Promise<Started>;
  /** Once `ready` has settled, one of these is set. */
  started?: Started;
  error?: unknown;
};

export type Previews = {
  /** Starts the app's preview, unless it runs already. It follows the app's folder by itself. */
  serve(appDir: string): Kept;
  find(appDir: string): Kept | undefined;
  stop(appDir: string): Promise<void>;
  /** Resolves once the context's signal has stopped them all. */
  ended(): Promise<void>;
};

/** `framers` gives the origins whose pages show these previews in a frame. */
export function openPreviews(context: OperationContext, framers: () => string[]): Previews {
  const previews = new Map<string, { kept: Kept; stopping: AbortController; ended: Promise<void> }>();

  function start(app: string): Kept {
    const { promise: ready, resolve, reject } = Promise.withResolvers<Started>();
    const kept: Kept = { ready };
    const stopping = new AbortController();
    const signal = AbortSignal.any([context.signal, stopping.signal]);
    const ended = previewWithConsole({ app }, { ...context, signal }, (shown, preview) => {
      preview.framers.push(...framers());
      resolve({ shown, preview });
    }).catch(reject);
    ready.then(
      (started) => Object.assign(kept, { started }),
      (error) => Object.assign(kept, { error }),
    );
    previews.set(app, { kept, stopping, ended });
    return kept;
  }

  const find = (app: string): Kept | undefined => previews.get(app)?.kept;
  return {
    find,
    serve(app) {
      const kept = find(app);
      return kept && !kept.error ? kept : start(app);
    },
    async stop(app) {
      const { stopping, ended } = previews.get(app) ?? {};
      stopping?.abort();
      await ended;
      if (previews.get(app)?.ended === ended) previews.delete(app);
    },
    async ended() {
      await Promise.all([...previews.values()].map(({ ended }) => ended));
    },
  };
}
