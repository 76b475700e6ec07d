import { isObject } from "../domain/json.ts";

/** From Cloudflare's changelog, by the day on which each stopped answering. Its published types still list them. */
const RETIRED: Record<string, string> = {
  "2026-05-30": `@cf/moonshotai/kimi-k2.5 @hf/meta-llama/meta-llama-3-8b-instruct @cf/meta/llama-3-8b-instruct
    @cf/meta/llama-3-8b-instruct-awq @cf/meta/llama-3.1-8b-instruct @cf/meta/llama-3.1-8b-instruct-awq
    @cf/meta/llama-3.1-70b-instruct @cf/meta/llama-2-7b-chat-int8 @cf/meta/llama-2-7b-chat-fp16
    @cf/mistral/mistral-7b-instruct-v0.1 @hf/mistral/mistral-7b-instruct-v0.2 @hf/google/gemma-7b-it
    @cf/google/gemma-3-12b-it @hf/nousresearch/hermes-2-pro-mistral-7b @cf/microsoft/phi-2 @cf/defog/sqlcoder-7b-2
    @cf/unum/uform-gen2-qwen-500m @cf/facebook/bart-large-cnn`,
  "2026-11-20": `@cf/deepseek-ai/deepseek-r1-distill-qwen-32b @cf/nvidia/nemotron-3-120b-a12b
    @cf/deepseek-ai/deepseek-v4-pro-0813 @cf/deepseek-ai/deepseek-v4-flash-0731 @cf/qwen/qwq-32b
    @cf/qwen/qwen3-30b-a3b-fp8 @cf/moonshotai/kimi-k2.6 @cf/moonshotai/kimi-k2.7-code @cf/zai-org/glm-5.2
    @cf/zai-org/glm-5.3-flash @cf/meta-llama/llama-2-7b-chat-hf-lora @cf/google/gemma-2b-it-lora
    @cf/google/gemma-7b-it-lora @cf/meta/llama-3.1-8b-instruct-fp8 @cf/meta/llama-3.2-1b-instruct
    @cf/meta/llama-3.2-3b-instruct @cf/myshell-ai/melotts @cf/stabilityai/stable-diffusion-xl-base-1.0
    @cf/runwayml/stable-diffusion-v1-5-inpainting @cf/bytedance/stable-diffusion-xl-lightning
    @cf/lykon/dreamshaper-8-lcm @cf/openai/whisper-tiny-en @cf/llava-hf/llava-1.5-7b-hf @cf/google/embeddinggemma-300m`,
};

/** These families answer as OpenAI's chat completions do. Older text models answer with `response`. */
const CHAT_COMPLETIONS =
  /^@cf\/(google\/gemma-4|zai-org\/|moonshotai\/|openai\/gpt-oss|qwen\/qwen3[.-](?!embedding)|deepseek-ai\/deepseek-v|nvidia\/nemotron-3|aisingapore\/)/;

export const CURRENT_MODELS_HINT =
  "For text, use @cf/google/gemma-4-26b-a4b-it or @cf/qwen/qwen3.8-27b, and read choices[0].message.content. " +
  "For pictures, @cf/black-forest-labs/flux-2-klein-9b; for speech, @cf/deepgram/aura-2-en and @cf/deepgram/nova-3.";

/** The day on which Cloudflare retired the model, if it has. */
export const retirementOf = (model: string): string | undefined =>
  Object.entries(RETIRED).find(([, models]) => models.split(/\s+/).includes(model))?.[0];

/** The models that a piece of source names. */
export const modelsNamedIn = (source: string): string[] => source.match(/(?<=["'`])@[ch]f\/[\w./-]+(?=["'`])/g) ?? [];

/** A mock's answer in the model's own shape, so that code which reads another model's shape fails here too. */
export function inShapeOf(model: string, answer: unknown): unknown {
  if (!CHAT_COMPLETIONS.test(model) || !isObject(answer) || typeof answer.response !== "string") return answer;
  const message = { role: "assistant", content: answer.response };
  return { object: "chat.completion", model, choices: [{ index: 0, message, finish_reason: "stop" }] };
}
