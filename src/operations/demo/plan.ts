import { existsSync } from "node:fs";
import { join } from "node:path";
import { FactoryError } from "../../domain/errors.ts";
import { packagePath } from "../../domain/package-root.ts";
import type { Run } from "../../domain/run.ts";
import type { Settings } from "../../domain/settings.ts";
import { type SampleChange, sampleChanges } from "../../evals/sample-changes.ts";
import { readRecordingHeader } from "../../models/recording.ts";
import { describeSource } from "../../models/spec.ts";
import { namesIn } from "../../store/files/disk.ts";
import { openAppRepo } from "../../store/git/app-repo.ts";
import { gitDirOf } from "../../store/git/location.ts";
import { listRunIds, readRun } from "../../store/runs/runs.ts";

export type DemoVersion = { vision: string; recording: string; change?: SampleChange | undefined };

/** `earlier` holds the versions that have to be replayed before `last` can be. `undo`: another demo's change is in the way. */
export type DemoPlan = { app: string; undo: boolean; earlier: DemoVersion[]; last: DemoVersion; note?: string };

function demoVersion(root: string, name: string): DemoVersion {
  const recordings = join(root, "evals", "recordings");
  const changes = sampleChanges(root);
  const known = namesIn(recordings)
    .flatMap((file) => /^(.+)\.jsonl$/.exec(file)?.[1] ?? [])
    .filter((each) => changes.has(each) || existsSync(join(root, "vision-docs", `${each}.md`)));
  if (known.includes(name))
    return {
      vision: `vision-docs/${name}.md`,
      recording: join(recordings, `${name}.jsonl`),
      change: changes.get(name),
    };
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

/** How many of the versions a folder holds, under a change or not. Undefined for anything but a demo's untouched work. */
async function versionsHeld(
  settings: Settings,
  app: string,
  versions: DemoVersion[],
): Promise<{ held: number; undo: boolean } | undefined> {
  const dir = join(settings.out, app);
  const nothing = { held: 0, undo: false };
  if (!existsSync(dir)) return nothing;
  const builds = buildsOf(settings, dir);
  if (builds.length === 0 || !builds.every(isReplay)) return undefined;

  const published = builds.filter((run) => run.published);
  const [last] = published;
  if (!last) return namesIn(dir).every((name) => [".git", ".workerwright"].includes(name)) ? nothing : undefined;
  const built = published.find(({ asked }) => !asked);
  if (!built?.published?.spec || !existsSync(gitDirOf(dir))) return undefined;
  const repo = await openAppRepo(dir);
  const [head, { commit }] = [await repo.head(), built.published];
  if (!head || (await repo.isDirty()) || !(await repo.has(commit))) return undefined;
  const undo = last !== built && head === last.published?.commit;
  // A change that has been undone leaves the files as they were built, on a later commit.
  if (!undo && head !== commit && (last === built || (await repo.diff(commit, head)) !== "")) return undefined;

  const digests = versions.map(({ recording }) => readRecordingHeader(recording).visionDigest);
  const held = digests.indexOf(built.vision?.digest ?? "") + 1;
  return held > 0 ? { held, undo } : undefined;
}

/** Chooses the recordings to replay, and a folder in which the demo can overwrite nothing of the user's. */
export async function planDemo(settings: Settings, name: string, root = packagePath()): Promise<DemoPlan> {
  const last = demoVersion(root, name);
  const [, base = name, number = "1"] = last.change
    ? [name, last.change.over, "2"]
    : (/^(.+)-v(\d+)$/.exec(name) ?? []);
  const earlier = Array.from({ length: Number(number) - 1 }, (_, index) =>
    demoVersion(root, index === 0 ? base : `${base}-v${index + 1}`),
  );

  for (let copy = 1; ; copy++) {
    const app = copy === 1 ? base : `${base}-${copy}`;
    const found = await versionsHeld(settings, app, [...earlier, last]);
    if (!found) continue;
    const { held, undo } = found;
    const notes = [
      ...(copy > 1 ? [`${join(settings.out, base)} holds other work, which is left alone. The demo uses ${app}.`] : []),
      ...(undo ? [`An earlier demo changed ${app}, and that change is undone first.`] : []),
      ...(held > earlier.length ? [`An earlier demo built ${app}. It is unchanged, so this run proves it again.`] : []),
      ...(held < earlier.length ? [`${name} changes an app, so the version before it is replayed first.`] : []),
    ];
    return { app, undo, earlier: earlier.slice(held), last, note: notes.join(" ") || undefined };
  }
}
