import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { agentTool } from "../../src/agents/types.ts";
import { exportRecording } from "../../src/models/recording.ts";
import { answerTurn, nextTurn } from "../../src/models/relay.ts";
import { IMAGE_FORMATS } from "../../src/rules/scenario/images.ts";
import { keepPicture } from "../../src/store/log/pictures.ts";
import { openHost } from "../../src/surfaces/mcp/host.ts";
import { startLoopbackServer } from "../support/loopback-server.ts";
import { type ModelRun, startModelRun, startScriptedRun } from "../support/model-run.ts";
import { call } from "../support/scripted-model.ts";

const png = IMAGE_FORMATS.get("png")?.(600, (length) => Buffer.alloc(length)) ?? Buffer.alloc(0);
const base64 = png.toString("base64");
const url = `data:image/png;base64,${base64}`;
const pictureIn = ({ journal }: ModelRun) => keepPicture(journal, { name: "Home", text: 'heading "Recipes"', png });

test.each([
  ["openai/gpt-5", { type: "input_image", image_url: url }],
  ["anthropic/claude-sonnet-4-6", { type: "base64", media_type: "image/png", data: base64 }],
  ["google/gemini-3-flash-preview", { mimeType: "image/png", data: base64 }],
  ["openrouter/openai/gpt-5", { type: "image_url", image_url: { url } }],
])("%s is sent a picture in its own format", async (spec, part) => {
  const server = await startLoopbackServer(() => ({ status: 401, body: { error: { message: "Stopped." } } }));
  onTestFinished(server.close);
  const prefix = spec.split("/")[0]?.toUpperCase();
  const env = { [`${prefix}_API_KEY`]: "provider-key-0123456789", [`${prefix}_BASE_URL`]: `${server.url}/v1` };
  const run = startModelRun({ WORKERWRIGHT_MODEL: spec, ...env });
  const talking = run.talk({ prompt: "Shared.\n\n# In detail\n\nOwn.", pictures: [pictureIn(run)] });
  await expect(talking).rejects.toMatchObject({ code: "model_key_refused" });
  expect(JSON.stringify(server.received[0]?.body)).toContain(JSON.stringify(part));
});

test("a tool's pictures follow the last result, and the log holds them as blobs", async () => {
  const twice = { toolCalls: [1, 2].map(() => ({ name: "look", input: {} })) };
  const run = await startScriptedRun(({ step }) => (step === 1 ? twice : { text: "Fine." }));
  const look = () => ({ verdict: "ok", text: "Shown.", pictures: [pictureIn(run)] });
  await run.talk({ tools: [agentTool({ name: "look", description: "Looks.", input: z.object({}), run: look })] });
  const shown = [{ text: "Picture: Home" }, { image_url: { url } }];
  expect(run.model.requests[1]?.messages.slice(3)).toMatchObject([
    { role: "tool" },
    { role: "tool" },
    { role: "user", content: [...shown, ...shown] },
  ]);
  expect(run.events("turn.answered").map(({ pictures }) => pictures)).toEqual([undefined, "seen"]);
  expect(run.journal.text(run.events("turn.asked")[1]?.turn ?? "")).not.toContain(base64);
});

test.each([
  { name: "a server that refuses pictures is asked once", env: {}, requests: 3 },
  { name: "WORKERWRIGHT_PICTURES=0 sends none", env: { WORKERWRIGHT_PICTURES: "0" }, requests: 2 },
])("$name, and the model gets their text", async ({ env, requests }) => {
  const run = await startScriptedRun(({ body, step }) => {
    if (JSON.stringify(body).includes(base64)) return { status: 500, body: { error: "image input is not supported" } };
    return step === 1 ? call("save", { path: "a.js", content: "" }) : call("finish");
  }, env);
  expect((await run.talk({ pictures: [pictureIn(run)] })).kind).toBe("done");
  expect(run.model.requests).toHaveLength(requests);
  expect(run.model.requests.at(-1)?.prompt).toContain('heading "Recipes"');
  expect(run.events("turn.answered").map(({ pictures }) => pictures)).toEqual(["described", "described"]);
  expect(exportRecording(run.settings, run.journal)).toContain('"blind":true');
});

test("the relay gives a file, MCP an image, and the estimate counts the picture", async () => {
  const run = startModelRun({ WORKERWRIGHT_MODEL: "relay" });
  const { settings, journal } = run;
  const tokensOf = async (task: string, pictures: ReturnType<typeof pictureIn>[], read = async () => {}) => {
    const talking = run.talk({ task, pictures });
    const turn = await nextTurn(settings, journal.id, { waitMs: 300_000 });
    await read();
    answerTurn(settings, journal.id, turn?.key ?? "", call("finish"));
    await talking;
    return run.events("turn.answered").at(-1)?.usage.inputTokens ?? 0;
  };
  const host = openHost({ settings });
  onTestFinished(host.close);
  const withPicture = await tokensOf("one", [pictureIn(run)], async () => {
    const result = await host.call("turn_next", { runId: journal.id }, run.controller.signal);
    expect(result.content.at(-1)).toEqual({ type: "image", mimeType: "image/png", data: base64 });
    const { turn } = result.structuredContent as { turn: { messages: { pictures: { file: string }[] }[] } };
    expect(readFileSync(turn.messages[0]?.pictures[0]?.file ?? "")).toEqual(png);
  });
  expect(withPicture - (await tokensOf("two", []))).toBe(Math.ceil((64 * 48) / 750));
});
