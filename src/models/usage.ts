import { picturesIn } from "../domain/picture.ts";
import type { Usage } from "../domain/turn.ts";
import { estimateTokens, mostPictureTokens, mostTokens, pictureTokens, type WorstCase } from "../rules/spend.ts";
import { answerText, inWords, textOf } from "./turn-text.ts";
import type { Reply, Source, SourceAnswer, TurnRequest } from "./types.ts";

const echoText = (reply: Reply): string =>
  JSON.stringify(reply.echo?.parts.filter((part) => part.type === "reasoning" || part.metadata) ?? []);

const estimateInput = (request: TurnRequest): number =>
  estimateTokens(textOf(request)) + pictureTokens(picturesIn(request.messages));

export function worstCaseOf({ price, unmetered }: Source, request: TurnRequest): WorstCase {
  const echoes = request.messages.map((message) => (message.role === "assistant" ? echoText(message) : ""));
  const input = unmetered
    ? estimateInput(request)
    : mostTokens(textOf(request) + echoes.join("")) + mostPictureTokens(picturesIn(request.messages));
  return (output) => {
    // Writing a prompt to the cache costs more than reading it plain at some providers, and less at none.
    const costs = [0, input].map((cacheWrite) => price?.({ input, output, cacheRead: 0, cacheWrite }) ?? 0);
    return { tokens: input + output, costUsd: Math.max(...costs) };
  };
}

export function usageOf({ price }: Source, request: TurnRequest, answer: SourceAnswer): Usage {
  const { reply, tokens: reported, unseenTokens = 0 } = answer;
  const reasoning = reply.echo?.parts.map((part) => (part.type === "reasoning" ? part.text : "")) ?? [];
  const tokens = reported ?? {
    input: estimateInput(answer.blind ? inWords(request) : request),
    output: estimateTokens(reasoning.join("") + answerText(reply)) + unseenTokens,
    cacheRead: 0,
    cacheWrite: 0,
  };
  return {
    inputTokens: tokens.input,
    outputTokens: tokens.output,
    cachedTokens: tokens.cacheRead,
    costUsd: price?.(tokens) ?? null,
    estimated: !reported,
  };
}
