import { execFile } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { packagePath } from "../../src/domain/package-root.ts";
import { readRecordedTurns, readRecordingHeader } from "../../src/models/recording.ts";
import { openProject } from "../support/cli.ts";
import { type Tools, toolsOf } from "./support/connect.ts";
import { cancelRunsAfterTest, http2026, serveHttp, stdio2025 } from "./support/processes.ts";

const WHOLE_BUILD = { timeout: 1_800_000 };

function projectWith(...files: string[]) {
  const project = openProject();
  for (const file of files) copyFileSync(packagePath("vision-docs", file), join(project.dir, file));
  cancelRunsAfterTest(project);
  return project;
}

/** Acts as the run's model, by giving each turn its recorded answer. Returns the report. */
async function buildByRelay({ call }: Tools, name: string, agentOf: (role: string) => string) {
  const recording = packagePath("evals", "recordings", `${name}.jsonl`);
  const recorded = readRecordedTurns(recording);
  const { seed } = readRecordingHeader(recording);
  const { id: runId } = await call("run_start", { vision: `${name}.md`, model: "relay", seed });
  let agent: string | undefined;
  for (;;) {
    const { run, turn } = await call("turn_next", { runId, agent });
    if (run.status !== "running") return call("run_report", { runId });
    if (!turn) continue;
    const answer = recorded.get(turn.key)?.answer;
    if (!answer)
      throw new Error(`The recording lacks ${turn.key}, which ends: ${JSON.stringify(turn.messages.at(-1))}`);
    agent = agentOf(turn.role);
    await call("turn_answer", { runId, key: turn.key, answer, agent });
  }
}

const READY = { status: "ready", sources: ["relay"], requirements: { failed: 0, unproven: 0 } };

test("a 2025 client builds the demo over stdio, and the example episode runs on it", WHOLE_BUILD, async () => {
  const project = projectWith("shortlinks.md");
  const client = await stdio2025(project);
  const report = await buildByRelay(toolsOf(client), "shortlinks", () => "one agent");
  expect(report).toMatchObject({ run: READY, builderWasJudge: "yes" });
  expect(client.seen.unreadable).toEqual([]);

  const example = ["--experimental-strip-types", packagePath("examples", "episode.ts")];
  const { stdout } = await promisify(execFile)(process.execPath, example, { cwd: project.dir, env: project.env });
  expect(stdout).toContain("The restored state equals the saved one");
});

test("a 2026 client builds it over HTTP, with an agent for each role", WHOLE_BUILD, async () => {
  const client = await http2026(await serveHttp(projectWith("shortlinks.md")));
  const report = await buildByRelay(toolsOf(client), "shortlinks", (role) => `the ${role}`);
  expect(report).toMatchObject({ run: READY, builderWasJudge: "no" });
});
