import type { ModelRouterLanguageModel } from "@mastra/core/llm";
import { z } from "zod";
import { nestsTooDeep, parseJson } from "../../domain/json.ts";
import type { ToolCall } from "../../domain/turn.ts";
import { answerOf, withoutReasoning } from "../answer.ts";
import type { EchoPart, ProviderData, SourceAnswer, Tokens } from "../types.ts";

type Stream = Awaited<ReturnType<ModelRouterLanguageModel["doStream"]>>["stream"];

/** The router passes on each provider's own version of the AI SDK's types, whatever it declares. */
const finishReasonSchema = z.union([
  z.string().transform((unified) => ({ unified, raw: undefined })),
  z.object({ unified: z.string(), raw: z.string().nullish() }),
]);
const count = z.number().nonnegative().catch(0);
const usageSchema = z.union([
  z
    .object({
      inputTokens: z.object({ total: count, cacheRead: count, cacheWrite: count }),
      outputTokens: z.object({ total: count }),
    })
    .transform(({ inputTokens: { total, ...cache }, outputTokens }) => ({
      input: total,
      output: outputTokens.total,
      ...cache,
    })),
  z.object({ inputTokens: count, outputTokens: count, cachedInputTokens: count }).transform((usage) => ({
    input: usage.inputTokens,
    output: usage.outputTokens,
    cacheRead: usage.cachedInputTokens,
    cacheWrite: 0,
  })),
]);

const rawCallsSchema = z.object({
  response: z.object({
    body: z.object({
      choices: z.array(z.object({ message: z.object({ tool_calls: z.array(z.record(z.string(), z.json())) }) })),
    }),
  }),
});

/**
 * What a compatible server added to each tool call, in the form that sends it back. The SDK drops such fields, and
 * Gemini refuses a call that returns without its signature.
 */
export function extraFieldsOfCalls(result: unknown): (ProviderData | undefined)[] {
  const calls = rawCallsSchema.safeParse(result).data?.response.body.choices[0]?.message.tool_calls ?? [];
  return calls.map(({ id, index, type, function: called, ...extra }) => {
    const fields = Object.entries(extra).filter(([, value]) => value !== null);
    return fields.length > 0 ? { openaiCompatible: Object.fromEntries(fields) } : undefined;
  });
}

export async function readResponse(
  stream: Stream,
  spec: string,
  extraFields: (ProviderData | undefined)[],
): Promise<SourceAnswer> {
  const parts: EchoPart[] = [];
  const toolCalls: ToolCall[] = [];
  const open = new Map<string, Extract<EchoPart, { text: string }>>();
  for await (const chunk of stream) {
    switch (chunk.type) {
      case "error":
        throw chunk.error;
      case "text-start":
      case "reasoning-start":
      case "text-delta":
      case "reasoning-delta":
      case "text-end":
      case "reasoning-end": {
        const type = chunk.type.startsWith("text") ? "text" : "reasoning";
        const part = open.get(type + chunk.id) ?? { type, text: "" };
        if (!open.has(type + chunk.id)) parts.push(part);
        open.set(type + chunk.id, part);
        if ("delta" in chunk) part.text += chunk.delta;
        part.metadata = merged(part.metadata, chunk.providerMetadata);
        break;
      }
      case "tool-call":
        parts.push({
          type: "tool-call",
          id: chunk.toolCallId,
          metadata: extraFields[toolCalls.length] ?? chunk.providerMetadata,
        });
        toolCalls.push({ name: chunk.toolName, input: parseArguments(chunk.input) });
        break;
      case "finish": {
        const reason = finishReasonSchema.parse(chunk.finishReason ?? "unknown");
        return { reply: replyOf(spec, parts, toolCalls, reason), tokens: tokensOf(chunk.usage) };
      }
    }
  }
  throw new Error("The reply broke off before its end.");
}

function replyOf(spec: string, all: EchoPart[], toolCalls: ToolCall[], reason: z.output<typeof finishReasonSchema>) {
  const parts = all
    .map((part) => (part.type === "text" ? { ...part, text: withoutReasoning(part.text) } : part))
    .filter((part) => part.type !== "text" || part.text !== "");
  const text = parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n");
  // A filter or a fault at the provider stops an answer as abruptly as the limit does.
  const stoppedShort = ["content-filter", "error"].includes(reason.unified) || reason.raw === "error";
  const cutOff = reason.unified === "length" || (stoppedShort && toolCalls.length > 0);
  return { ...answerOf({ text, toolCalls }), ...(cutOff ? { cutOff } : {}), echo: { model: spec, parts } };
}

/** Arguments that are not whole JSON stay as text, for the tool's check to refuse. */
function parseArguments(text: string): unknown {
  if (text.trim() === "") return {};
  const input = parseJson(text);
  return input === undefined || nestsTooDeep(input) ? text : input;
}

/** A server that counts nothing says zero, or nothing at all. Neither is true. */
function tokensOf(usage: unknown): Tokens | undefined {
  const tokens = usageSchema.safeParse(usage).data;
  if (!tokens?.input || !tokens.output) return undefined;
  return { ...tokens, input: Math.max(tokens.input, tokens.cacheRead + tokens.cacheWrite) };
}

function merged(before: ProviderData | undefined, added: ProviderData | undefined): ProviderData | undefined {
  if (!before || !added) return before ?? added;
  const providers = Object.keys({ ...before, ...added });
  return Object.fromEntries(providers.map((name) => [name, { ...before[name], ...added[name] }]));
}
