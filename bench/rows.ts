import { randomUUID } from "node:crypto";
import { appendFileSync, cpSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isCalibration } from "../src/agents/exemplars.ts";
import type { Journal, RunRecord } from "../src/domain/journal.ts";
import { packagePath } from "../src/domain/package-root.ts";
import { openProver } from "../src/proof/prover.ts";
import { needsBrowser } from "../src/rules/scenario/uses.ts";
import { readAppSpec } from "../src/store/app/spec.ts";
import { createRun, readRun } from "../src/store/runs/runs.ts";
import { treeMemoryMb } from "./processes.ts";
import { medians, timed } from "./timing.ts";
import { inWorkspace, startNode, type Workspace } from "./workspace.ts";
import { underWranglerDev } from "./wrangler-dev.ts";

/** `value` is to be at most `limit` times `baseline`. Both are in `unit`. */
export type Row = {
  work: string;
  value: number;
  against: string;
  baseline: number;
  unit: "ms" | "µs" | "MB";
  limit: number;
};

const ROUNDS = { long: 3, short: 11, append: 101 };
const TURN_MS = 5000;

const commandMs = async (workspace: Workspace, ...args: string[]): Promise<number> => (await workspace.run(args)).ms;

function copyOfApp({ dir, settings }: Workspace, name: string): string {
  cpSync(readRun(settings).run.started.appDir, join(dir, name), { recursive: true });
  return join(dir, name);
}

async function measureDemo(workspace: Workspace): Promise<{ demoMs: number; peakMb: number }> {
  const demo = workspace.start(["demo"]);
  let peakMb = 0;
  for (; demo.child.exitCode === null; await sleep(500)) peakMb = Math.max(peakMb, await treeMemoryMb(demo.child.pid));
  const { code, ms, stderr } = await demo.ended;
  if (code !== 0) throw new Error(stderr);
  return { demoMs: ms, peakMb };
}

function coldStartMs(dir: string): Promise<number> {
  const began = performance.now();
  return underWranglerDev(dir, async () => performance.now() - began);
}

/** Its first demo runs in this workspace, which then holds the app that the other rows use. */
export async function demoRows(workspace: Workspace): Promise<Row[]> {
  const { demoMs, peakMb, baseline, scenarios, withProbes, verifyMs } = await medians(ROUNDS.long, async (round) => ({
    ...(await (round === 0 ? measureDemo(workspace) : inWorkspace(measureDemo))),
    baseline: await coldStartMs(copyOfApp(workspace, `cold-${round}`)),
    ...(await checkMs(copyOfApp(workspace, `checked-${round}`))),
    verifyMs: await commandMs(workspace, "verify", readRun(workspace.settings).run.started.app),
  }));
  const cold = { against: "a cold start", baseline, unit: "ms" } as const;
  return [
    { work: "A builder's check: typecheck, reload, every HTTP scenario", value: scenarios, ...cold, limit: 0.5 },
    {
      work: "The same with its probes, which run once the scenarios pass",
      value: withProbes,
      ...cold,
      limit: Number.POSITIVE_INFINITY,
    },
    { work: "verify, browser included", value: verifyMs, ...cold, limit: 5 },
    { work: "The demo", value: demoMs, ...cold, limit: 10 },
    {
      work: "The demo's peak memory, with its children",
      value: peakMb,
      against: "1.5 GB",
      baseline: 1500,
      unit: "MB",
      limit: 1,
    },
  ];
}

async function checkMs(dir: string): Promise<{ scenarios: number; withProbes: number }> {
  const spec = readAppSpec(dir);
  const { blueprint } = spec;
  const files = blueprint.files.map(({ path }) => path).filter((path) => path.startsWith("src/"));
  const scope = {
    files,
    tables: blueprint.tables.map(({ name }) => name),
    scenarios: spec.scenarios.filter((one) => !needsBrowser(one)).map(({ id }) => id),
  };
  const prover = openProver({ env: process.env, browser: false });
  const afterEdit = (routes: string[]): Promise<number> => {
    appendFileSync(join(dir, files[0] ?? ""), "\n// An edit.\n");
    return timed(async () => {
      const [finding] = (await prover.check({ dir, spec, seed: "bench" }, { ...scope, routes })).findings;
      if (finding) throw new Error(finding.message);
    });
  };
  try {
    // The row is a check after an edit, so the task's first check is not counted.
    await afterEdit([]);
    return { scenarios: await afterEdit([]), withProbes: await afterEdit(blueprint.routes.map(({ id }) => id)) };
  } finally {
    await prover.close();
  }
}

/** Each stretch of turns that overlap costs one turn's time. Calibration turns hold nothing up by themselves. */
function turnsOnCriticalPath({ events }: RunRecord): number {
  const open = new Set<string>();
  let stretches = 0;
  for (const event of events) {
    if (event.type === "turn.answered") open.delete(event.key);
    if (event.type !== "turn.asked" || isCalibration(event.task)) continue;
    if (open.size === 0) stretches += 1;
    open.add(event.key);
  }
  return stretches;
}

export const slowReplayRows = (): Promise<Row[]> =>
  inWorkspace(async (workspace) => {
    const { ms } = await workspace.run(["demo"], { WORKERWRIGHT_REPLAY_DELAY_MS: String(TURN_MS) });
    const baseline = turnsOnCriticalPath(readRun(workspace.settings)) * TURN_MS;
    return [
      {
        work: "A replay whose every turn takes 5 s",
        value: ms,
        against: "the model's time on its critical path",
        baseline,
        unit: "ms",
        limit: 1.25,
      },
    ];
  });

export async function startUpRows(workspace: Workspace): Promise<Row[]> {
  const imports = ["core/agent", "core/workflows", "core/mastra", "libsql"]
    .map((name) => `import "@mastra/${name}";`)
    .join("");
  const { baseline, ...commands } = await medians(ROUNDS.short, async () => ({
    baseline: (await startNode(["--input-type=module", "-e", imports], { cwd: packagePath() }).ended).ms,
    "--help": await commandMs(workspace, "--help"),
    status: await commandMs(workspace, "status"),
    log: await commandMs(workspace, "log"),
  }));
  return Object.entries(commands).map(([work, value]) => ({
    work,
    value,
    against: "importing Mastra",
    baseline,
    unit: "ms",
    limit: 0.3,
  }));
}

function append(journal: Journal, count: number): void {
  for (let index = 0; index < count; index += 1)
    journal.append({ type: "command.ran", program: "git", args: ["status"], exitCode: 0, ms: index });
}

/** What one append costs, in µs, after a hundred more. */
async function appendCost(journal: Journal): Promise<number> {
  append(journal, 100);
  return ((await timed(() => append(journal, 10))) * 1000) / 10;
}

export async function logRows(workspace: Workspace): Promise<Row[]> {
  const { kind, seed, settings } = readRun(workspace.settings).run.started;
  // An app has one open run at a time, so each of these has its own.
  const runOf = (events: number): Journal => {
    const app = `log-${randomUUID()}`;
    const journal = createRun(workspace.settings, { kind, app, appDir: join(workspace.dir, app), seed, settings });
    append(journal, events);
    return journal;
  };
  const [tenth, long, growing] = [runOf(10_000), runOf(100_000), runOf(100_000)];
  const appending = await medians(ROUNDS.append, async () => {
    const short = runOf(0);
    const costs = { baseline: await appendCost(short), value: await appendCost(growing) };
    short.close();
    return costs;
  });
  for (const journal of [tenth, long, growing]) journal.close();
  const rows: Row[] = [
    { work: "Appending at 100,000 events", ...appending, against: "at 100", unit: "µs", limit: 1.2 },
  ];
  for (const command of [["status"], ["log", "--verify"]]) {
    const { value, baseline } = await medians(ROUNDS.short, async () => ({
      value: await commandMs(workspace, ...command, long.id),
      baseline: await commandMs(workspace, ...command, tenth.id),
    }));
    rows.push({
      work: `${command.join(" ")} at 100,000 events`,
      value,
      against: "at 10,000",
      baseline,
      unit: "ms",
      limit: 12,
    });
  }
  return rows;
}

export async function manyScenarioRows(workspace: Workspace): Promise<Row[]> {
  const dir = copyOfApp(workspace, "many");
  const spec = readAppSpec(dir);
  const pool = spec.scenarios.filter((scenario) => scenario.kind === "test" && !needsBrowser(scenario));
  const verifyMs = async (count: number): Promise<number> => {
    const copies = Array.from({ length: count }, (_, copy) =>
      pool.map((scenario) => ({ ...scenario, id: `${scenario.id}-${copy}` })),
    );
    const prover = openProver({ env: process.env, browser: false });
    return timed(() =>
      prover
        .verify({ dir, spec: { ...spec, scenarios: copies.flat().slice(0, count) }, seed: "bench" })
        .finally(() => prover.close()),
    );
  };
  const both = await medians(ROUNDS.long, async () => ({ value: await verifyMs(200), baseline: await verifyMs(20) }));
  return [{ work: "verify with 200 scenarios", ...both, against: "with 20", unit: "ms", limit: 12 }];
}
