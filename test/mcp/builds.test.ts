import { execFile } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { packagePath } from "../../src/domain/package-root.ts";
import { readRecordedTurns, readRecordingHeader } from "../../src/models/recording.ts";
import { openProject } from "../support/cli.ts";
import { isCalibration, scriptedJudge } from "../support/scripted-judge.ts";
import { type Tools, toolsOf } from "./support/connect.ts";
import { cancelRunsAfterTest, http2026, serveHttp, stdio2025 } from "./support/processes.ts";

const RECORDING = packagePath("evals", "recordings", "shortlinks.jsonl");
const WHOLE_BUILD = { timeout: 1_800_000 };

function projectWithVision() {
  const project = openProject();
  copyFileSync(packagePath("vision-docs", "shortlinks.md"), join(project.dir, "shortlinks.md"));
  cancelRunsAfterTest(project);
  return project;
}

/** Acts as the run's model, by giving each turn its recorded answer. Returns the report. */
async function buildByRelay({ call }: Tools, agentOf: (role: string) => string) {
  const recorded = readRecordedTurns(RECORDING);
  const { seed } = readRecordingHeader(RECORDING);
  const { id: runId } = await call("run_start", { vision: "shortlinks.md", model: "relay", seed });
  let agent: string | undefined;
  for (;;) {
    const { run, turn } = await call("turn_next", { runId, agent });
    if (run.status !== "running") return call("run_report", { runId });
    if (!turn) continue;
    // The recording's own calibration is in an older form.
    const calibrating = isCalibration(turn.key.split("/")[1]);
    const whole = calibrating && (await call("turn_next", { runId, role: "judge" })).turn;
    const answer = whole ? scriptedJudge({ prompt: whole.messages[0].text }) : recorded.get(turn.key)?.answer;
    if (!answer)
      throw new Error(`The recording lacks ${turn.key}, which ends: ${JSON.stringify(turn.messages.at(-1))}`);
    agent = agentOf(turn.role);
    await call("turn_answer", { runId, key: turn.key, answer, agent });
  }
}

const READY = { status: "ready", sources: ["relay"], requirements: { failed: 0, unproven: 0 } };

test("a 2025 client builds the demo over stdio, and the example episode runs on it", WHOLE_BUILD, async () => {
  const project = projectWithVision();
  const client = await stdio2025(project);
  const report = await buildByRelay(toolsOf(client), () => "one agent");
  expect(report).toMatchObject({ run: READY, builderWasJudge: "yes" });
  expect(client.seen.unreadable).toEqual([]);

  const example = ["--experimental-strip-types", packagePath("examples", "episode.ts")];
  const { stdout } = await promisify(execFile)(process.execPath, example, { cwd: project.dir, env: project.env });
  expect(stdout).toContain("The restored state equals the saved one");
});

test("a 2026 client builds the demo over HTTP", WHOLE_BUILD, async () => {
  const client = await http2026(await serveHttp(projectWithVision()));
  const report = await buildByRelay(toolsOf(client), (role) => `the ${role}`);
  expect(report).toMatchObject({ run: READY, builderWasJudge: "no" });
});
