import { z } from "zod";
import { faultOf } from "../../domain/errors.ts";
import type { OperationContext } from "../../operations/define.ts";
import { appInput, latestRunInput } from "../../operations/schemas.ts";
import { runOperation } from "../../operations/table.ts";
import { resolveAppDir } from "../../store/app/spec.ts";
import { type Handler, handler } from "./guarded-server.ts";
import type { Kept, Previews } from "./previews.ts";

/** The part of the console's state that belongs beside the frame. */
async function standingOf(kept: Kept | undefined) {
  if (!kept) return { standing: "stopped" };
  if (kept.error) return { standing: "failed", error: faultOf(kept.error) };
  if (!kept.started) return { standing: "starting" };
  const { preview, shown } = kept.started;
  const { stateOf } = await import("./console-api.ts");
  const { calls, recent, ...state } = stateOf(preview);
  const mail = calls.find((call) => call.kind === "call" && call.mail);
  const errors = recent.filter((event) => event.kind === "log" && event.level !== "log").length;
  return { standing: "running", ...state, console: shown().console, mail, errors, starts: preview.runtime.starts };
}

export function previewHandlers(context: OperationContext, previews: Previews): Record<string, Handler> {
  const ofApp = (run: (appDir: string) => unknown): Handler =>
    handler(z.object({ app: appInput }), ({ app }) => run(resolveAppDir(context.settings, app)));
  return {
    app_preview: handler(z.object({ runId: latestRunInput }), async (input) => {
      const { appDir } = await runOperation("run_status", input, context);
      return (await previews.serve(appDir).ready).shown();
    }),
    // A first start runs the seed, so a page does not wait for it.
    preview_start: ofApp((appDir) => standingOf(previews.serve(appDir))),
    preview_state: ofApp((appDir) => standingOf(previews.find(appDir))),
    preview_stop: ofApp(previews.stop),
  };
}
