import { z } from "zod";
import { FactoryError, messageOf } from "../../domain/errors.ts";
import { isObject, parseJson } from "../../domain/json.ts";
import { networkInWords } from "../../store/processes/proxy.ts";
import { type Route, SERVER } from "./route.ts";

export type ProviderFault = {
  code:
    | "model_key_refused"
    | "model_no_credit"
    | "model_not_found"
    | "model_context_exceeded"
    | "model_request_refused"
    | "model_rate_limited"
    | "model_timed_out"
    | "model_unreachable"
    | "model_failed";
  /** In the provider's own words. */
  message: string;
  /** Sending the same request again may work. */
  passing: boolean;
  retryAfterMs?: number;
  /**
   * What else the fault points to. `output_limit`: the output allowance is too high. `output_field`: the server wants
   * it under its newer name. `bad_call`: the server is well, and could not parse a tool call that its model wrote.
   * `stale_thinking`: the history holds signed thinking, and something before it has changed.
   */
  cause?: "output_limit" | "output_field" | "bad_call" | "stale_thinking";
};

const callErrorSchema = z.object({
  statusCode: z.number().optional().catch(undefined),
  responseHeaders: z.record(z.string(), z.string()).catch({}),
  responseBody: z.string().catch(""),
  data: z.unknown().optional(),
});

// Providers share statuses between faults and have no common codes, so their wording has to be read.
const NO_CREDIT =
  /insufficient_quota|billing_(hard_limit|not_active)|credit balance|insufficient (credit|balance|funds)|daily free allocation|specified .{0,20}usage limits/i;
const BAD_KEY = /API_KEY_INVALID|invalid_api_key|API key (not valid|expired)/i;
const TOO_LONG = /context[ _](length|size|window|limit)|prompt is too long|input token count|request too large/i;
const OUTPUT_LIMIT = /max_?(completion_?|output_?|new_?)?tokens|maximum output tokens|in the completion/i;
const OUTPUT_FIELD = /use '?max_completion_tokens/i;
const BAD_CALL = /failed to parse tool call|error parsing tool call|tool_use_failed/i;
const STALE_THINKING = /invalid `?signature`? in `?thinking`? block/i;
const NO_MODEL = /model_not_found|not a valid model|no such model|unknown model/i;

/** Sorts whatever a call threw into a fault that passes and one that lasts. */
export function faultOfCall(error: unknown): ProviderFault {
  const call = callErrorSchema.safeParse(error).data;
  const body = call?.responseBody ? parseJson(call.responseBody) : (call?.data ?? error);
  const detail = detailOf(body);
  // OpenRouter reports an upstream fault inside a 200.
  const status = call?.statusCode === 200 && typeof detail.code === "number" ? detail.code : call?.statusCode;
  const said = detail.message ?? (call?.responseBody || causes(error));
  const message = `${status ? `${status} ` : ""}${said}`.replace(/\s+/g, " ").trim();
  const words = `${said} ${call?.responseBody}`;
  const lasting = (code: ProviderFault["code"]): ProviderFault => ({ code, message, passing: false });
  const passing = (code: ProviderFault["code"]): ProviderFault => ({
    code,
    message,
    passing: true,
    retryAfterMs: retryAfterMs(call?.responseHeaders ?? {}, call?.responseBody ?? ""),
  });

  // First, because such a message quotes the model's own text, which could match anything below.
  if (BAD_CALL.test(words)) return { ...lasting("model_failed"), cause: "bad_call" };
  if (status === 402 || NO_CREDIT.test(words)) return lasting("model_no_credit");
  if (status === 401 || status === 403 || BAD_KEY.test(words)) return lasting("model_key_refused");
  if (status === 404 || NO_MODEL.test(words)) return lasting("model_not_found");
  if (STALE_THINKING.test(words)) return { ...lasting("model_request_refused"), cause: "stale_thinking" };
  // Workers AI answers 413 when the prompt and the allowance together pass its context.
  if ((status === 400 || status === 413 || status === 422) && OUTPUT_LIMIT.test(said)) {
    const fault = lasting(TOO_LONG.test(words) ? "model_context_exceeded" : "model_request_refused");
    return { ...fault, cause: OUTPUT_FIELD.test(said) ? "output_field" : "output_limit" };
  }
  if (status === 413 || TOO_LONG.test(words)) return lasting("model_context_exceeded");
  if (status === 429) return passing("model_rate_limited");
  if (status === undefined) return passing(isObject(error) && "url" in error ? "model_unreachable" : "model_failed");
  const refused = (status >= 400 && status < 500 && status !== 408 && status !== 409) || status === 501;
  return refused ? lasting("model_request_refused") : passing("model_failed");
}

/** Finds the error in the bodies of OpenAI, Anthropic, Gemini (a list), Ollama (a string) and Cloudflare (`errors`). */
function detailOf(body: unknown): { message?: string; code?: unknown } {
  if (typeof body === "string") return { message: body };
  if (Array.isArray(body)) return detailOf(body[0]);
  if (!isObject(body) || body instanceof Error) return {};
  if (body.error || body.errors) return detailOf(body.error ?? body.errors);
  const upstream = isObject(body.metadata) ? body.metadata.raw : undefined;
  const said = [body.message ?? body.detail, upstream].filter((text) => typeof text === "string");
  return { message: said.join(": ") || undefined, code: body.code };
}

/** A failed fetch says why only in its causes. */
function causes(error: unknown): string {
  const message = messageOf(error);
  const cause = error instanceof Error && error.cause ? causes(error.cause) : "";
  return message.includes(cause) ? message : `${message}: ${cause}`;
}

function retryAfterMs(headers: Record<string, string>, body: string): number | undefined {
  const header = headers["retry-after"] ?? "";
  const waits = [
    Number.parseFloat(headers["retry-after-ms"] ?? ""),
    /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1_000 : Date.parse(header) - Date.now(),
    // Gemini puts it in the body.
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1_000,
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, wait);
}

export function unavailable({ spec, keyName, provider }: Route, fault: ProviderFault): FactoryError {
  const address = provider === SERVER ? "that the server is running at WORKERWRIGHT_BASE_URL" : networkInWords();
  const wait = fault.retryAfterMs ? `about ${Math.ceil(fault.retryAfterMs / 60_000)} min` : "a while";
  const hints: Record<ProviderFault["code"], string> = {
    model_key_refused: `Check ${keyName}, and that it may use this model, then resume.`,
    model_no_credit: "Add credit at the provider, then resume.",
    model_not_found: `Check the model's name${provider === SERVER ? " and that WORKERWRIGHT_BASE_URL ends as the server expects (often /v1)" : ""}, then resume with --model SPEC.`,
    model_context_exceeded: "Resume with a model whose context is larger. On a local server, raise the context size.",
    model_request_refused:
      fault.cause === "output_limit"
        ? "Set WORKERWRIGHT_MAX_OUTPUT_TOKENS to what the model allows, then resume."
        : "The model must support tool calls. Resume with another --model.",
    model_rate_limited: `Wait ${wait}, then resume.`,
    model_timed_out: "Resume to try again. For a slow model, raise WORKERWRIGHT_MODEL_TIMEOUT_MS.",
    model_unreachable: `Check ${address}, then resume.`,
    model_failed: `Wait ${wait}, then resume, with another --model if it lasts.`,
  };
  return new FactoryError("unavailable", {
    code: fault.code,
    message: `The model ${spec} is unavailable: ${fault.message}`,
    hint: hints[fault.code],
  });
}
