import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { anthropicEvents, eventStream } from "../support/anthropic-stream.ts";
import { type Served, startLoopbackServer } from "../support/loopback-server.ts";
import { scratchFolder, startModelRun } from "../support/model-run.ts";

const KEY = "provider-key-0123456789";
const FILE = { path: "a.js", content: "export {};" };
const REFUSED: Served = { status: 401, body: { error: { message: "Stopped by the test." } } };

/** A scripted stand-in for a provider. Its key and address are in `.env` alone, as a user would set them. */
async function standIn(spec: string, answers: Served[], keyName?: string) {
  const server = await startLoopbackServer(() => answers.shift() ?? REFUSED);
  onTestFinished(server.close);
  const prefix = spec.split("/")[0]?.toUpperCase().replaceAll("-", "_");
  const cwd = scratchFolder();
  writeFileSync(join(cwd, ".env"), `${keyName ?? `${prefix}_API_KEY`}=${KEY}\n${prefix}_BASE_URL=${server.url}/v1\n`);
  return { run: startModelRun({ WORKERWRIGHT_MODEL: spec, WORKERWRIGHT_RETRY_DELAY_MS: "1" }, {}, cwd), server };
}

/** Stops after the first answer and resumes, so the last request is built from the log alone. */
async function resumed(spec: string, first: Served, last: Served, keyName?: string) {
  const { run, server } = await standIn(spec, [first, REFUSED, last], keyName);
  await expect(run.talk()).rejects.toMatchObject({ code: "model_key_refused" });
  const again = run.resume();
  expect((await again.talk()).kind).toBe("done");
  expect(again.saved).toEqual([FILE]);
  const [opening, live, rebuilt] = server.received;
  expect(rebuilt?.body).toEqual(live?.body);
  return { opening, rebuilt: rebuilt?.body, usage: again.events("turn.answered")[0]?.usage };
}

async function expectCutOff(spec: string, cut: Served, last: Served) {
  const { run } = await standIn(spec, [cut, last]);
  expect((await run.talk()).kind).toBe("done");
  expect(run.events("tool.called").map(({ verdict }) => verdict)).toEqual(["cut_off", "ok"]);
}

describe("OpenAI's Responses API", () => {
  const spec = "openai/gpt-5";
  const reply = (name: string, input: unknown, rest = {}): Served => ({
    status: 200,
    body: {
      id: "resp_1",
      created_at: 0,
      model: "gpt-5",
      output: [
        { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" },
        { type: "function_call", id: "fc_1", call_id: "call_1", name, arguments: JSON.stringify(input) },
      ],
      usage: { input_tokens: 1_000, output_tokens: 100, input_tokens_details: { cached_tokens: 400 } },
      ...rest,
    },
  });

  test("stores nothing, is not strict, and gets its reasoning back", async () => {
    const { opening, rebuilt, usage } = await resumed(spec, reply("save", FILE), reply("finish", {}));
    expect(opening).toMatchObject({
      path: "/v1/responses",
      headers: { authorization: `Bearer ${KEY}` },
      body: {
        store: false,
        include: ["reasoning.encrypted_content"],
        max_output_tokens: 32_000,
        tools: [{ name: "save", strict: false }, { name: "finish" }],
      },
    });
    expect(opening?.headers).not.toHaveProperty("x-workerwright-turn");
    expect(rebuilt?.input).toMatchObject([
      { content: "You write files." },
      { role: "user" },
      { type: "reasoning", encrypted_content: "sealed" },
      { type: "function_call", call_id: "call_1", arguments: JSON.stringify(FILE) },
      { type: "function_call_output", call_id: "call_1", output: "Saved a.js." },
    ]);
    expect(usage).toMatchObject({ inputTokens: 1_000, outputTokens: 100, cachedTokens: 400, estimated: false });
    expect(usage?.costUsd).toBeCloseTo((600 * 1.25 + 400 * 0.125 + 100 * 10) / 1e6, 9);
  });

  test("an incomplete response is cut off", () =>
    expectCutOff(
      spec,
      reply("save", FILE, { incomplete_details: { reason: "max_output_tokens" } }),
      reply("finish", {}),
    ));
});

describe("Anthropic's Messages API", () => {
  const spec = "anthropic/claude-sonnet-4-6";
  const finish = eventStream(anthropicEvents("finish", {}));

  test("streams, marks what to cache, and gets its signed thinking back", async () => {
    const { opening, rebuilt, usage } = await resumed(spec, eventStream(anthropicEvents("save", FILE)), finish);
    const cache_control = { type: "ephemeral" };
    expect(opening).toMatchObject({
      path: "/v1/messages",
      headers: { "x-api-key": KEY },
      body: { stream: true, max_tokens: 32_000, system: [{ text: "You write files.", cache_control }] },
    });
    expect(rebuilt?.messages).toMatchObject([
      { role: "user" },
      {
        content: [
          { type: "thinking", thinking: "One file.", signature: "signed" },
          { type: "tool_use", id: "toolu_1", input: FILE },
        ],
      },
      { content: [{ type: "tool_result", tool_use_id: "toolu_1", cache_control }] },
    ]);
    expect(usage).toMatchObject({ inputTokens: 1_000, outputTokens: 50, cachedTokens: 700 });
    expect(usage?.costUsd).toBeCloseTo((100 * 3 + 700 * 0.3 + 200 * 3.75 + 50 * 15) / 1e6, 9);
  });

  test("marks the end of what every task's prompt shares", async () => {
    const { run, server } = await standIn(spec, [finish]);
    await run.talk({ prompt: "Recipes.\n\n# In detail\n\nThe list." });
    expect(server.received[0]?.body.messages).toMatchObject([
      {
        content: [{ text: "Recipes.\n", cache_control: { type: "ephemeral" } }, { text: "\n# In detail\n\nThe list." }],
      },
    ]);
  });

  test("max_tokens is cut off", () =>
    expectCutOff(spec, eventStream(anthropicEvents("save", FILE, { stop_reason: "max_tokens" })), finish));

  test("a stream that fails or breaks off is asked again, and its calls never run", async () => {
    const half = anthropicEvents("save", FILE).slice(0, -2);
    const overloaded = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
    const { run } = await standIn(spec, [eventStream([...half, overloaded]), eventStream(half), finish]);
    expect((await run.talk()).kind).toBe("done");
    expect([run.saved, run.journal.run.usage.turns]).toEqual([[], 1]);
  });
});

describe("Gemini's API", () => {
  const spec = "google/gemini-3-flash-preview";
  const reply = (name: string, args: unknown, finishReason = "STOP"): Served => ({
    status: 200,
    body: {
      candidates: [
        {
          content: { role: "model", parts: [{ functionCall: { name, args }, thoughtSignature: "signed" }] },
          finishReason,
        },
      ],
      usageMetadata: { promptTokenCount: 1_000, candidatesTokenCount: 30, thoughtsTokenCount: 70 },
    },
  });

  test("keeps free-form objects, and gets its thought signature back", async () => {
    const { opening, rebuilt, usage } = await resumed(spec, reply("save", FILE), reply("finish", {}), "GEMINI_API_KEY");
    const parametersJsonSchema = { properties: { extra: { type: "object", additionalProperties: true } } };
    expect(opening).toMatchObject({
      path: "/v1/models/gemini-3-flash-preview:generateContent",
      headers: { "x-goog-api-key": KEY },
      body: { tools: [{ functionDeclarations: [{ name: "save", parametersJsonSchema }, { name: "finish" }] }] },
    });
    expect(JSON.stringify(opening?.body)).not.toContain("$ref");
    expect(rebuilt?.contents).toMatchObject([
      { role: "user" },
      { role: "model", parts: [{ functionCall: { name: "save", args: FILE }, thoughtSignature: "signed" }] },
      { parts: [{ functionResponse: { name: "save" } }] },
    ]);
    expect(usage).toMatchObject({ inputTokens: 1_000, outputTokens: 100 });
  });

  test("MAX_TOKENS is cut off", () => expectCutOff(spec, reply("save", FILE, "MAX_TOKENS"), reply("finish", {})));

  test("a malformed call is asked for again", async () => {
    const malformed = { status: 200, body: { candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] } };
    const { run } = await standIn(spec, [malformed, reply("finish", {})]);
    expect((await run.talk()).kind).toBe("done");
  });
});

describe("providers that speak Chat Completions", () => {
  const reply = (name: string, input: unknown, rest = {}): Served => {
    const tool_calls = [{ id: "call_1", type: "function", function: { name, arguments: JSON.stringify(input) } }];
    const message = { role: "assistant", content: null, tool_calls, ...rest };
    const usage = { prompt_tokens: 1_000, completion_tokens: 100, total_tokens: 1_100 };
    return { status: 200, body: { id: "1", choices: [{ index: 0, message, finish_reason: "tool_calls" }], usage } };
  };

  test("OpenRouter gets its reasoning details back", async () => {
    const reasoning_details = [{ type: "reasoning.encrypted", data: "sealed" }];
    const first = reply("save", FILE, { reasoning_details });
    const { rebuilt, usage } = await resumed("openrouter/anthropic/claude-sonnet-4.5", first, reply("finish", {}));
    expect(rebuilt).toMatchObject({
      model: "anthropic/claude-sonnet-4.5",
      messages: [{ content: [{ cache_control: { type: "ephemeral" } }] }, {}, { reasoning_details }, { role: "tool" }],
    });
    expect(usage?.costUsd).toBeGreaterThan(0);
  });

  test("OpenRouter's error inside a 200 is read as that error", async () => {
    const body = { error: { code: 402, message: "Buy more." } };
    const { run } = await standIn("openrouter/openai/gpt-5", [{ status: 200, body }]);
    await expect(run.talk()).rejects.toMatchObject({ code: "model_no_credit" });
  });

  test("Workers AI gets only strings as content", async () => {
    const spec = "cloudflare-workers-ai/@cf/openai/gpt-oss-120b";
    const { rebuilt } = await resumed(spec, reply("save", FILE), reply("finish", {}), "CLOUDFLARE_API_KEY");
    const contents = ["You write files.", "Write the recipe list.", "", "Saved a.js."];
    expect(rebuilt?.messages).toMatchObject(contents.map((content) => ({ content })));
  });
});
