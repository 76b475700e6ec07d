import { hash } from "node:crypto";
import { basename, join } from "node:path";
import { z } from "zod";
import type { RunRecord } from "../../domain/journal.ts";
import type { Proof } from "../../domain/proof.ts";
import type { OperationContext } from "../../operations/define.ts";
import { detach } from "../../operations/driving/detach.ts";
import { recordFor } from "../../operations/runs/records.ts";
import { runIdInput } from "../../operations/schemas.ts";
import { operations, runOperation } from "../../operations/table.ts";
import { changeView } from "../../operations/views/change-view.ts";
import { pictureOf } from "../../operations/views/evidence-view.ts";
import { readAppSpec } from "../../store/app/spec.ts";
import { readIfPresent } from "../../store/files/disk.ts";
import { withLf, writeFiles } from "../../store/files/trees.ts";
import { type Handler, handler } from "./guarded-server.ts";

/** The folder no longer holds the code that this run left there. */
function isOutdated({ run: { published, started } }: RunRecord): boolean {
  const served = Object.entries(published?.tree ?? {}).filter(([path]) => /^(src|public|migrations)\//.test(path));
  return served.some(([path, blob]) => {
    const bytes = readIfPresent(join(started.appDir, path));
    return !bytes || ![bytes, withLf(bytes)].some((each) => hash("sha256", each) === blob);
  });
}

/** A picture from the newest build whose code the app still has. The largest is the fullest, and so no error page. */
async function coverOf(appName: string, context: OperationContext): Promise<string | undefined> {
  const { items } = await runOperation("run_list", { appName, limit: 10 }, context);
  const records = items.map(({ id }) => recordFor(context, id)).filter(({ run }) => run.published?.spec);
  const record = records.find((each) => !isOutdated(each)) ?? records[0];
  const release = record?.run.releases.at(-1);
  if (!record || !release) return undefined;
  const wide = record
    .json<Proof>(release.proof)
    .scenarios.flatMap(({ screenshots }) => screenshots)
    .filter(({ viewport }) => viewport === "desktop");
  const pictures = wide.flatMap(({ file }) => pictureOf(record, file) ?? []);
  return pictures.sort((a, b) => b.length - a.length)[0];
}

const uploadSchema = z.object({ name: z.string().min(1).max(200), base64: z.base64() });

export function appHandlers(context: OperationContext): Record<string, Handler> {
  const { settings } = context;
  return {
    default_models: () => ({ models: [...new Set(Object.values(settings.models))], out: settings.out }),

    demo_start: () => detach("demo_run", {}, context),

    run_start_pasted: handler(operations.run_start_pasted.input, (input) => {
      // The operation builds an app that it does not find. From a page, that is a slip in the name, and costs money.
      if (input.change) readAppSpec(join(settings.out, input.name));
      return runOperation("run_start_pasted", { ...input, detach: true }, context);
    }),

    run_is_outdated: handler(z.object({ runId: runIdInput }), ({ runId }) => ({
      isOutdated: isOutdated(recordFor(context, runId)),
    })),

    /** The fullest come first, and those that did not change last. */
    change_pictures: handler(z.object({ runId: runIdInput }), ({ runId }) => {
      const record = recordFor(context, runId);
      const embed = (file: string | null) => file && pictureOf(record, file);
      const pictures = (changeView(record)?.pictures ?? []).map((each) => ({
        ...each,
        before: embed(each.before),
        after: embed(each.after),
      }));
      const weight = ({ before, after }: (typeof pictures)[number]): number =>
        before === after ? 0 : (after?.length ?? 1);
      return { pictures: pictures.sort((a, b) => weight(b) - weight(a)) };
    }),

    app_cover: handler(z.object({ appName: z.string() }), async ({ appName }) => ({
      image: await coverOf(appName, context),
    })),

    /** Operations take files by their paths, which a page cannot know. */
    file_keep: handler(uploadSchema, ({ name, base64 }) => {
      const folder = join(settings.home, "uploads", hash("sha256", base64).slice(0, 16));
      writeFiles(folder, { [basename(name)]: Buffer.from(base64, "base64") });
      return { path: join(folder, basename(name)) };
    }),
  };
}
