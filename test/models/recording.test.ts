import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { agentTool } from "../../src/agents/types.ts";
import { ALL_FEATURES } from "../../src/domain/features.ts";
import {
  assertRecordingFits,
  exportRecording,
  featuresOf,
  readRecordedTurns,
  readRecordingHeader,
} from "../../src/models/recording.ts";
import { answerTurn, nextTurn } from "../../src/models/relay.ts";
import { type ModelRun, scratchFolder, startModelRun, startScriptedRun } from "../support/model-run.ts";
import { call, type Script } from "../support/scripted-model.ts";

const FILE = { path: "a.js", content: "export {};" };
const HEADER = '{"format":1,"seed":"s","visionDigest":"d"}\n';
const TURN = '{"key":"judge/a/1/1","answer":{"text":"Yes."},"verdicts":"v"}\n';
const saveThenFinish: Script = ({ step }) => (step === 1 ? call("save", FILE) : call("finish"));

function saved(text: string): string {
  const file = join(scratchFolder(), "build.jsonl");
  writeFileSync(file, text);
  return file;
}
const exported = (run: ModelRun) => exportRecording(run.settings, run.journal);
const replayOf = (run: ModelRun) => startModelRun({ WORKERWRIGHT_MODEL: `replay:${saved(exported(run))}` });

describe("a replay", () => {
  test("runs the tools on the recorded answers, whatever the prompts now say", async () => {
    const run = await startScriptedRun((request) =>
      request.step === 2 ? { ...call("save", FILE), finishReason: "length" } : saveThenFinish(request),
    );
    run.journal.append({ type: "vision.read", vision: run.journal.putJson({}), digest: "abc" });
    await run.talk();
    const models = { engineer: ["local/scripted"] };
    expect(readRecordingHeader(saved(exported(run)))).toEqual({
      format: 2,
      sentenceFormat: 1,
      features: ALL_FEATURES,
      seed: "seed-1",
      visionDigest: "abc",
      models,
    });

    const replay = replayOf(run);
    expect((await replay.talk({ prompt: "Reworded.", instructions: "Reworded too." })).kind).toBe("done");
    expect(replay.saved).toEqual([FILE]);
    expect(replay.journal.run.usage).toMatchObject({ turns: 3, costUsd: null, estimated: true });
    expect(exported(replay)).toBe(exported(run).replace('"abc"', '""'));
  });

  test("stops where a turn is missing or a verdict differs", async () => {
    const run = await startScriptedRun(saveThenFinish);
    await run.talk();
    const failing = agentTool({
      name: "save",
      description: "",
      input: z.object({}),
      run: () => ({ verdict: "failed", text: "" }),
    });
    for (const change of [{ attempt: 2 }, { verdict: "rejected" }, { tools: [failing] }]) {
      await expect(replayOf(run).talk(change)).rejects.toMatchObject({ kind: "unavailable", code: "replay_diverged" });
    }
  });

  test("is finished through the relay, and the export holds it all", async () => {
    const run = await startScriptedRun(saveThenFinish);
    await run.talk({ maxSteps: 1 });
    const replay = replayOf(run);
    await expect(replay.talk()).rejects.toMatchObject({ code: "replay_diverged" });
    const relay = replay.resume({ model: "relay" });
    const talking = relay.talk();
    const turn = await nextTurn(relay.settings, relay.journal.id, { waitMs: 300_000 });
    answerTurn(relay.settings, relay.journal.id, turn?.key ?? "", call("finish"), "scripted");
    await talking;
    expect(readRecordingHeader(saved(exported(relay))).models).toEqual({
      engineer: ["local/scripted", "relay (scripted)"],
    });
    expect((await replayOf(relay).talk()).kind).toBe("done");
  });
});

describe("a recording", () => {
  test("is in the order of its keys, and holds no path", async () => {
    const run = await startScriptedRun(() => call("finish"), { WORKERWRIGHT_MODEL: "/home/me/weights/small.gguf" });
    for (const place of [{ attempt: 10 }, { attempt: 2 }, { role: "planner" as const }]) await run.talk(place);
    const keys = [...readRecordedTurns(saved(exported(run))).keys()];
    expect(keys).toEqual(["planner/api/1/1", "engineer/api/2/1", "engineer/api/10/1"]);
    expect(exported(run)).not.toContain("/home/me");
  });

  test("of format 1 has no feature, and a run that mixes recordings has those that they share", () => {
    const newer = saved('{"format":2,"seed":"s","visionDigest":"d","features":["named_defects"]}');
    expect([[], [newer], [newer, saved(HEADER)]].map(featuresOf)).toEqual([ALL_FEATURES, ["named_defects"], []]);
  });

  test("may have been saved with a byte-order mark and CRLF", () => {
    expect(readRecordedTurns(saved(`\uFEFF${(HEADER + TURN).replaceAll("\n", "\r\n")}`)).size).toBe(1);
  });

  test.each([
    { name: "of another vision", text: HEADER.replace('"d"', '"other"'), code: "recording_mismatch" },
    { name: "that is empty", text: "", code: "recording_damaged" },
    { name: "with a torn line", text: HEADER + TURN.slice(0, 30), code: "recording_damaged" },
    { name: "with a turn twice", text: HEADER + TURN + TURN, code: "recording_damaged" },
    { name: "of a later format", text: '{"format":3}', code: "recording_too_new" },
    { name: "that is not there", text: undefined, code: "recording_unreadable" },
  ])("$name is refused", ({ text, code }) => {
    const file = text === undefined ? join(scratchFolder(), "none.jsonl") : saved(text);
    expect(() => assertRecordingFits(file, "d")).toThrow(expect.objectContaining({ kind: "input", code }));
  });
});
