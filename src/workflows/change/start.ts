import { hash } from "node:crypto";
import { resolve } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import type { Journal } from "../../domain/journal.ts";
import type { Settings } from "../../domain/settings.ts";
import { providerKeys } from "../../rules/code/literal-secrets.ts";
import { readAppSpec, resolveAppDir } from "../../store/app/spec.ts";
import { readOwnerFiles } from "../../store/vision/owner-files.ts";
import { mayRewriteVision } from "../../store/vision/owners-copy.ts";
import { storeFiles } from "../app-state/trees.ts";
import { openRun, type RunRequest } from "../engine/start.ts";

export type ChangeRequest = RunRequest & {
  app: string;
  text: string;
  evidence?: string | undefined;
  files?: string[] | undefined;
};

function assertHoldsNoKey(text: string): void {
  const [key] = providerKeys(text);
  if (!key) return;
  throw new FactoryError("input", {
    code: "holds_secret",
    message: `The request has what looks like ${key.kind}, which would be sent to the model and kept in the log.`,
    hint: 'Name it instead, as in "the secret MAIL_KEY": the deploy asks for its value.',
  });
}

/** Starts from the app's own copy of its vision. The sorting turn then works the request into that. */
export function startChange(settings: Settings, request: ChangeRequest): Journal {
  const { text, evidence } = request;
  const appDir = resolveAppDir(settings, request.app);
  const previous = readAppSpec(appDir);
  const { vision, app } = previous;
  assertHoldsNoKey(`${text}\n${evidence ?? ""}`);
  // Only those given now: the pictures that the vision links to are in the app already.
  const attached = readOwnerFiles(settings.cwd, request.files ?? [], { path: vision.path, text: "" });
  const digest = hash("sha256", JSON.stringify([vision.digest, text, evidence, Object.keys(attached).sort()]));
  const path = resolve(settings.cwd, vision.path);

  const journal = openRun(settings, { ...request, app, appDir }, digest);
  journal.append({ type: "change.asked", text, evidence, attached: storeFiles(journal, attached), digest });
  journal.append({
    type: "vision.read",
    vision: journal.putJson(vision),
    digest: vision.digest,
    mode: "change",
    previous: journal.putJson(previous),
    ...(mayRewriteVision(path, vision.text) && { ownersFile: { path, text: journal.put(vision.text) } }),
  });
  return journal;
}
