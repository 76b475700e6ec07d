import type { OperationContext } from "../../operations/define.ts";
import type { Preview, PreviewSummary } from "../../operations/preview/preview.ts";
import { type InputOf, runOperation } from "../../operations/table.ts";
import { type GuardedServer, startGuardedServer } from "./guarded-server.ts";

export type ShownPreview = PreviewSummary & { console: string };

/** Previews an app until the context's signal stops it. Its console has an origin and a token of its own. */
export async function previewWithConsole(
  input: InputOf<"app_preview">,
  context: OperationContext,
  ready: (shown: () => ShownPreview) => void,
): Promise<void> {
  const { consoleHandlers } = await import("./console-api.ts");
  let server: GuardedServer | undefined;
  async function serving(_url: string, preview: Preview): Promise<void> {
    const handlers = consoleHandlers(preview);
    const site = { name: "The console", command: "preview", index: "console.html", handlers };
    server = await startGuardedServer(context.settings, site);
    const link = server.link();
    ready(() => ({ ...preview.summary(), console: link }));
  }
  try {
    await runOperation("app_preview", input, { ...context, observer: { ...context.observer, serving } });
  } finally {
    server?.close();
  }
}

export type Previews = {
  /** Starts the app's preview, unless it runs already. It follows the app's folder by itself. */
  serve(appDir: string): Promise<ShownPreview>;
  /** Resolves once the context's signal has stopped them all. */
  ended(): Promise<void>;
};

export function openPreviews(context: OperationContext): Previews {
  const previews = new Map<string, { ready: Promise<() => ShownPreview>; ended: Promise<void> }>();
  function start(app: string): Promise<() => ShownPreview> {
    const { promise: ready, resolve, reject } = Promise.withResolvers<() => ShownPreview>();
    const ended = previewWithConsole({ app }, context, resolve).catch((error) => {
      previews.delete(app);
      reject(error);
    });
    previews.set(app, { ready, ended });
    return ready;
  }
  return {
    serve: async (app) => (await (previews.get(app)?.ready ?? start(app)))(),
    async ended() {
      await Promise.all([...previews.values()].map(({ ended }) => ended));
    },
  };
}
