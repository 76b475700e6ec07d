import { type ChildProcess, spawn } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished } from "vitest";
import type { RunSettings } from "../../src/domain/events.ts";
import { packagePath } from "../../src/domain/package-root.ts";
import type { Settings } from "../../src/domain/settings.ts";
import { ROLES } from "../../src/domain/turn.ts";
import type { RunStart } from "../../src/store/runs/runs.ts";
import { loadSettings } from "../../src/store/settings/settings.ts";

export function scratch(): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "störe test ")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  return dir;
}

export const scratchSettings = (env: NodeJS.ProcessEnv = {}): Settings => loadSettings({}, scratch(), env);

export function startOf(settings: Settings, app = "recipes"): RunStart {
  const models = Object.fromEntries(ROLES.map((role) => [role, "relay"])) as RunSettings["models"];
  const runSettings = { models, maxCostUsd: 1, maxTokens: 1000, planOnly: false, browser: false };
  return { kind: "build", app, appDir: join(settings.out, app), seed: "seed", settings: runSettings };
}

export const failsWith = (code: string): Error => expect.objectContaining({ code });

/** Node's arguments for a script that has the store's `runs` module, `settings` and `start` in scope. */
export function storeScript(settings: Settings, body: string): string[] {
  const runs = JSON.stringify(pathToFileURL(packagePath("src/store/runs/runs.ts")).href);
  const scope = `const settings = ${JSON.stringify(settings)}, start = ${JSON.stringify(startOf(settings))};`;
  return ["--input-type=module", "-e", `import * as runs from ${runs}; ${scope} ${body}`];
}

export function startProcess(
  program: string,
  args: string[],
  env?: NodeJS.ProcessEnv,
): { child: ChildProcess; nextLine(): Promise<string | undefined> } {
  const child = spawn(program, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return { child, nextLine: async () => (await lines.next()).value };
}
