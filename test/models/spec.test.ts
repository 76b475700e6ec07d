import { join } from "node:path";
import { expect, test } from "vitest";
import { modelsFor } from "../../src/models/spec.ts";
import { loadSettings } from "../../src/store/settings/settings.ts";
import { scratchFolder } from "../support/model-run.ts";

test("each role gets its model, and a recording's path is made absolute", () => {
  const cwd = scratchFolder();
  const env = { WORKERWRIGHT_MODEL: "replay:a.jsonl", WORKERWRIGHT_JUDGE_MODEL: "relay" };
  expect(modelsFor(loadSettings({}, cwd, env))).toMatchObject({
    planner: `replay:${join(cwd, "a.jsonl")}`,
    judge: "relay",
  });
});

test.each([
  [{}, "model_not_set"],
  [{ WORKERWRIGHT_JUDGE_MODEL: "relay" }, "model_not_set"],
  [{ WORKERWRIGHT_MODEL: "gpt-5" }, "model_invalid"],
  [{ WORKERWRIGHT_MODEL: "replay:" }, "model_invalid"],
])("%j is refused, naming the relay and the demo", (env, code) => {
  expect(() => modelsFor(loadSettings({}, scratchFolder(), env))).toThrow(
    expect.objectContaining({ kind: "input", code, hint: expect.stringMatching(/relay.*demo/) }),
  );
});
