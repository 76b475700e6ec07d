import type { Served } from "./loopback-server.ts";

export const eventStream = (events: { type: string }[]): Served => ({
  status: 200,
  headers: { "content-type": "text/event-stream" },
  body: events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""),
});

const block = (index: number, content_block: object, ...deltas: object[]) => [
  { type: "content_block_start", index, content_block },
  ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
  { type: "content_block_stop", index },
];

const usage = { input_tokens: 100, cache_read_input_tokens: 700, cache_creation_input_tokens: 200 };

/** A scripted reply in the form of Anthropic's Messages API: signed thinking, then one tool call. */
export const anthropicEvents = (
  name: string,
  input: unknown,
  { stop_reason = "tool_use", signature = "signed", id = "toolu_1" } = {},
) => [
  { type: "message_start", message: { id: "msg_1", model: "claude", role: "assistant", usage } },
  ...block(
    0,
    { type: "thinking", thinking: "" },
    { type: "thinking_delta", thinking: "One file." },
    { type: "signature_delta", signature },
  ),
  ...block(
    1,
    { type: "tool_use", id, name, input: {} },
    { type: "input_json_delta", partial_json: JSON.stringify(input) },
  ),
  { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: 50 } },
  { type: "message_stop" },
];
