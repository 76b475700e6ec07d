import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { addSpend, admit, capPassed, type Spend } from "../../src/rules/spend.ts";
import { startScriptedRun } from "../support/model-run.ts";
import { call, type Script } from "../support/scripted-model.ts";

const tokens = (count: number): Spend => ({ tokens: count, costUsd: count / 1_000 });
const worstCase = (output: number) => tokens(1_000 + output);
const PRICED = { WORKERWRIGHT_PRICES: "other/model=9/9, local/scripted=2/10/0.5" };

describe("admit", () => {
  test.each([
    { name: "lets in a call that fits", spent: 0, inFlight: [5_000], expected: { kind: "go", outputTokens: 8_000 } },
    { name: "waits for calls in flight", spent: 5_000, inFlight: [9_000], expected: { kind: "wait" } },
    { name: "shrinks the allowance", spent: 15_000, inFlight: [], expected: { kind: "go", outputTokens: 4_000 } },
    { name: "refuses a useless allowance", spent: 18_000, inFlight: [], expected: { kind: "over", cap: "maxTokens" } },
  ])("$name", ({ spent, inFlight, expected }) => {
    const caps = { maxTokens: 20_000, maxCostUsd: 100 };
    const asked = { caps, spent: tokens(spent), inFlight: inFlight.map(tokens), worstCase, outputTokens: 8_000 };
    expect(admit(asked)).toMatchObject(expected);
  });

  test("never lets in a call that could pass a cap", async () => {
    const amount = fc.nat(30_000).map(tokens);
    const caps = fc.record({ maxTokens: fc.nat(90_000), maxCostUsd: fc.nat(90) });
    const property = fc.property(caps, amount, fc.array(amount, { maxLength: 2 }), (caps, spent, inFlight) => {
      const admission = admit({ caps, spent, inFlight, worstCase, outputTokens: 16_000 });
      fc.pre(admission.kind === "go");
      expect(capPassed(caps, [addSpend([spent, ...inFlight]), worstCase(admission.outputTokens)])).toBeUndefined();
    });
    await fc.assert(property, { seed: 1 });
  });
});

describe("a run's caps", () => {
  const greedy: Script = ({ body }) => ({
    ...call("save", { path: "a.js", content: "" }),
    usage: { input: 500, output: Number(body.max_tokens) },
  });

  test.each([
    { caps: { maxTokens: 60_000 }, flag: "--max-tokens" },
    { caps: { maxCostUsd: 0.6 }, flag: "--max-cost" },
  ])("hold for parallel tasks that use all they may: $flag", async ({ caps, flag }) => {
    const run = await startScriptedRun(greedy, PRICED, caps);
    const ends = await Promise.allSettled(["a", "b", "c", "d"].map((task) => run.talk({ task })));
    const reason = { kind: "failed", code: "cap_reached", hint: expect.stringContaining(flag) };
    expect(ends).toMatchObject(ends.map(() => ({ reason })));
    const { inputTokens, outputTokens, costUsd } = run.journal.run.usage;
    const share = Math.max(
      (inputTokens + outputTokens) / run.journal.run.settings.maxTokens,
      (costUsd ?? 0) / run.journal.run.settings.maxCostUsd,
    );
    expect(share).toBeLessThanOrEqual(1);
    expect(share).toBeGreaterThan(0.9);
  });

  test("make calls take turns when only one fits at a time", async () => {
    const run = await startScriptedRun(() => call("finish"), {}, { maxTokens: 20_000 });
    await Promise.all(["a", "b", "c"].map((task) => run.talk({ task })));
    const turns = run.journal.events.map(({ type }) => type).filter((type) => type.startsWith("turn."));
    expect(turns).toEqual([1, 2, 3].flatMap(() => ["turn.asked", "turn.answered"]));
  });

  test("stop before any spend, and can be raised on resume", async () => {
    const run = await startScriptedRun(() => call("finish"), {}, { maxTokens: 100 });
    await expect(run.talk()).rejects.toMatchObject({ code: "cap_reached" });
    expect(run.model.requests).toEqual([]);
    expect((await run.resume({ maxTokens: 50_000 }).talk()).kind).toBe("done");
  });

  test("still count the priced turns when another role has no price", async () => {
    const env = { ...PRICED, WORKERWRIGHT_JUDGE_MODEL: "local/unpriced" };
    const run = await startScriptedRun(greedy, env, { maxCostUsd: 0.3 });
    await run.talk({ role: "judge", maxSteps: 1 });
    await expect(run.talk()).rejects.toMatchObject({ code: "cap_reached" });
    expect(run.journal.run.usage.costUsd).toBeNull();
  });
});

describe("usage", () => {
  test("counts cached tokens at the user's price", async () => {
    const usage = { input: 1_000, output: 100, cached: 600 };
    const run = await startScriptedRun(() => ({ ...call("finish"), usage }), PRICED);
    await run.talk();
    expect(run.journal.run.usage).toMatchObject({ cachedTokens: 600, costUsd: 0.0021, estimated: false });
  });

  test.each([null, { input: 0, output: 0 }])("is estimated when the server gives %j", async (usage) => {
    const run = await startScriptedRun(() => ({ ...call("finish"), usage }), PRICED);
    await run.talk();
    const { inputTokens, outputTokens, costUsd, estimated } = run.journal.run.usage;
    expect(estimated).toBe(true);
    expect(Math.min(inputTokens, outputTokens, costUsd ?? 0)).toBeGreaterThan(0);
  });

  test("has no cost on a local server, whatever its model is called", async () => {
    const run = await startScriptedRun(() => call("finish"), { WORKERWRIGHT_MODEL: "openai/gpt-5" });
    await run.talk();
    expect([run.model.requests[0]?.body.model, run.journal.run.usage.costUsd]).toEqual(["gpt-5", null]);
  });

  test("refuses a price that it cannot read", async () => {
    const run = await startScriptedRun(() => call("finish"), { WORKERWRIGHT_PRICES: "local/scripted=cheap" });
    await expect(run.talk()).rejects.toMatchObject({ kind: "input", code: "setting_invalid" });
  });
});
