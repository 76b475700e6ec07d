import { createHash } from "node:crypto";
import type { ModelRouterLanguageModel } from "@mastra/core/llm";
import type { BlobRef } from "../../domain/blob-ref.ts";
import { isObject } from "../../domain/json.ts";
import { PICTURE_TYPE, type Picture } from "../../domain/picture.ts";
import { DETAIL_HEADING } from "../../domain/prompt.ts";
import type { ToolDescription } from "../../domain/turn.ts";
import type { EchoPart, ProviderData, Reply, TurnRequest } from "../types.ts";
import { type Route, SERVER } from "./route.ts";

export type CallOptions = Parameters<ModelRouterLanguageModel["doGenerate"]>[0];
type PromptMessage = CallOptions["prompt"][number];
type FunctionTool = Extract<NonNullable<CallOptions["tools"]>[number], { type: "function" }>;
type UserPart = Extract<PromptMessage, { role: "user" }>["content"][number];
type AssistantPart = Extract<PromptMessage, { role: "assistant" }>["content"][number];

/** Tells a server given by base URL which turn it is answering, for its own logs. */
const TURN_HEADER = "x-workerwright-turn";

const CACHE_BREAKPOINT: ProviderData = { anthropic: { cacheControl: { type: "ephemeral" } } };

export type OutputLimit = { tokens: number; field: "usual" | "max_completion_tokens" };

export type BytesOf = (blob: BlobRef) => Uint8Array;

export function callOptions(route: Route, request: TurnRequest, limit: OutputLimit, bytesOf: BytesOf): CallOptions {
  const prompt = promptOf(request, route.spec, bytesOf);
  // Anthropic caches only up to a marked block: the role's opening, what all tasks share, and the conversation so far.
  if (/claude|anthropic/.test(route.spec) && route.provider !== SERVER) {
    for (const message of [prompt[0], prompt.at(-1)]) if (message) message.providerOptions = CACHE_BREAKPOINT;
    markSharedPart(prompt[1]);
  }
  // Several Workers AI models refuse the null content that OpenAI's format gives an answer of tool calls alone.
  if (route.spec.includes("@cf/")) {
    for (const message of prompt) {
      const silent = message.role === "assistant" && !message.content.some((part) => part.type === "text");
      if (silent) message.providerOptions = { openaiCompatible: { content: "" } };
    }
  }
  const renamed = limit.field === "max_completion_tokens" && route.provider === SERVER;
  return {
    prompt,
    tools: request.tools.length > 0 ? request.tools.map((tool) => toolFor(route.provider, tool)) : undefined,
    maxOutputTokens: renamed ? undefined : limit.tokens,
    headers: route.provider === SERVER ? { [TURN_HEADER]: encodeURI(request.key) } : {},
    providerOptions: {
      // With nothing stored at OpenAI, its reasoning comes back encrypted, and the log alone can resume a conversation.
      openai: { store: false },
      [SERVER]: renamed ? { max_completion_tokens: limit.tokens } : {},
    },
  };
}

function markSharedPart(first: PromptMessage | undefined): void {
  if (first?.role !== "user" || first.content[0]?.type !== "text") return;
  const { text } = first.content[0];
  const end = text.indexOf(`\n${DETAIL_HEADING}\n`);
  if (end <= 0) return;
  first.content = [
    { type: "text", text: text.slice(0, end), providerOptions: CACHE_BREAKPOINT },
    { type: "text", text: text.slice(end) },
    ...first.content.slice(1),
  ];
}

function toolFor(provider: string, { name, description, inputSchema }: ToolDescription): FunctionTool {
  const tool = { type: "function" as const, name, description, inputSchema };
  // OpenAI's Responses API is strict unless told otherwise, and strict mode has no optional field or free-form object.
  if (provider === "openai") return Object.assign(tool, { strict: false });
  if (provider !== "google") return tool;
  // Gemini takes free-form objects only in `parametersJsonSchema`, and the AI SDK uses that field only for a schema
  // that refers to itself. So the SDK is shown such a schema, and the real one is what gets serialised.
  const self = { $ref: "#/$defs/self" };
  const shown: Record<string, unknown> = { ...self, $defs: { self }, toJSON: () => inputSchema };
  return { ...tool, inputSchema: shown };
}

const pictureParts = (pictures: readonly Picture[], bytesOf: BytesOf): UserPart[] =>
  pictures.flatMap(({ name, blob }): UserPart[] => [
    { type: "text", text: `Picture: ${name}` },
    { type: "file", mediaType: PICTURE_TYPE, data: bytesOf(blob) },
  ]);

function promptOf({ instructions, messages }: TurnRequest, spec: string, bytesOf: BytesOf): PromptMessage[] {
  const prompt: PromptMessage[] = [{ role: "system", content: instructions }];
  const echoesFrom = messages.findLastIndex((message) => message.role === "assistant" && message.echo?.afresh);
  let callIds: string[] = [];
  const fromTools: Picture[] = [];
  for (const [index, message] of messages.entries()) {
    if (message.role === "user") {
      const pictures = pictureParts(message.pictures ?? [], bytesOf);
      prompt.push({ role: "user", content: [{ type: "text", text: message.text }, ...pictures] });
    } else if (message.role === "assistant") {
      const content = assistantParts(
        message,
        message.echo?.model === spec && index >= echoesFrom ? message.echo.parts : plainParts(message, index),
      );
      callIds = content.flatMap((part) => (part.type === "tool-call" ? [part.toolCallId] : []));
      prompt.push({ role: "assistant", content });
    } else {
      const result = {
        type: "tool-result" as const,
        toolCallId: callIds.shift() ?? "",
        toolName: wireName(message.name),
        output: { type: "text" as const, value: message.text || "(empty)" },
      };
      const last = prompt.at(-1);
      if (last?.role === "tool") last.content.push(result);
      else prompt.push({ role: "tool", content: [result] });
      // Chat Completions takes no picture in a tool's result, so they follow the last result as a message.
      fromTools.push(...(message.pictures ?? []));
      if (fromTools.length > 0 && messages[index + 1]?.role !== "tool") {
        prompt.push({ role: "user", content: pictureParts(fromTools.splice(0), bytesOf) });
      }
    }
  }
  return prompt;
}

/** For an answer that the relay, a recording or another model gave. Mistral takes only ids of nine letters or digits. */
function plainParts({ text, toolCalls = [] }: Reply, position: number): EchoPart[] {
  const idOf = (call: number) => createHash("sha256").update(`${position}/${call}`).digest("hex").slice(0, 9);
  const calls = toolCalls.map((_, call): EchoPart => ({ type: "tool-call", id: idOf(call) }));
  return text ? [{ type: "text", text }, ...calls] : calls;
}

function assistantParts({ toolCalls = [] }: Reply, parts: EchoPart[]): AssistantPart[] {
  const calls = [...toolCalls];
  return parts.map((part): AssistantPart => {
    const providerOptions = part.metadata;
    if (part.type !== "tool-call") return { type: part.type, text: part.text, providerOptions };
    const call = calls.shift();
    // Providers refuse a history whose arguments are not an object, even when their own model wrote them.
    const input = isObject(call?.input) ? call.input : {};
    return { type: "tool-call", toolCallId: part.id, toolName: wireName(call?.name ?? ""), input, providerOptions };
  });
}

/** Likewise for the name of a tool that a model made up. */
const wireName = (name: string): string => name.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
