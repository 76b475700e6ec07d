import type OpenAI from "openai";
import { parseJson } from "../../../src/domain/json.ts";
import type { Host } from "../../../src/surfaces/mcp/host.ts";
import { linkTo, textOf } from "./connect.ts";

export type TracedCall = { name: string; input: Record<string, unknown>; failed: boolean };
export type Trace = { calls: TracedCall[]; finished: boolean };
export type Chooser = { openai: OpenAI; model: string; maxSteps: number };

/** Gives a model a request, the server's instructions and its tools, and runs the calls that it chooses. */
export async function traceChoices(host: Host, request: string, { openai, model, maxSteps }: Chooser): Promise<Trace> {
  const client = await linkTo(host);
  const tools = host.tools.map((tool) => tool.openai);
  const messages: OpenAI.ChatCompletionMessageParam[] = [
    { role: "system", content: client.getInstructions() ?? "" },
    { role: "user", content: request },
  ];
  const calls: TracedCall[] = [];

  async function run(name: string, written: string): Promise<string> {
    const input = parseJson(written || "{}") as Record<string, unknown> | undefined;
    const result = input && (await client.callTool({ name, arguments: input }));
    calls.push({ name, input: input ?? {}, failed: !result || result.isError === true });
    return result ? textOf(result) : "The arguments were not JSON.";
  }

  for (let step = 0; step < maxSteps; step++) {
    const message = (await openai.chat.completions.create({ model, messages, tools })).choices[0]?.message;
    if (!message?.tool_calls?.length) return { calls, finished: true };
    messages.push(message);
    for (const { id, function: chosen } of message.tool_calls.filter((call) => call.type === "function")) {
      messages.push({ role: "tool", tool_call_id: id, content: await run(chosen.name, chosen.arguments) });
    }
  }
  return { calls, finished: false };
}

export type Expectation = {
  /** Calls that must work, in this order, with at least these arguments. Others may come between. */
  calls: [name: string, input?: Record<string, unknown>][];
  never: string[];
};

export function faultsIn({ calls }: Trace, expected: Expectation): string[] {
  const faults = expected.never
    .filter((name) => calls.some((call) => call.name === name))
    .map((name) => `called ${name}`);
  let rest = calls.filter(({ failed }) => !failed);
  for (const [name, input = {}] of expected.calls) {
    const at = rest.findIndex(
      (call) => call.name === name && Object.entries(input).every(([key, value]) => call.input[key] === value),
    );
    if (at === -1) faults.push(`missed ${name}`);
    rest = rest.slice(at + 1);
  }
  return faults;
}
