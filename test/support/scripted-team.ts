import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import type { EventOf, RunEvent } from "../../src/domain/events.ts";
import type { Journal, RunRecord } from "../../src/domain/journal.ts";
import { REVIEW_AREAS } from "../../src/domain/proof.ts";
import { openJournal, readRun } from "../../src/store/runs/runs.ts";
import { loadSettings } from "../../src/store/settings/settings.ts";
import { type ChangeRequest, startChange } from "../../src/workflows/change/start.ts";
import { driveRun } from "../../src/workflows/engine/drive.ts";
import { type BuildRequest, startBuild } from "../../src/workflows/engine/start.ts";
import { reopenRun, type Steering } from "../../src/workflows/engine/steer.ts";
import { scriptedJudge } from "./scripted-judge.ts";
import { call, type Script, type ScriptedAnswer, startScriptedModel } from "./scripted-model.ts";
import { WALL_VISION, wallBlueprint, wallFiles, wallPlan, wallScenarios } from "./wall-app.ts";

export const writes = (files: Record<string, string>) =>
  Object.entries(files).map(([path, content]) => ({ name: "write_file", input: { path, content } }));

/** Makes each edit, as [path, old, new], checks and claims, all in one answer. */
export const handInEdits = (...edits: [string, string, string][]): ScriptedAnswer => ({
  toolCalls: [
    ...edits.map(([path, old, replacement]) => ({ name: "edit_file", input: { path, old, new: replacement } })),
    { name: "check", input: {} },
    { name: "finish", input: { receipts: ["check"] } },
  ],
});

/** Writes the files, checks and claims, all in one answer. */
export const handIn = (files: Record<string, string>): ScriptedAnswer => ({
  toolCalls: [
    ...writes(files),
    { name: "check", input: {} },
    { name: "finish", input: { receipts: [...Object.keys(files).map((path) => `file:${path}`), "check"] } },
  ],
});

export const reviewOf = (failing?: string, requirements: string[] = []) =>
  call("submit_review", {
    items: [...requirements, ...REVIEW_AREAS].map((subject) => ({
      subject,
      verdict: subject === failing ? "fails" : "holds",
      reason: "The guard compares the key.",
      evidence: [{ file: "src/auth.js", quote: "matchesSecret(bearerToken(request), env.WALL_KEY)" }],
    })),
  });

/** Answers by `task/attempt/step`, `task/attempt` or `task`, the most exact first. A judge's start with `judge:`. */
export type Lines = Record<string, ScriptedAnswer | Script>;

const USUAL: Lines = {
  "plan.sort/1/1": call("submit_sorting", { path: "feature", summary: "Build the edited vision" }),
  "plan/1/1": call("submit_plan", wallPlan),
  "blueprint/1/1": call("submit_blueprint", wallBlueprint),
  "scenarios/1/1": call("submit_scenarios", { scenarios: wallScenarios }),
  "store/1/1": handIn(wallFiles.store),
  "count/1/1": handIn(wallFiles.count),
  "page/1/1": handIn(wallFiles.page),
};

/** A scripted team that builds the wall, except where `lines` says otherwise. Off its script, it fails the run. */
export const scriptedTeam =
  (lines: Lines = {}): Script =>
  (request) => {
    const { role, attempt, step } = request;
    const task = role === "judge" ? `judge:${request.task}` : request.task;
    const place = `${task}/${attempt}/${step}`;
    const line = lines[place] ?? lines[`${task}/${attempt}`] ?? lines[task] ?? USUAL[place];
    if (line) return typeof line === "function" ? line(request) : line;
    if (role === "judge") return scriptedJudge(request);
    // With a browser, a designer must look before it finishes, and the tester walks through the app.
    const said = request.results.join("\n");
    if (said.includes("You have not looked")) return call("look");
    if (said.startsWith("Shown: ") || (said === "" && /^Shown: /m.test(request.prompt)))
      return call("finish", { receipts: ["check"] });
    if (task === "walk" && step === 1) return call("use", { width: "phone", steps: [{ do: "goto", on: "/" }] });
    if (task === "walk" && step === 2) return call("report", { summary: "A scripted walk.", findings: [] });
    if (task.startsWith("review-") && step === 1) return reviewOf();
    throw new Error(
      `No line for ${place}. The tools said:\n${request.results.join("\n")}\n${step === 1 ? request.prompt.slice(-3000) : ""}`,
    );
  };

export const eventsOf = <Type extends RunEvent["type"]>(record: RunRecord, type: Type) =>
  record.events.filter((event): event is EventOf<Type> => event.type === type);

/** A folder with the wall's vision, and a scripted provider on loopback. Both go when the test ends. */
export async function openWorkshop(script: Script) {
  const dir = mkdtempSync(join(tmpdir(), "workerwright-test-"));
  let current = script;
  const model = await startScriptedModel((request) => current(request));
  onTestFinished(async () => {
    await model.close();
    rmSync(dir, { recursive: true, force: true });
  });
  writeFileSync(join(dir, "wall.md"), WALL_VISION);
  const settings = loadSettings({}, dir, { ...process.env, ...model.env });
  const appDir = join(settings.out, "wall");

  async function drive(journal: Journal, signal = new AbortController().signal) {
    try {
      await driveRun(journal, settings, signal);
    } finally {
      journal.close();
    }
    return readRun(settings, journal.id);
  }

  return {
    dir,
    appDir,
    settings,
    model,
    drive,
    recast: (next: Script) => {
      current = next;
    },
    asked: (key: string) => model.requests.findLast((request) => request.key === key),
    read: (path: string) => readFileSync(join(appDir, path), "utf8"),
    build: (request: Partial<BuildRequest> = {}, signal?: AbortSignal) =>
      drive(
        startBuild(settings, { vision: "wall.md", specs: [], planOnly: false, browser: false, ...request }),
        signal,
      ),
    change: (text: string, request: Partial<ChangeRequest> = {}) =>
      drive(startChange(settings, { app: "wall", text, planOnly: false, browser: false, ...request })),
    resume(id: string, steering: Steering = {}) {
      const journal = openJournal(settings, id);
      reopenRun(journal, settings, steering);
      return drive(journal);
    },
  };
}

/** The status with its cause and findings, so that a failed expectation says why. */
export const endOf = ({ run }: RunRecord) =>
  [run.status, run.cause?.code, run.cause?.message, ...run.findings.map(({ message }) => message)]
    .filter(Boolean)
    .join(": ");
