import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { packagePath } from "../../src/domain/package-root.ts";
import type { RunView } from "../../src/operations/views/run-view.ts";
import { gitIn } from "../../src/store/git/git.ts";
import { readRun } from "../../src/store/runs/runs.ts";
import { openShipyard, type Shipyard, WALL_KEY, type WallVersion } from "../support/cloudflare-stand-in/shipyard.ts";
import { wallBlueprint, wallFiles } from "../support/wall-app.ts";

export async function yardForTest(version?: WallVersion): Promise<Shipyard> {
  const yard = await openShipyard(version);
  onTestFinished(yard.close);
  return yard;
}

/** The status with its cause and findings, so that a failed expectation says why. */
export const endOf = ({ status, cause, findings }: RunView): string =>
  [status, cause?.code, cause?.message, ...findings.map(({ message }) => message)].filter(Boolean).join(": ");

/** A run's deploy events in short, such as `approved` and `upload: intent`. */
export const story = ({ settings }: Shipyard, runId: string): string[] =>
  readRun(settings, runId).events.flatMap((event) => {
    if (event.type === "deploy.step") return [`${event.step}: ${event.state}`];
    return event.type.startsWith("deploy.") ? [event.type.slice("deploy.".length)] : [];
  });

export const git = async ({ appDir }: Pick<Shipyard, "appDir">, ...args: string[]): Promise<string> =>
  (await gitIn(appDir).text(args)).trim();

export const filesHolding = (dir: string, text: string): string[] =>
  readdirSync(dir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((path) => readFileSync(path).includes(text));

export const pin = ({ cloudflare }: Shipyard, worker: string, text: string, key = WALL_KEY): Promise<Response> =>
  cloudflare.fetch(worker, "/api/messages", {
    method: "POST",
    headers: { authorization: `Bearer ${key}`, "content-type": "application/json" },
    body: JSON.stringify({ text }),
  });

export const getJson = async ({ cloudflare }: Shipyard, worker: string, path: string): Promise<unknown> =>
  (await cloudflare.fetch(worker, path)).json();

export const countThat = (expression: string): Record<string, string> => ({
  "src/count.js": `import { json } from "./factory/http.js";

export async function count({ env }) {
  const { count } = await env.DB.prepare("SELECT COUNT(*) AS count FROM messages").first();
  return ${expression};
}
`,
});

/** A second version, with a new column. */
export const WITH_COLOURS = {
  files: {
    ...countThat("json({ count, version: 2 })"),
    "migrations/0002_colour.sql": "ALTER TABLE messages ADD COLUMN colour TEXT;\n",
  },
  blueprint: {
    tables: wallBlueprint.tables.map((table) => ({ ...table, columns: [...table.columns, "colour TEXT"] })),
  },
} satisfies WallVersion;

/** Passes every local check, and fails on a Worker that has the variable MODE. */
export const FAILS_LIVE = countThat('"MODE" in env ? json({ error: "broken" }, 500) : json({ count })');

const withFiles = (...paths: string[]) => [
  ...wallBlueprint.files,
  ...paths.map((path) => ({ path, task: "store", purpose: "More storage" })),
];

export const TALLY = {
  binding: { name: "TALLY", kind: "durable_object", purpose: "Counts calls", class: "src/tally.js#Tally" },
  files: {
    "src/tally.js": `import { DurableObject } from "cloudflare:workers";

export class Tally extends DurableObject {
  async next() {
    const calls = Number((await this.ctx.storage.get("calls")) ?? 0) + 1;
    await this.ctx.storage.put("calls", calls);
    return calls;
  }
}
`,
  },
};

export const EVERY_BINDING = {
  blueprint: {
    bindings: [
      ...wallBlueprint.bindings,
      { name: "CACHE", kind: "kv", purpose: "Notes" },
      { name: "FILES", kind: "r2", purpose: "Files" },
      { name: "JOBS", kind: "queue", purpose: "Jobs" },
      { name: "MAIL", kind: "queue", purpose: "Letters" },
      { name: "LIMIT", kind: "rate_limit", purpose: "Calls", limit: 100, period: 60 },
      { name: "AI", kind: "ai", purpose: "Answers" },
      TALLY.binding,
    ],
    routes: [
      ...wallBlueprint.routes,
      {
        id: "all",
        method: "GET",
        path: "/api/all",
        handler: "src/all.js#all",
        statuses: [200],
        does: "Uses each binding",
      },
    ],
    triggers: [
      { id: "jobs", kind: "queue", binding: "JOBS", handler: "src/all.js#work", does: "Notes the job" },
      { id: "mail", kind: "queue", binding: "MAIL", handler: "src/all.js#idle", does: "Nothing" },
      { id: "nightly", kind: "cron", schedule: "0 3 * * *", handler: "src/all.js#idle", does: "Nothing" },
    ],
    files: withFiles("src/all.js", "src/tally.js"),
  },
  files: {
    ...wallFiles.count,
    ...TALLY.files,
    "src/all.js": `import { json } from "./factory/http.js";

export async function all({ env }) {
  await env.FILES.put("file", "stored");
  await env.JOBS.send("delivered");
  return json({
    r2: await (await env.FILES.get("file")).text(),
    queueThroughKv: await env.CACHE.get("job"),
    object: (await env.TALLY.getByName("one").next()) > 0,
    limit: await env.LIMIT.limit({ key: "one" }),
    ai: await env.AI.run("some-model", {}),
  });
}

export async function work({ batch, env }) {
  for (const { body } of batch.messages) await env.CACHE.put("job", body);
}

export function idle() {}
`,
  },
} satisfies WallVersion;

export const CLI = packagePath("bin", "workerwright.js");

/** Starts the real command line in a process group of its own, so that a test can kill it with its Wrangler. */
export function startCli(yard: Shipyard, args: string[], { input = "", env = {} } = {}) {
  const child = spawn(process.execPath, [CLI, ...args], {
    cwd: yard.dir,
    env: { ...yard.env, ...env },
    detached: true,
  });
  child.stdin.on("error", () => {}).end(input);
  const ended = Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  return {
    pid: Number(child.pid),
    ended: ended.then(([[exitCode], stdout, stderr]) => ({ exitCode, stdout, stderr })),
  };
}

export const killGroup = (pid: number): void => void process.kill(process.platform === "win32" ? pid : -pid, "SIGKILL");
