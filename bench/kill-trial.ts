import { createHash } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { RunEvent } from "../src/domain/events.ts";
import type { Settings } from "../src/domain/settings.ts";
import { readFolder } from "../src/store/files/trees.ts";
import { driverPid, followRun, listRunIds, liveStatus, readRun, verifyLog } from "../src/store/runs/runs.ts";
import { liveProcesses, processTree } from "./processes.ts";
import { inWorkspace, type Started, type Workspace } from "./workspace.ts";

const ORPHAN_PATIENCE_MS = 60_000;

/** An undisturbed demo: the app that it leaves, and the time at which it reached each of its milestones. */
export type Reference = { app: string; moments: number[] };

/** When each event came that was the first of its kind and place. Work done again after a crash adds none. */
function milestones(events: readonly RunEvent[]): number[] {
  const first = new Map<string, number>();
  for (const event of events.filter(({ type }) => !/^(run|log)\./.test(type))) {
    const { type, task, key, path, tool, stage, program } = event as Record<string, unknown>;
    const place = JSON.stringify([type, task, key, path, tool, stage, program]);
    if (!first.has(place)) first.set(place, Date.parse(event.at));
  }
  return [...first.values()];
}

function appDigest({ settings }: Workspace): string {
  const hash = createHash("sha256");
  const files = readFolder(join(settings.out, readRun(settings).run.started.app));
  for (const [path, bytes] of Object.entries(files)) hash.update(`${path}\n${bytes.length}\n`).update(bytes);
  return hash.digest("hex");
}

export const takeReference = (): Promise<Reference> =>
  inWorkspace(async (workspace) => {
    await workspace.run(["demo"]);
    return { app: appDigest(workspace), moments: milestones(readRun(workspace.settings).events) };
  });

/** From 0 up to 1, the same for the same seed and name. */
const drawn = (seed: string, name: string): number =>
  createHash("sha256").update(`${seed}/${name}`).digest().readUInt32BE() / 2 ** 32;

/** A milestone and a pause after it. Going by milestones, not by the clock, hits a slow machine just as evenly. */
type Moment = { milestone: number; pauseMs: number };

function drawMoments({ moments }: Reference, seed: string, count: number): Moment[] {
  return Array.from({ length: count }, (_, index) => {
    const milestone = 1 + Math.floor(drawn(seed, `milestone-${index}`) * (moments.length - 1));
    const gap = (moments[milestone] ?? 0) - (moments[milestone - 1] ?? 0);
    return { milestone, pauseMs: drawn(seed, `pause-${index}`) * gap };
  }).sort((a, b) => a.milestone - b.milestone);
}

/** Returns the processes that the driver had at that moment, or nothing if it had ended by itself. */
async function killAt(settings: Settings, driver: Started, moment: Moment): Promise<number[] | undefined> {
  const { child } = driver;
  const running = (): boolean => child.exitCode === null;
  while (running() && listRunIds(settings).length === 0) await sleep(10);
  const log = followRun(settings, listRunIds(settings)[0]);
  const reached = (): boolean =>
    driverPid(log.record) === child.pid && milestones(log.record.events).length >= moment.milestone;
  for (; running() && !reached(); log.refresh()) await sleep(20);
  await sleep(moment.pauseMs);
  // Held still first, so that it neither moves on nor starts a child while its children are listed.
  child.kill("SIGSTOP");
  const processes = (await processTree(child.pid)).map(({ pid }) => pid);
  child.kill("SIGKILL");
  return (await driver.ended).code === null ? processes : undefined;
}

async function survivors(pids: number[]): Promise<number[]> {
  for (const end = Date.now() + ORPHAN_PATIENCE_MS; ; await sleep(200)) {
    const alive = (await liveProcesses()).map(({ pid }) => pid).filter((pid) => pids.includes(pid));
    if (alive.length === 0 || Date.now() > end) return alive;
  }
}

function askedAgain(events: readonly RunEvent[]): string[] {
  const answered = new Set<string>();
  return events.flatMap((event) => {
    if (event.type === "turn.answered") answered.add(event.key);
    return event.type === "turn.asked" && answered.has(event.key) ? [event.key] : [];
  });
}

/** `kills` names the last event before each kill that met a running demo. */
export type KillTrial = { seed: string; kills: string[]; problems: string[] };

/** Kills one demo with SIGKILL at `count` moments drawn from the seed, resuming it each time, and says what is wrong. */
export const killTrial = (reference: Reference, seed: string, count: number): Promise<KillTrial> =>
  inWorkspace(async (workspace) => {
    const { settings } = workspace;
    const trial: KillTrial = { seed, kills: [], problems: [] };
    const processes: number[] = [];
    let driver = workspace.start(["demo"]);
    for (const moment of drawMoments(reference, seed, count)) {
      const killed = await killAt(settings, driver, moment);
      if (!killed) break;
      processes.push(...killed);
      const record = readRun(settings);
      const shown = liveStatus(record);
      trial.kills.push(`${record.events.length} ${record.events.at(-1)?.type}`);
      if (shown !== "interrupted" && shown !== "ready") trial.problems.push(`it showed as ${shown}`);
      driver = workspace.start(["resume"]);
    }
    const { code, stderr } = await driver.ended;
    const { run, events } = readRun(settings);
    const [again, orphans] = [askedAgain(events), await survivors(processes)];
    if (code !== 0 || run.status !== "ready")
      trial.problems.push(`it ended ${run.status}: ${run.cause?.message ?? stderr}`);
    else if (appDigest(workspace) !== reference.app) trial.problems.push("the app differs");
    if (!verifyLog(settings).ok) trial.problems.push("the log does not verify");
    if (again.length > 0) trial.problems.push(`it asked again for ${again.join(", ")}`);
    if (orphans.length > 0) trial.problems.push(`it left processes behind: ${orphans.join(", ")}`);
    return trial;
  });
