import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packagePath } from "../src/domain/package-root.ts";
import type { Settings } from "../src/domain/settings.ts";
import { loadSettings } from "../src/store/settings/settings.ts";

export type Ended = { code: number | null; stdout: string; stderr: string; ms: number };
export type Started = { child: ChildProcess; ended: Promise<Ended> };

/** An empty folder in which the real command runs, untouched by the caller's own settings. */
export type Workspace = {
  dir: string;
  settings: Settings;
  start(args: string[], env?: NodeJS.ProcessEnv): Started;
  /** Throws unless the command exits 0. */
  run(args: string[], env?: NodeJS.ProcessEnv): Promise<Ended>;
  remove(): void;
};

export function startNode(args: string[], options: { cwd: string; env?: NodeJS.ProcessEnv }): Started {
  const began = performance.now();
  const child = spawn(process.execPath, args, { ...options, stdio: ["ignore", "pipe", "pipe"] });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (text: string) => {
      output[name] += text;
    });
  }
  return { child, ended: once(child, "close").then(([code]) => ({ code, ...output, ms: performance.now() - began })) };
}

export function openWorkspace(): Workspace {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "workerwright-bench-")));
  const inherited = Object.entries(process.env).filter(([name]) => !/^WORKERWRIGHT_(?!BROWSER)/.test(name));
  const base = Object.fromEntries(inherited);
  const start: Workspace["start"] = (args, env) =>
    startNode([packagePath("bin", "workerwright.js"), ...args], { cwd: dir, env: { ...base, ...env } });
  return {
    dir,
    settings: loadSettings({}, dir, base),
    start,
    async run(args, env) {
      const ended = await start(args, env).ended;
      if (ended.code !== 0)
        throw new Error(`workerwright ${args.join(" ")} exited ${ended.code}:\n${ended.stdout}${ended.stderr}`);
      return ended;
    },
    remove: () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 }),
  };
}

export async function inWorkspace<Result>(work: (workspace: Workspace) => Promise<Result>): Promise<Result> {
  const workspace = openWorkspace();
  try {
    return await work(workspace);
  } finally {
    workspace.remove();
  }
}
