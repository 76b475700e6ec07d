import type { Answer, Role, ToolDescription } from "../../src/domain/turn.ts";
import { type Received, type Served, startLoopbackServer } from "./loopback-server.ts";

type WireMessage = { role: "system" | "user" | "assistant" | "tool"; content: string | null };
type WireTool = { function: { name: string; description: string; parameters: Record<string, unknown> } };

export type ScriptedRequest = Received & {
  key: string;
  role: Role;
  task: string;
  attempt: number;
  /** From 1. */
  step: number;
  instructions: string;
  prompt: string;
  /** What the tools said to the last answer's calls, in order. */
  results: string[];
  messages: WireMessage[];
  tools: ToolDescription[];
};

/** A call's `input` that is a string is sent as the raw arguments. `usage: null` leaves usage out. */
export type ScriptedAnswer = Answer & {
  finishReason?: string;
  usage?: { input: number; output: number; cached?: number } | null;
};

export type Script = (request: ScriptedRequest) => ScriptedAnswer | Served | Promise<ScriptedAnswer | Served>;

export type ScriptedModel = {
  url: string;
  /** The settings that point every role at this server. */
  env: Record<string, string>;
  requests: ScriptedRequest[];
  close(): Promise<void>;
};

export const SCRIPTED_SPEC = "local/scripted";
export const SCRIPTED_KEY = "scripted-key-0123456789abcdef";

export const call = (name: string, input: unknown = {}): ScriptedAnswer => ({ toolCalls: [{ name, input }] });

/** An OpenAI-compatible server on loopback whose answers come from a test's script. No model is behind it. */
export async function startScriptedModel(script: Script): Promise<ScriptedModel> {
  const requests: ScriptedRequest[] = [];
  const server = await startLoopbackServer(async (received) => {
    const request = readRequest(received);
    requests.push(request);
    const answer = await script(request);
    return "status" in answer || "hangUp" in answer ? answer : { status: 200, body: completion(request, answer) };
  });
  const url = `${server.url}/v1`;
  const env = {
    WORKERWRIGHT_MODEL: SCRIPTED_SPEC,
    WORKERWRIGHT_BASE_URL: url,
    WORKERWRIGHT_API_KEY: SCRIPTED_KEY,
    WORKERWRIGHT_RETRY_DELAY_MS: "1",
  };
  return { url, env, requests, close: server.close };
}

function readRequest(received: Received): ScriptedRequest {
  const key = decodeURI(String(received.headers["x-workerwright-turn"]));
  const [role, ...place] = key.split("/");
  const messages = received.body.messages as WireMessage[];
  // A message with pictures is a list of parts.
  const firstOf = (speaker: string): string => {
    const content: unknown = messages.find((message) => message.role === speaker)?.content ?? "";
    return Array.isArray(content) ? content[0].text : content;
  };
  const sinceAnswer = messages.slice(messages.findLastIndex((message) => message.role === "assistant") + 1);
  const latest = sinceAnswer.filter((message) => message.role === "tool");
  return {
    ...received,
    key,
    role: role as Role,
    task: place.slice(0, -2).join("/"),
    attempt: Number(place.at(-2)),
    step: Number(place.at(-1)),
    instructions: firstOf("system"),
    prompt: firstOf("user"),
    results: latest.map((message) => message.content ?? ""),
    messages,
    tools: ((received.body.tools ?? []) as WireTool[]).map(({ function: { name, description, parameters } }) => ({
      name,
      description,
      inputSchema: parameters,
    })),
  };
}

function completion(request: ScriptedRequest, answer: ScriptedAnswer): unknown {
  const calls = answer.toolCalls?.map(({ name, input }, index) => ({
    id: `call_${request.step}_${index}`,
    type: "function",
    function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) },
  }));
  const message = { role: "assistant", content: answer.text ?? null, tool_calls: calls };
  const tokensIn = (value: unknown) => Math.ceil(JSON.stringify(value).length / 4);
  const { usage = { input: tokensIn(request.body), output: tokensIn(message) } } = answer;
  return {
    id: "scripted",
    object: "chat.completion",
    created: 0,
    model: "scripted",
    choices: [{ index: 0, message, finish_reason: answer.finishReason ?? (calls ? "tool_calls" : "stop") }],
    usage: usage && {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      total_tokens: usage.input + usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached ?? 0 },
    },
  };
}
