import { existsSync } from "node:fs";
import { join } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import { packagePath } from "../../domain/package-root.ts";
import type { Run } from "../../domain/run.ts";
import type { Settings } from "../../domain/settings.ts";
import { readRecordingHeader } from "../../models/recording.ts";
import { describeSource } from "../../models/spec.ts";
import { namesIn } from "../../store/files/disk.ts";
import { openAppRepo } from "../../store/git/app-repo.ts";
import { gitDirOf } from "../../store/git/location.ts";
import { listRunIds, readRun } from "../../store/runs/runs.ts";

export type DemoVersion = { vision: string; recording: string };

/** `earlier` holds the versions that have to be replayed before `last` can be. */
export type DemoPlan = { app: string; earlier: DemoVersion[]; last: DemoVersion; note?: string };

function demoVersion(root: string, name: string): DemoVersion {
  const recordings = join(root, "evals", "recordings");
  const known = namesIn(recordings)
    .flatMap((file) => /^(.+)\.jsonl$/.exec(file)?.[1] ?? [])
    .filter((each) => existsSync(join(root, "vision-docs", `${each}.md`)));
  if (known.includes(name)) return { vision: `vision-docs/${name}.md`, recording: join(recordings, `${name}.jsonl`) };
  throw new FactoryError("input", {
    code: "demo_not_found",
    message: `There is no demo named "${name}".`,
    hint: `${known.length > 0 ? `The demos are: ${known.sort().join(", ")}. ` : ""}To build a vision of your own: workerwright build VISION`,
  });
}

/** The builds made in a folder, newest first. A log that cannot be read vouches for nothing. */
function buildsOf(settings: Settings, appDir: string): Run[] {
  return listRunIds(settings).flatMap((id) => {
    try {
      const { run } = readRun(settings, id);
      return run.started.appDir === appDir && run.started.kind === "build" ? [run] : [];
    } catch {
      return [];
    }
  });
}

const isReplay = (run: Run): boolean =>
  Object.values(run.settings.models).every((model) => describeSource(model) === "replay");

/** How many of the versions a folder holds. Undefined when it holds anything but a demo's untouched work. */
async function versionsHeld(settings: Settings, app: string, versions: DemoVersion[]): Promise<number | undefined> {
  const dir = join(settings.out, app);
  if (!existsSync(dir)) return 0;
  const builds = buildsOf(settings, dir);
  if (builds.length === 0 || !builds.every(isReplay)) return undefined;

  const published = builds.find((run) => run.published);
  if (!published) return namesIn(dir).every((name) => [".git", ".workerwright"].includes(name)) ? 0 : undefined;
  if (!published.published?.spec || !existsSync(gitDirOf(dir))) return undefined;
  const repo = await openAppRepo(dir);
  if ((await repo.head()) !== published.published.commit || (await repo.isDirty())) return undefined;

  const digests = versions.map(({ recording }) => readRecordingHeader(recording).visionDigest);
  const held = digests.indexOf(published.vision?.digest ?? "") + 1;
  return held > 0 ? held : undefined;
}

/** Chooses the recordings to replay, and a folder in which the demo can overwrite nothing of the user's. */
export async function planDemo(settings: Settings, name: string, root = packagePath()): Promise<DemoPlan> {
  const last = demoVersion(root, name);
  const [, base = name, number = "1"] = /^(.+)-v(\d+)$/.exec(name) ?? [];
  const earlier = Array.from({ length: Number(number) - 1 }, (_, index) =>
    demoVersion(root, index === 0 ? base : `${base}-v${index + 1}`),
  );

  for (let copy = 1; ; copy++) {
    const app = copy === 1 ? base : `${base}-${copy}`;
    const held = await versionsHeld(settings, app, [...earlier, last]);
    if (held === undefined) continue;
    const notes = [
      ...(copy > 1 ? [`${join(settings.out, base)} holds other work, which is left alone. The demo uses ${app}.`] : []),
      ...(held > earlier.length ? [`An earlier demo built ${app}. It is unchanged, so this run proves it again.`] : []),
      ...(held < earlier.length ? [`${name} changes an app, so the version before it is replayed first.`] : []),
    ];
    return { app, earlier: earlier.slice(held), last, note: notes.join(" ") || undefined };
  }
}
