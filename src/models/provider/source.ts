import { picturesIn } from "../../domain/picture.ts";
import type { Settings } from "../../domain/settings.ts";
import { estimateTokens, MIN_OUTPUT_TOKENS } from "../../rules/spend.ts";
import { redactorFor } from "../../store/log/redact.ts";
import { numberSetting } from "../number-setting.ts";
import { inWords, textOf } from "../turn-text.ts";
import type { Source, SourceAnswer, TurnRequest } from "../types.ts";
import { pause } from "../wait.ts";
import { faultOfCall, type ProviderFault, unavailable } from "./faults.ts";
import { withoutFetchTimeouts } from "./patience.ts";
import { type BytesOf, callOptions, type OutputLimit } from "./request.ts";
import { extraFieldsOfCalls, readResponse } from "./response.ts";
import { routeFor, SERVER } from "./route.ts";

const RETRIES = 4;
const LONGEST_WAIT_MS = 90_000;
const LONGEST_MESSAGE = 600;

export function providerSource(spec: string, settings: Settings, signal: AbortSignal, bytesOf: BytesOf): Source {
  const route = routeFor(spec, settings);
  const local = route.provider === SERVER;
  const timeoutMs = numberSetting(settings, "WORKERWRIGHT_MODEL_TIMEOUT_MS", 1) ?? (local ? 60 : 20) * 60_000;
  const firstWaitMs = numberSetting(settings, "WORKERWRIGHT_RETRY_DELAY_MS", 0) ?? 1_000;
  const redact = redactorFor(settings);
  let field: OutputLimit["field"] = "usual";
  let isBlind = route.isBlind ?? false;

  async function call(request: TurnRequest, limit: OutputLimit): Promise<SourceAnswer | ProviderFault> {
    const deadline = AbortSignal.timeout(timeoutMs);
    const options = {
      ...callOptions(route, request, limit, bytesOf),
      abortSignal: AbortSignal.any([signal, deadline]),
    };
    try {
      // Anthropic asks that long replies be streamed. Elsewhere a whole reply is the form that every server gets right.
      const send = route.provider === "anthropic" ? "doStream" : "doGenerate";
      const result = await withoutFetchTimeouts(() => route.model[send](options));
      const answer = await readResponse(result.stream, spec, local ? extraFieldsOfCalls(result) : []);
      return (local && droppedPrompt(request, answer)) || answer;
    } catch (error) {
      signal.throwIfAborted();
      if (!deadline.aborted) return faultOfCall(error);
      // Not retried: the provider may bill for it, and would most likely be as slow again.
      return { code: "model_timed_out", message: `no answer in ${timeoutMs / 1_000} s`, passing: false };
    }
  }

  /** Rate limits are mostly counted by the minute, so those waits add up to one. */
  const backOff = ({ code }: ProviderFault, retries: number): number =>
    firstWaitMs * (code === "model_rate_limited" ? 4 : 1) * 2 ** retries * (1 + Math.random() / 4);

  const source: Source = {
    price: route.price,
    maxOutputTokens: numberSetting(settings, "WORKERWRIGHT_MAX_OUTPUT_TOKENS", 1) ?? (local ? 16_000 : 32_000),
    unmetered: false,
    async ask(request, allowance) {
      const limit: OutputLimit = { field, tokens: allowance };
      let afresh = false;
      let blind = isBlind;
      const hasPictures = picturesIn(request.messages).length > 0;
      for (let retries = 0; ; ) {
        const shown = blind ? inWords(request) : request;
        const outcome = await call(afresh ? withoutEchoes(shown) : shown, limit);
        if ("reply" in outcome) {
          // What had to be found out about the model is kept for its later turns.
          field = limit.field;
          if (limit.tokens < allowance) source.maxOutputTokens = limit.tokens;
          if (afresh && outcome.reply.echo) outcome.reply.echo.afresh = true;
          isBlind ||= blind;
          return { ...outcome, blind };
        }
        const waitMs = outcome.retryAfterMs ?? backOff(outcome, retries);
        if (outcome.cause === "bad_call") return { reply: { cutOff: true }, unseenTokens: limit.tokens };
        if (outcome.cause === "output_field" && limit.field === "usual") limit.field = "max_completion_tokens";
        else if (outcome.cause === "stale_thinking" && !afresh) afresh = true;
        else if (outcome.cause === "output_limit" && limit.tokens >= 2 * MIN_OUTPUT_TOKENS) limit.tokens >>= 1;
        else if (hasPictures && !blind && mayBePictures(outcome)) blind = true;
        else if (outcome.passing && retries++ < RETRIES && waitMs <= LONGEST_WAIT_MS) await pause(waitMs, signal);
        else throw unavailable(route, { ...outcome, message: redact(outcome.message).slice(0, LONGEST_MESSAGE) });
      }
    },
  };
  return source;
}

/** No server says in a common way that it cannot see. If the turn goes through without its pictures, that was why. */
const mayBePictures = ({ code, message }: ProviderFault): boolean =>
  code === "model_request_refused" || /image|multi-?modal|\bvision\b/i.test(message);

/** A hint or an upgrade changes a resumed prompt, which voids every signed thought after it. */
const withoutEchoes = (request: TurnRequest): TurnRequest => ({
  ...request,
  messages: request.messages.map((message) =>
    message.role === "assistant" ? { ...message, echo: undefined } : message,
  ),
});

/**
 * Ollama cuts a prompt down to its context and answers as if all were well. The sign is a count that stops just at a
 * usual context size, far short of what was sent.
 */
function droppedPrompt(request: TurnRequest, { tokens }: SourceAnswer): ProviderFault | undefined {
  const read = tokens?.input ?? 0;
  const context = 2 ** Math.ceil(Math.log2(read));
  const sent = estimateTokens(textOf(request));
  if (read < 2_000 || context - read > 2 || sent < read * 1.3) return undefined;
  const message = `the server read only ${read} tokens of a prompt of about ${sent}`;
  return { code: "model_context_exceeded", message, passing: false };
}
