import { resolve } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import type { Journal } from "../../domain/journal.ts";
import { modeFor } from "../../domain/mode.ts";
import type { Settings } from "../../domain/settings.ts";
import { assertFitsOneBuild } from "../../rules/vision/size.ts";
import { readAppSpec, resolveAppDir } from "../../store/app/spec.ts";
import { mayRewriteVision } from "../../store/vision/owners-copy.ts";
import { requestedVision } from "../app-state/next-vision.ts";
import { openRun, type RunRequest } from "../engine/start.ts";

/** `digest` is that of the vision that was edited. */
export type Revision = RunRequest & { app: string; text: string; digest: string };

/** Builds an edit of the app's own copy of its vision. The owner's file follows, as it does after a change. */
export function startRevision(settings: Settings, request: Revision): Journal {
  const appDir = resolveAppDir(settings, request.app);
  const previous = readAppSpec(appDir);
  const { app, vision: before } = previous;
  if (request.digest !== before.digest) {
    throw new FactoryError("input", {
      code: "vision_moved_on",
      message: `The vision of ${app} has changed since you began to edit it. Your text would take that back.`,
      hint: "Copy what you wrote, and make the edit again on the newest vision.",
    });
  }
  const path = resolve(settings.cwd, before.path);
  const isInStep = mayRewriteVision(path, before.text);
  const vision = requestedVision(before, `${request.text.replaceAll("\r\n", "\n")}\n`, isInStep);
  assertFitsOneBuild(vision, before);

  const journal = openRun(settings, { ...request, app, appDir }, vision.digest);
  journal.append({
    type: "vision.read",
    vision: journal.putJson(vision),
    digest: vision.digest,
    mode: modeFor(vision.digest, previous),
    previous: journal.putJson(previous),
    ...(isInStep && { ownersFile: { path, text: journal.put(before.text) } }),
  });
  return journal;
}
