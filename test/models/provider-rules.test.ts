import { hash } from "node:crypto";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { agentTool } from "../../src/agents/types.ts";
import { anthropicEvents, eventStream } from "../support/anthropic-stream.ts";
import { type Received, type Served, startLoopbackServer } from "../support/loopback-server.ts";
import { startModelRun, startScriptedRun } from "../support/model-run.ts";
import { call } from "../support/scripted-model.ts";

const refusal = (status: number, message: string): Served => ({ status, body: { error: { message } } });

async function serverWith(serve: (request: Received) => Served) {
  const server = await startLoopbackServer(serve);
  onTestFinished(server.close);
  return server;
}

describe("a stand-in for Anthropic that binds each thinking block to all that came before it", () => {
  type Message = { role: string; content: { type: string; signature?: string }[] };

  const signatureOf = ({ system, tools }: Received["body"], before: Message[]): string =>
    hash(
      "sha256",
      JSON.stringify([system, tools, before], (key, value) => (key === "cache_control" ? undefined : value)),
    );

  /** The model checks four times and finishes. The key is refused once at each turn in `stops`. */
  async function startBuilder(stops: number[]) {
    const outcomes: string[] = [];
    const server = await serverWith(({ body }) => {
      const messages = body.messages as Message[];
      const turn = (messages.length + 1) / 2;
      const thoughts = messages.flatMap(({ content }, index) =>
        content.filter(({ type }) => type === "thinking").map(({ signature }) => ({ signature, index })),
      );
      const stale = thoughts.find(({ signature, index }) => signature !== signatureOf(body, messages.slice(0, index)));
      if (stale) {
        outcomes.push(`${turn} refused`);
        const why = "Invalid `signature` in `thinking` block. The block is bound to a different conversation.";
        return refusal(400, `messages.${stale.index}.content.0: ${why}`);
      }
      if (turn === stops[0] && stops.shift()) return refusal(401, "Stopped by the test.");
      outcomes.push(`${turn} with ${thoughts.length} thoughts`);
      const reply = { signature: signatureOf(body, messages), id: `toolu_${turn}` };
      return eventStream(anthropicEvents("check", { last: turn === 5 }, reply));
    });
    let checks = 0;
    const check = agentTool({
      name: "check",
      description: "Says something new each time.",
      input: z.object({ last: z.boolean() }),
      run: ({ last }) => ({ verdict: "ok", text: `Passed in ${++checks} ms.`, done: last }),
    });
    const run = startModelRun({
      WORKERWRIGHT_MODEL: "anthropic/claude-sonnet-4-6",
      ANTHROPIC_API_KEY: "provider-key-0123456789",
      ANTHROPIC_BASE_URL: `${server.url}/v1`,
    });
    await expect(run.talk({ tools: [check] })).rejects.toMatchObject({ code: "model_key_refused" });
    outcomes.length = 0;
    return { run, outcomes, tools: [check] };
  }

  test("lets a builder resume with all its thinking, though its tools now say other things", async () => {
    const { run, outcomes, tools } = await startBuilder([3, 5]);
    const again = run.resume();
    await expect(again.talk({ tools })).rejects.toMatchObject({ code: "model_key_refused" });
    expect((await again.resume().talk({ tools })).kind).toBe("done");
    expect(outcomes).toEqual(["3 with 2 thoughts", "4 with 3 thoughts", "5 with 4 thoughts"]);
  });

  test("refuses a changed prompt once, and then takes only the thinking that came after it", async () => {
    const { run, outcomes, tools } = await startBuilder([3, 5]);
    const hinted = { tools, prompt: "Write the recipe list. A hint: sort it." };
    const again = run.resume();
    await expect(again.talk(hinted)).rejects.toMatchObject({ code: "model_key_refused" });
    expect((await again.resume().talk(hinted)).kind).toBe("done");
    expect(outcomes).toEqual(["3 refused", "3 with 0 thoughts", "4 with 1 thoughts", "5 with 2 thoughts"]);
  });
});

test("a refusal of thinking that dropping it does not mend stops the run", async () => {
  const run = await startScriptedRun(() => refusal(400, "Invalid `signature` in `thinking` block"));
  await expect(run.talk()).rejects.toMatchObject({ code: "model_request_refused" });
  expect(run.model.requests).toHaveLength(2);
});

test("a compatible server gets back what it added to a tool call, after a resume too", async () => {
  const added = { extra_content: { google: { thought_signature: "signed" } }, route: "west" };
  const save = { name: "save", arguments: JSON.stringify({ path: "a.js", content: "" }) };
  // Of calls made together, Gemini signs only the first.
  const saves = [
    { id: "a", type: "function", function: save, ...added },
    { id: "b", type: "function", function: save },
  ];
  const answer = (tool_calls: object[]): Served => ({
    status: 200,
    body: { choices: [{ message: { role: "assistant", tool_calls }, finish_reason: "tool_calls" }] },
  });
  const histories: unknown[] = [];
  const server = await serverWith(({ body }) => {
    const calls = (body.messages as { tool_calls?: Partial<typeof added>[] }[])[2]?.tool_calls;
    if (!calls) return answer(saves);
    if (!calls[0]?.extra_content)
      return refusal(400, "Function call is missing a thought_signature in functionCall parts.");
    if (histories.push(calls) === 1) return refusal(401, "Stopped by the test.");
    return answer([{ id: "c", type: "function", function: { name: "finish", arguments: "{}" } }]);
  });
  const run = startModelRun({ WORKERWRIGHT_MODEL: "local/gemini-3-pro", WORKERWRIGHT_BASE_URL: server.url });
  await expect(run.talk()).rejects.toMatchObject({ code: "model_key_refused" });
  expect((await run.resume().talk()).kind).toBe("done");
  expect(histories).toEqual([saves, saves]);
});

describe("a stand-in for Workers AI that counts the output allowance against its context", () => {
  const startWith = (promptTokens: number) =>
    startScriptedRun(
      ({ body }) => {
        const tokens = promptTokens + Number(body.max_tokens);
        if (tokens <= 32_000) return call("finish");
        const message = `AiError: Ai: The estimated number of input and maximum output tokens (${tokens}) exceeded this model context window limit (32000).`;
        return { status: 413, body: { success: false, errors: [{ code: 5021, message }] } };
      },
      { WORKERWRIGHT_MAX_OUTPUT_TOKENS: "32000" },
    );

  test("is asked for less until the turn fits", async () => {
    const run = await startWith(20_000);
    expect((await run.talk()).kind).toBe("done");
    expect(run.model.requests.map(({ body }) => body.max_tokens)).toEqual([32_000, 16_000, 8_000]);
  });

  test("stops the run when the prompt alone is too long", async () => {
    await expect((await startWith(40_000)).talk()).rejects.toMatchObject({ code: "model_context_exceeded" });
  });
});
