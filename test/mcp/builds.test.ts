import { execFile } from "node:child_process";
import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { packagePath } from "../../src/domain/package-root.ts";
import { readRecordedTurns, readRecordingHeader } from "../../src/models/recording.ts";
import { openProject } from "../support/cli.ts";
import { isCalibration, scriptedJudge } from "../support/scripted-judge.ts";
import { call as scripted } from "../support/scripted-model.ts";
import { type Tools, toolsOf } from "./support/connect.ts";
import { cancelRunsAfterTest, http2026, serveHttp, stdio2025 } from "./support/processes.ts";

const WHOLE_BUILD = { timeout: 1_800_000 };

/** The demo was recorded before anyone could see pages, so those turns of a new build are scripted. */
const SCRIPTED_EYES = {
  "designer/admin-page/1/2": () => scripted("look"),
  "designer/admin-page/1/3": () => scripted("finish", { receipts: ["check"] }),
  "judge/admin-page/1/1": scriptedJudge,
  "tester/walk/1/1": () => scripted("use", { width: "phone", steps: [{ do: "goto", on: "/admin" }] }),
  "tester/walk/1/2": () => scripted("report", { summary: "A scripted walk.", findings: [] }),
};

function projectWith(...files: string[]) {
  const project = openProject();
  for (const file of files) copyFileSync(packagePath("vision-docs", file), join(project.dir, file));
  cancelRunsAfterTest(project);
  return project;
}

/** Acts as the run's model, by giving each turn its recorded answer. Returns the report. */
async function buildByRelay({ call }: Tools, name: string, agentOf: (role: string) => string, scripts = {}) {
  const recording = packagePath("evals", "recordings", `${name}.jsonl`);
  const recorded = readRecordedTurns(recording);
  const { seed } = readRecordingHeader(recording);
  const { id: runId } = await call("run_start", { vision: `${name}.md`, model: "relay", seed });
  let agent: string | undefined;
  for (;;) {
    const { run, turn } = await call("turn_next", { runId, agent });
    if (run.status !== "running") return call("run_report", { runId });
    if (!turn) continue;
    // A recording's own calibration is in an older form, or was remembered.
    const script = isCalibration(turn.key.split("/")[1]) ? scriptedJudge : scripts[turn.key];
    const whole = script && (await call("turn_next", { runId, role: turn.role })).turn;
    const answer = whole ? script({ prompt: whole.messages[0].text }) : recorded.get(turn.key)?.answer;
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
  const report = await buildByRelay(toolsOf(client), "shortlinks", () => "one agent", SCRIPTED_EYES);
  expect(report).toMatchObject({ run: READY, builderWasJudge: "yes" });
  expect(client.seen.unreadable).toEqual([]);

  const example = ["--experimental-strip-types", packagePath("examples", "episode.ts")];
  const { stdout } = await promisify(execFile)(process.execPath, example, { cwd: project.dir, env: project.env });
  expect(stdout).toContain("The restored state equals the saved one");
});

test("a 2026 client builds an app with libraries and a walk-through over HTTP", WHOLE_BUILD, async () => {
  const client = await http2026(await serveHttp(projectWith("rainlog.md", "rainlog-logo.svg")));
  const report = await buildByRelay(toolsOf(client), "rainlog", (role) => `the ${role}`);
  expect(report).toMatchObject({ run: READY, builderWasJudge: "no" });
});
